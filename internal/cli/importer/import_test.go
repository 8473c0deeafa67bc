package importer_test

import (
	"context"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/postgreswriter/postgres-writer-operator/internal/cli/importer"
	"github.com/postgreswriter/postgres-writer-operator/internal/postgres/endpoint"
	"github.com/postgreswriter/postgres-writer-operator/internal/postgres/session"
	"github.com/postgreswriter/postgres-writer-operator/tests/clitest"
)

const (
	billingDDL = `
		CREATE TABLE plans (id serial PRIMARY KEY, price numeric(8,2), code text NOT NULL UNIQUE, limits jsonb, regions text[],
			added timestamptz NOT NULL DEFAULT now(), expires timestamptz DEFAULT 'infinity', updated_at timestamptz NOT NULL,
			shown text GENERATED ALWAYS AS (upper(code)) STORED);
		CREATE TABLE entitlements (id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY, plan_id int NOT NULL REFERENCES plans,
			feature text NOT NULL, quota int, UNIQUE (plan_id, feature));`
	billingRows = `
		INSERT INTO plans (code, price, limits, regions, updated_at) VALUES
			('pro', 9.90, '{"seats": 25, "sso": true, "tier": "007"}', '{eu,"us, east",NULL}', now()), ('free', 0, NULL, '{}', now());
		INSERT INTO entitlements (plan_id, feature, quota) VALUES (1, 'sso', NULL), (2, 'api', 100), (1, 'api', 10000);`
)

func TestTablesBecomeWritersThatAnEditChanges(t *testing.T) {
	t.Parallel()
	db := clitest.NewDatabase(t, billingDDL+billingRows)
	files := runImport(t, db, "entitlements", "plans", "--connection", "billing")

	assert.Equal(t, `apiVersion: db.postgreswriter.io/v1
kind: PostgresWriter
metadata:
  name: plans
spec:
  connectionRef: {name: billing}
  table: plans
  key: [code]
  adoptionPolicy: Manage  # A row that was there before is kept as declared, but never deleted.
  maxPrune: 20%
  columns:
  - {name: updated_at, valueFrom: {generated: WriteTime}}
  rows:
    yaml: |
      - {code: free, price: 0.00, limits: null, regions: [], expires: infinity}
      - {code: pro, price: 9.90, limits: {sso: true, tier: "007", seats: 25}, regions: [eu, "us, east", null], expires: infinity}
`, files.file(t, "plans.yaml"))
	assert.Contains(t, files.file(t, "entitlements.yaml"), "  lookups:\n  - {column: plan_id, by: code}\n")
	assert.Equal(t, []string{
		"- {plan_id: free, feature: api, quota: 100}", "- {plan_id: pro, feature: api, quota: 10000}",
		"- {plan_id: pro, feature: sso, quota: null}",
	}, files.rows(t, "entitlements.yaml"))
	assert.Contains(t, files.file(t, "kustomization.yaml"), "resources:\n- plans.yaml\n- entitlements.yaml\n")
	assert.Contains(t, files.said, "plans.yaml: 2 rows of public.plans, by code\n  Left out: id (generated); "+
		"shown (computed by the database); added (the default is the time); updated_at (the writer sets the time).\n")
	assert.Contains(t, files.said, "never deleted")

	twin := files.roundTrip(t, db, billingDDL)
	requireSame(t, db, twin, "SELECT code, price, limits, regions, feature, quota FROM plans p JOIN entitlements ON plan_id = p.id")
	again := runImport(t, twin, "plans", "entitlements", "--connection", "billing")
	for _, name := range []string{"plans.yaml", "entitlements.yaml", "kustomization.yaml"} {
		assert.Equal(t, files.file(t, name), again.file(t, name), "the same rows with other ids give the same files")
	}

	edited := strings.Replace(files.file(t, "plans.yaml"), "9.90", "12", 1)
	require.NoError(t, os.WriteFile(filepath.Join(files.dir, "plans.yaml"), []byte(edited), 0o600))
	assert.Contains(t, db.Run(t, "plan", "-k", files.dir).Require(t, 1).Out, "9.90 -> 12.00")
}

func TestTheConnectionIsNamedAfterTheDatabaseAndANamespaceIsKept(t *testing.T) {
	t.Parallel()
	db := clitest.NewDatabase(t, billingDDL)
	files := runImport(t, db, "plans", "-n", "shop")
	assert.Contains(t, files.file(t, "plans.yaml"),
		"  namespace: shop\nspec:\n  connectionRef: {name: "+strings.ReplaceAll(db.Login.Name, "_", "-")+"}\n")
	assert.Equal(t, []string{"[]"}, files.rows(t, "plans.yaml"))
	assert.Contains(t, files.said, "There is no row to import.")
	db.Run(t, "plan", "-k", files.dir).Require(t, 0)
}

