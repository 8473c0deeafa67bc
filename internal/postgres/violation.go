package postgres

import (
	"errors"
	"fmt"
	"strings"

	"github.com/jackc/pgerrcode"
	"github.com/jackc/pgx/v5/pgconn"
)

const constraintColumnsQuery = `
SELECT a.attname AS name FROM pg_catalog.pg_class c JOIN pg_catalog.pg_namespace n ON n.oid = c.relnamespace
	JOIN pg_catalog.pg_attribute a ON a.attrelid = c.oid
WHERE n.nspname = $1 AND c.relname = $2 AND (
	EXISTS (SELECT FROM pg_catalog.pg_constraint k WHERE k.conrelid = c.oid AND k.conname = $3 AND a.attnum = ANY (k.conkey))
	OR EXISTS (SELECT FROM pg_catalog.pg_index i JOIN pg_catalog.pg_class x ON x.oid = i.indexrelid
		WHERE i.indrelid = c.oid AND x.relname = $3 AND a.attnum = ANY (i.indkey)))
ORDER BY a.attnum`

// textColumnQuery finds a column only if it is of a string type.
const textColumnQuery = `
SELECT a.attname AS name FROM pg_catalog.pg_class c JOIN pg_catalog.pg_namespace n ON n.oid = c.relnamespace
	JOIN pg_catalog.pg_attribute a ON a.attrelid = c.oid JOIN pg_catalog.pg_type y ON y.oid = a.atttypid
WHERE n.nspname = $1 AND c.relname = $2 AND a.attname = $3 AND y.typcategory = '` + stringCategory + `'`

// violation explains why the server refused to write subject. The server's own message would quote the row.
func violation(s *session, subject string, cause error) error {
	server, ok := errors.AsType[*pgconn.PgError](cause)
	if !ok {
		return cause
	}
	constraint := display(server.ConstraintName)
	if server.ConstraintName != "" && server.TableName != "" {
		columns, _ := records[column](s, constraintColumnsQuery, server.SchemaName, server.TableName, server.ConstraintName)
		constraint += " of table " + display(server.SchemaName, server.TableName)
		if len(columns) > 0 {
			constraint += ", on column " + columnListing(columns)
		}
	}
	var fault string
	switch code := server.Code; {
	case code == pgerrcode.NotNullViolation && server.ColumnName != "":
		fault = fmt.Sprintf("leaves column %s of table %s NULL, which it does not allow; give a value",
			display(server.ColumnName), display(server.SchemaName, server.TableName))
		text, _ := records[column](s, textColumnQuery, server.SchemaName, server.TableName, server.ColumnName)
		if len(text) > 0 {
			fault += ". " + emptyCellAdvice
		}
	case pgerrcode.IsIntegrityConstraintViolation(code) && server.DataTypeName != "":
		fault = "leaves a column with a value that domain " + display(server.SchemaName, server.DataTypeName) + " does not allow; give it one"
	case code == pgerrcode.ProgramLimitExceeded:
		fault = "has a value that is too large for the table or for one of its indexes; shorten it"
	case code == pgerrcode.CheckViolation && server.ConstraintName == "" && server.TableName != "":
		fault = "belongs in no partition of " + display(server.SchemaName, server.TableName) + "; create one, or correct the row"
	case server.ConstraintName == "":
		fault = "was refused with SQLSTATE " + code + " by a trigger, a default or a generated column; the database's log has the message"
	case code == pgerrcode.UniqueViolation, code == pgerrcode.ExclusionViolation:
		fault = "clashes with another row under constraint " + constraint +
			"; change the value, or make these columns the key. If it is a generated id, its sequence is behind"
	case code == pgerrcode.ForeignKeyViolation:
		fault = "refers to a row that does not exist, through foreign key " + constraint + "; create that row, or correct the value"
	default:
		fault = "breaks constraint " + constraint + "; correct the row"
	}
	return failure(ReasonConstraintViolation, "%s %s", subject, fault)
}

func referenced(subject string, action Action, child, constraint string, cause error) error {
	remedy := "remove those rows first"
	if action == ActionDelete {
		remedy += ", or set deletionPolicy to Retain"
	}
	if _, acts := errors.AsType[reached](cause); acts {
		remedy += ", or set deletionPolicy to Cascade to let the foreign key change them"
	}
	return failure(ReasonRowReferenced, "cannot %s %s: rows of %s refer to it through foreign key %s; %s",
		strings.ToLower(string(action)), subject, child, display(constraint), remedy)
}
