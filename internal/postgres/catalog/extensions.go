package catalog

import (
	v1 "github.com/postgreswriter/postgres-writer-operator/api/v1"
	"github.com/postgreswriter/postgres-writer-operator/internal/fault"
	"github.com/postgreswriter/postgres-writer-operator/internal/postgres/session"
)

// extensionColumns select whether the catalogs of TimescaleDB and Citus exist.
const extensionColumns = `EXISTS (SELECT FROM pg_catalog.pg_namespace WHERE nspname = '_timescaledb_catalog') AS hastimescale,
	pg_catalog.to_regclass('pg_catalog.pg_dist_partition') IS NOT NULL AS hascitus`

// checkExtensions refuses a table whose rows an extension stores elsewhere. The database's other tables are ordinary ones.
func (t *Table) checkExtensions(db session.Reader) error {
	for _, extension := range []struct {
		installed bool
		manages   session.Statement
		refusal   string
	}{
		{
			t.HasTimescale,
			session.Raw("SELECT EXISTS (SELECT FROM _timescaledb_catalog.hypertable WHERE schema_name = $1 AND table_name = $2)", t.Schema, t.Name),
			"%s is a TimescaleDB hypertable, whose rows are in chunks where the operator cannot safely find them; name an ordinary table",
		},
		{
			t.HasCitus,
			session.Raw("SELECT EXISTS (SELECT FROM pg_catalog.pg_dist_partition WHERE logicalrelid = $1::oid)", t.OID),
			"%s is managed by Citus, which hides from the operator what a foreign key does to other rows; " +
				"name a table that is not in citus_tables",
		},
	} {
		if !extension.installed {
			continue
		}
		var managed bool
		if err := db.Scan(extension.manages, &managed); err != nil {
			return err
		}
		if managed {
			return fault.New(v1.ReasonUnsupportedTable, extension.refusal, t)
		}
	}
	return nil
}