func TestWhatLooksLikeASecretIsLeftOutUnlessIncluded(t *testing.T) {
	t.Parallel()
	db := clitest.NewDatabase(t, `CREATE TABLE clients (name text PRIMARY KEY, password_hash text NOT NULL, "apiKey" text, client_secret bytea,
			login text, dsn text, config jsonb, token_type text, max_tokens int, home text);
		INSERT INTO clients VALUES ('web', 'hidden', 'hidden', 'hidden', '$2b$12$hidden', 'postgres://app:hidden@db/app',
			'{"smtp": {"password": "hidden"}}', 'Bearer', 5, 'https://example.com:8443/@me')`)
	files := runImport(t, db, "clients")
	assert.Equal(t, []string{`- {name: web, token_type: Bearer, max_tokens: 5, home: "https://example.com:8443/@me"}`},
		files.rows(t, "clients.yaml"))
	assert.Contains(t, files.said, `password_hash, "apiKey", client_secret, login, dsn, config (may be secret)`)
	assert.Contains(t, files.said, "A new row needs a value for password_hash:")
	assert.NotContains(t, files.said, "hidden")

	files = runImport(t, db, "clients", "--include", "clients=apikey", "--exclude", "clients=home,max_tokens")
	assert.Equal(t, []string{"- {name: web, apiKey: hidden, token_type: Bearer}"}, files.rows(t, "clients.yaml"))
}

func TestASecretInAParentsKeyReachesNoFileUnlessThatKeyIsAskedFor(t *testing.T) {
	t.Parallel()
	db := clitest.NewDatabase(t, `CREATE TABLE sources (id serial PRIMARY KEY, url text NOT NULL UNIQUE, kind text);
		CREATE TABLE jobs (id serial PRIMARY KEY, name text NOT NULL, source_id int NOT NULL REFERENCES sources, UNIQUE (source_id, name));
		CREATE TABLE runs (name text PRIMARY KEY, job_id int REFERENCES jobs);
		INSERT INTO sources (url, kind) VALUES ('postgres://app:hidden@db/app', 'db'), ('https://example.com', 'web');
		INSERT INTO jobs (name, source_id) VALUES ('nightly', 1), ('hourly', 2); INSERT INTO runs VALUES ('first', 1)`)
	for _, args := range [][]string{{"jobs"}, {"runs"}, {"jobs", "sources", "--where", "kind=web"}} {
		out := filepath.Join(t.TempDir(), "db")
		said := db.Run(t, append([]string{"import", "--out", out}, args...)...).Require(t, 2).Err
		assert.Contains(t, said, "looked up by url of public.sources, which may hold secrets; leave it out with --exclude, "+
			"or name a key with --key sources=COLUMNS")
		assert.NotContains(t, said, "hidden")
		assert.NoDirExists(t, out)
	}
	assert.Equal(t, []string{"- {name: hourly, source_id: web}", "- {name: nightly, source_id: db}"},
		runImport(t, db, "jobs", "--key", "sources=kind").rows(t, "jobs.yaml"))
	assert.Len(t, runImport(t, db, "jobs", "--where", "name=hourly").rows(t, "jobs.yaml"), 1)
	assert.Contains(t, runImport(t, db, "jobs", "--key", "sources=url").rows(t, "jobs.yaml")[1], "hidden")
}

func TestWhereChoosesRows(t *testing.T) {
	t.Parallel()
	db := clitest.NewDatabase(t, `CREATE TABLE a (n int PRIMARY KEY, region varchar(2), active bool); CREATE TABLE b (LIKE a INCLUDING ALL);
		CREATE TABLE c (n int PRIMARY KEY); INSERT INTO c VALUES (10), (9);
		INSERT INTO a VALUES (1, 'eu', true), (2, 'us', true), (3, 'eu', false), (4, 'ap', true); INSERT INTO b TABLE a`)
	files := runImport(t, db, "a", "b", "c", "--where", "region=eu", "--where", "region=us", "--where", "region=apac",
		"--where", "region=' OR true --", "--where", "a.active=yes")
	assert.Equal(t, []string{`- {"n": 1, region: eu, active: true}`, `- {"n": 2, region: us, active: true}`}, files.rows(t, "a.yaml"))
	assert.Len(t, files.rows(t, "b.yaml"), 3)
	assert.Equal(t, []string{`- {"n": 9}`, `- {"n": 10}`}, files.rows(t, "c.yaml"))
	assert.Equal(t, 1, strings.Count(files.said, "No --where applies"))
}

