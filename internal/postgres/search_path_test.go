package postgres_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/postgreswriter/postgres-writer-operator/internal/postgres/catalog"
)

func TestTheLedgersTablesHideNoneOfTheApplications(t *testing.T) {
	t.Parallel()
	pg := ownServer(t, nil)
	require.NoError(t, pg.Admin.Exec(t.Context(), "CREATE ROLE postgreswriter LOGIN PASSWORD 'namesake'"))
	for name, path := range map[string]string{
		"the default":            `"$user", "odd, ""postgreswriter"""`,
		"an unquoted $user":      `$user,"odd, ""postgreswriter"""`,
		"the schema by its name": `PostgresWriter , pg_catalog, "postgreswriter","odd, ""postgreswriter"""`,
	} {
		t.Run(name, func(t *testing.T) {
			const schema = `"odd, ""postgreswriter"""`
			db := newDatabaseOn(t, pg, "CREATE SCHEMA "+schema)
			admin := openDatabase(t, pg.AdminOf(db.login))
			admin.exec("GRANT " + db.login.User + " TO postgreswriter")
			admin.exec("SELECT set_config('search_path', '" + path + "', false); " +
				"ALTER DATABASE " + db.login.Name + " SET search_path FROM CURRENT")
			namesake := db.login
			namesake.User, namesake.Password = "postgreswriter", "namesake"

			for _, table := range []string{"claims", "targets", "holders", "format"} {
				db.exec("CREATE TABLE " + schema + "." + table + " (id int PRIMARY KEY)")
				w := db.writer(table, table).oneRow("id", "1")
				w.login = namesake
				var err error
				w.Tables, err = catalog.ParseAllowList([]string{table}, "")
				require.NoError(t, err)
				require.Equal(t, schema+"."+table, w.sync().Table)
				db.requireRows("TABLE "+schema+"."+table, "(1)")
				require.Equal(t, 1, w.cleanup().Deleted)
			}
		})
	}
}

func TestTriggersFindTheApplicationsTablesFirstAndStillWhatLiesBesideTheLedger(t *testing.T) {
	t.Parallel()
	db := newDatabase(t, plansDDL+`CREATE TABLE claims (note text);
		CREATE SCHEMA postgreswriter; CREATE FUNCTION postgreswriter.note() RETURNS text LANGUAGE sql AS $$ SELECT 'noted' $$;
		CREATE FUNCTION claim() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN INSERT INTO claims VALUES (note()); RETURN NEW; END $$;
		CREATE TRIGGER claim BEFORE INSERT ON plans FOR EACH ROW EXECUTE FUNCTION claim();
		ALTER ROLE CURRENT_USER SET search_path = postgreswriter, public`)
	db.plansWriter("plans", "[{code: free}]").sync()
	db.requireRows("TABLE public.claims", "(noted)")
}
