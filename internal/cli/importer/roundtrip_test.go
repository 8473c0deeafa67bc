package importer_test

import (
	"flag"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/postgreswriter/postgres-writer-operator/internal/lists"
	"github.com/postgreswriter/postgres-writer-operator/tests/clitest"
	"github.com/postgreswriter/postgres-writer-operator/tests/typekinds"
)

// randomTable has an id, a column k, a reference to a parent, and the columns v0, v1 and so on. Its column tag numbers the
// rows. No index or name gives that away, so only the test goes by it.
type randomTable struct {
	name, id, unique string
	key              typekinds.Kind
	parent           *randomTable
	kinds            []typekinds.Kind
}

var withoutIndex = []string{"json", "json[]", "document", "point", "box", "xml"}

// drawTables shares all types out among a few tables.
func drawTables(t *rapid.T) []*randomTable {
	tables := make([]*randomTable, rapid.IntRange(1, 5).Draw(t, "tables"))
	keys := lists.Filter(typekinds.All(), func(k typekinds.Kind) bool { return !slices.Contains(withoutIndex, k.SQL) })
	for i := range tables {
		tables[i] = &randomTable{
			name: fmt.Sprintf("t%d", i),
			id: rapid.SampledFrom([]string{"serial", "bigint GENERATED ALWAYS AS IDENTITY", "uuid DEFAULT gen_random_uuid()"}).
				Draw(t, "id"),
			unique: rapid.SampledFrom([]string{", UNIQUE (parent_id, k)", ", UNIQUE (k)", ""}).Draw(t, "unique"),
			key:    keys[rapid.IntRange(0, len(keys)-1).Draw(t, "key")],
		}
		// Mostly the table before, so that paths get long. The last choice is the table itself.
		tables[i].parent = tables[(2*i-rapid.IntRange(0, i).Draw(t, "parent"))%(i+1)]
	}
	for _, kind := range typekinds.All() {
		table := tables[rapid.IntRange(0, len(tables)-1).Draw(t, "table of "+kind.SQL)]
		table.kinds = append(table.kinds, kind)
	}
	return tables
}

func (r *randomTable) ddl() string {
	idType := strings.Replace(strings.Fields(r.parent.id)[0], "serial", "int", 1)
	columns := ""
	for i, kind := range r.kinds {
		columns += fmt.Sprintf(", v%d %s", i, kind.SQL)
	}
	return fmt.Sprintf("CREATE TABLE %s (id %s PRIMARY KEY, tag int, k %s NOT NULL, parent_id %s REFERENCES %s%s%s);",
		r.name, r.id, r.key.SQL, idType, r.parent.name, columns, r.unique)
}

func (r *randomTable) fill(t *rapid.T, db *clitest.Database) {
	for tag := range rapid.IntRange(1, 5).Draw(t, "rows") {
		parameters, args := "", []any{pgx.QueryExecModeExec, tag, rapid.IntRange(0, 4).Draw(t, "parent's tag")}
		for i, kind := range append([]typekinds.Kind{r.key}, r.kinds...) {
			var value *string
			if i == 0 || kind.SQL == "counted" || rapid.IntRange(0, 9).Draw(t, "presence") != 5 {
				value = new(kind.Values.Draw(t, kind.SQL).Typed)
			}
			parameters, args = parameters+fmt.Sprintf(", $%d::text::%s", i+3, kind.SQL), append(args, value)
		}
		columns := ""
		for i := range r.kinds {
			columns += fmt.Sprintf(", v%d", i)
		}
		_, err := db.App.Exec(t.Context(), fmt.Sprintf(
			"INSERT INTO %s (tag, parent_id, k%s) VALUES ($1, (SELECT id FROM %s WHERE tag = $2)%s) ON CONFLICT DO NOTHING",
			r.name, columns, r.parent.name, parameters), args...)
		require.NoError(t, err)
	}
}

// contents is a query for all but the ids.
func (r *randomTable) contents() string {
	reads := []string{"c.tag", "p.tag", "c.k", fmt.Sprintf(r.key.Read, "c.k")}
	for i, kind := range r.kinds {
		column := fmt.Sprintf("c.v%d", i)
		reads = append(reads, column, fmt.Sprintf(kind.Read, column))
	}
	return fmt.Sprintf("SELECT %s FROM %s c LEFT JOIN %s p ON p.id = c.parent_id ORDER BY 1", strings.Join(reads, ", "), r.name, r.parent.name)
}

// For more cases, run: go test -run Random ./internal/cli/importer -rapid.checks=1000 -rapid.seed=2.
func TestRandomTablesPlanNoChangeAndFillATwinWithOtherIDs(t *testing.T) {
	t.Parallel()
	source, twin := clitest.NewDatabase(t, typekinds.DDL), clitest.NewDatabase(t, typekinds.DDL)
	for _, setting := range []string{"DateStyle = 'SQL, DMY'", "TimeZone = 'Asia/Kathmandu'", "extra_float_digits = -10",
		"bytea_output = escape", "IntervalStyle = sql_standard", "client_encoding = LATIN1"} {
		source.Exec(t, "ALTER ROLE CURRENT_USER SET "+setting)
	}
	rapid.Check(t, func(c *rapid.T) {
		tables := drawTables(c)
		ddl := "DROP SCHEMA IF EXISTS postgreswriter CASCADE; DROP TABLE IF EXISTS t0, t1, t2, t3, t4;" +
			strings.Join(lists.Map(tables, (*randomTable).ddl), "")
		source.Exec(t, ddl)
		twin.Exec(t, ddl+shiftIDs)
		for _, table := range tables {
			table.fill(c, source)
		}

		dir := t.TempDir()
		succeed := func(db *clitest.Database, args ...string) string {
			result := db.Run(t, args...)
			require.Zero(c, result.Code, "%s\n%s%s\n%s", args[0], result.Out, result.Err, ddl)
			return result.Out + result.Err
		}
		succeed(source, append([]string{"import", "--out", dir}, lists.Map(tables, func(r *randomTable) string { return r.name })...)...)
		require.NotContains(c, strings.ToLower(succeed(source, "plan", "-k", dir)), "warning")
		succeed(twin, "apply", "--yes", "-k", dir)
		for _, table := range tables {
			require.Equal(c, source.Query(t, table.contents()), twin.Query(t, table.contents()))
		}
	})
}

// init sets defaults, which the command line overrides. A case takes three commands, so there are few.
func init() {
	for name, value := range map[string]string{"rapid.seed": "1", "rapid.checks": "20"} {
		if err := flag.Set(name, value); err != nil {
			panic(err)
		}
	}
}