func TestOddNamesAndValuesComeBack(t *testing.T) {
	t.Parallel()
	const ddl = `CREATE SCHEMA "My.Shop"; CREATE TABLE "My.Shop"."a: ""b"" #?" ("on" serial PRIMARY KEY, "co.de, @x" text NOT NULL UNIQUE);
		CREATE TABLE "Plans" (U&"new\000Aline" int PRIMARY KEY, "<<" int REFERENCES "My.Shop"."a: ""b"" #?");
		CREATE TABLE plans (k text PRIMARY KEY, j jsonb, a int[], b box[], d date, m money[]);
		CREATE TABLE "価格" (k int PRIMARY KEY); CREATE TABLE kustomization (k int PRIMARY KEY); CREATE TABLE "123" (k int PRIMARY KEY)`
	db := clitest.NewDatabase(t, ddl+`; INSERT INTO "My.Shop"."a: ""b"" #?" VALUES (DEFAULT, '*x'); INSERT INTO "Plans" VALUES (1, 1);
		INSERT INTO plans (k) SELECT unnest(ARRAY['', ' ', 'null', 'NULL', '~', 'NO', '007', '1e3', 'a #1', 'a // b', '- x', '!x', '&a', '{{x}}',
			E'a\n  b\n', E'\u00a0', E'\u0085', E'\ufeff', E'\u001b[2J', 'Ã©', '😀', '$(X)', 'it''s "x"', '\x01', 'a  b', '---', '.inf']);
		INSERT INTO plans VALUES ('1', '{"<<": {"": [[], {}]}, "null": "null", "n": 1e-30}', '[0:1]={1,2}', '{(1,1),(0,0);(2,2),(0,0)}',
			'0044-03-15 BC', '{1234.50}'), ('2', (repeat('[', 70) || repeat(']', 70))::jsonb, '{{1},{2}}', NULL, '12345-01-01', NULL),
			('3', jsonb_build_object(repeat('k', 2000), 1), NULL, NULL, '-infinity', NULL), ('4', '"12"', NULL, NULL, '0001-01-01', NULL)`)
	files := runImport(t, db, `"My.Shop"."a: ""b"" #?"`, `"Plans"`, `"plans"`, "価格", "kustomization", "123")
	twin := files.roundTrip(t, db, ddl)
	requireSame(t, db, twin, "TABLE plans")
	requireSame(t, db, twin, `SELECT "co.de, @x" FROM "Plans" JOIN "My.Shop"."a: ""b"" #?" ON "<<" = "on"`)
	written, err := os.ReadDir(files.dir)
	require.NoError(t, err)
	assert.Len(t, written, 7)
}

func TestBadInputIsRefusedWithARemedyAndWritesNothing(t *testing.T) {
	t.Parallel()
	db := clitest.NewDatabase(t, billingDDL+billingRows+`CREATE VIEW cheap AS TABLE plans; CREATE TABLE log (line text);
		CREATE TABLE sessions (token text PRIMARY KEY); CREATE TABLE cased (a int PRIMARY KEY, "A" int);
		CREATE TABLE huge AS SELECT generate_series(0, 100000) AS n; ALTER TABLE huge ADD PRIMARY KEY (n);
		CREATE TABLE images AS SELECT 1 AS n, repeat('x', 600000) AS body; ALTER TABLE images ADD PRIMARY KEY (n);
		CREATE TABLE long AS SELECT repeat('x', 3000) AS k; ALTER TABLE long ADD PRIMARY KEY (k);
		CREATE TABLE closed (n int PRIMARY KEY); REVOKE ALL ON closed FROM CURRENT_USER;
		CREATE TABLE parted (n int PRIMARY KEY) PARTITION BY LIST (n); CREATE TABLE part PARTITION OF parted DEFAULT`)
	for args, want := range map[string]string{
		"":                                 "no table is named",
		"plans plan":                       "there is no table plan on the role's search path; write it as schema.name",
		"cheap":                            "is a view",
		"log":                              "has no primary key",
		"pg_catalog.pg_authid":             "system catalog",
		"closed":                           "grant it SELECT",
		"parted part":                      "share rows",
		"sessions":                         "name the key with --key sessions=COLUMNS",
		"cased":                            "differ only in case",
		"huge":                             "more than 100,000 rows, the most that can be imported from one table; choose some with --where",
		"images":                           "--exclude images=body",
		"long":                             "longer than 2 KiB",
		"plans --key plans":                "is not table=columns",
		"plans --key plan=code":            "--key: there is no table plan",
		"plans --key plans=cod":            `has no column "cod"; its columns are id, price, code`,
		"plans --key plans=expires":        "several rows of public.plans agree in expires",
		"plans --key plans=shown":          "since it is computed",
		"plans --include plans=shown":      "the database computes shown",
		"plans --exclude entitlements=id":  "which is not imported",
		"plans --where price":              "is not column=value",
		"plans --where cost=1":             `no imported table has a column "cost"`,
		"plans --where price=much":         "is not a valid numeric(8,2)",
		"plans --connection postgres://db": "--database-url",
	} {
		dir := filepath.Join(t.TempDir(), "db")
		assert.Contains(t, db.Run(t, append([]string{"import", "--out", dir}, strings.Fields(args)...)...).Require(t, 2).Err, want, args)
		assert.NoDirExists(t, dir, args)
	}
	assert.Contains(t, db.Run(t, "import", "plans").Require(t, 2).Err, "--out is missing")
	assert.Contains(t, clitest.Command{}.Run(t, "import", "plans", "--out", t.TempDir()).Require(t, 2).Err, "--connection")
	assert.Len(t, runImport(t, db, "huge", "--where", "n=7").rows(t, "huge.yaml"), 1)
}

func TestAUsersFilesAreNotOverwrittenUnasked(t *testing.T) {
	t.Parallel()
	db := clitest.NewDatabase(t, billingDDL+billingRows)
	const own = "# Ours.\nnamespace: shop # Not default.\nresources:\n- ./plans.yaml\n"
	files := imported{dir: clitest.Files(t, map[string]string{"kustomization.yml": own, "plans.yaml": "edited"})}
	args := []string{"import", "plans", "entitlements", "--out", files.dir}

	assert.Regexp(t, "nothing was written.*plans.yaml; pass --overwrite", db.Run(t, args...).Require(t, 2).Err)
	assert.Equal(t, "edited", files.file(t, "plans.yaml"))
	assert.Equal(t, own, files.file(t, "kustomization.yml"))
	assert.NoFileExists(t, filepath.Join(files.dir, "entitlements.yaml"))

	db.Run(t, append(args, "--overwrite")...).Require(t, 0)
	db.Run(t, args...).Require(t, 0)
	assert.Len(t, files.rows(t, "plans.yaml"), 2)
	assert.Equal(t, own+"- entitlements.yaml\n", files.file(t, "kustomization.yml"))
	assert.NoFileExists(t, filepath.Join(files.dir, "kustomization.yaml"))

	for name, content := range map[string]string{"plans-part-2.yaml": "", "kustomization.yaml": "resources: plans.yaml"} {
		dir := clitest.Files(t, map[string]string{name: content})
		assert.Contains(t, db.Run(t, "import", "plans", "--overwrite", "--out", dir).Require(t, 2).Err, name)
		assert.NoFileExists(t, filepath.Join(dir, "plans.yaml"))
	}
}

func TestAllTablesAreReadAsOfOneMomentByARoleThatMayOnlySelect(t *testing.T) {
	t.Parallel()
	db := clitest.NewDatabase(t, billingDDL+billingRows+"GRANT SELECT ON plans, entitlements TO PUBLIC")
	role, err := clitest.Server(t).NewRole(t.Context(), db.Login)
	require.NoError(t, err)
	login, err := endpoint.FromURL(role.URL(), "the URL")
	require.NoError(t, err)
	reader, err := session.Connect(login)
	require.NoError(t, err)
	defer reader.Close()

	options := importer.Options{Tables: []string{"plans", "entitlements"}, OnTable: func(name string) {
		if name == "public.entitlements" {
			db.Exec(t, "UPDATE plans SET code = 'new ' || code; DELETE FROM entitlements WHERE feature = 'sso'")
		}
	}}
	result, err := importer.Read(t.Context(), reader, options)
	require.NoError(t, err)
	assert.Contains(t, string(result.Tables[1].Files[0].Content), "{plan_id: pro, feature: sso,")

	ctx, interrupt := context.WithCancel(t.Context())
	options.OnTable = func(string) { interrupt() }
	_, err = importer.Read(ctx, reader, options)
	require.ErrorContains(t, err, "interrupted")
}

func TestTheRowsOfAnImportDoNotBuryAnEdit(t *testing.T) {
	t.Parallel()
	db := clitest.NewDatabase(t, "CREATE TABLE t (k int PRIMARY KEY, v int); INSERT INTO t SELECT generate_series(1, 100), 0")
	files := runImport(t, db, "t")
	db.Exec(t, "UPDATE t SET v = 1 WHERE k = 50")
	plan := db.Run(t, "plan", "-k", files.dir).Require(t, 1).Out
	assert.Contains(t, plan, "= t k=5  (adopted)\n~ t k=50  v: 1 -> 0\n= t and 94 more  (adopted)\n")
}

func TestTheKeyOfATableOfTokensIsASecret(t *testing.T) {
	t.Parallel()
	db := clitest.NewDatabase(t, `CREATE TABLE authtoken_token (key text PRIMARY KEY, user_id int NOT NULL UNIQUE);
		INSERT INTO authtoken_token VALUES ('hush', 1)`)
	result := db.Run(t, "import", "authtoken_token", "--out", t.TempDir()).Require(t, 0)
	assert.Contains(t, result.Out+result.Err, "key (may be secret)")
}
