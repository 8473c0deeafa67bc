package postgres_test

import (
	"context"

	"github.com/stretchr/testify/require"

	"github.com/postgreswriter/postgres-writer-operator/internal/postgres"
	"github.com/postgreswriter/postgres-writer-operator/internal/postgres/catalog"
	"github.com/postgreswriter/postgres-writer-operator/internal/postgres/declared"
	"github.com/postgreswriter/postgres-writer-operator/internal/postgres/ledger"
	"github.com/postgreswriter/postgres-writer-operator/internal/rows"
	"github.com/postgreswriter/postgres-writer-operator/tests/sandbox"
)

// writer plays the controller's part for one resource.
type writer struct {
	postgres.Request
	db    *database
	login sandbox.Database
	// writes counts the syncs that asked for leave to write.
	writes int
}

func (db *database) writer(name, table string) *writer {
	db.tb.Helper()
	w := &writer{db: db, login: db.login}
	w.Owner = ledger.Owner{Cluster: "here", Namespace: "default", Name: name, UID: name + "-1"}
	w.Tables = catalog.AllTables()
	w.BeforeWrite = func(context.Context, bool) error {
		w.writes++
		return nil
	}
	w.OwnerExists = func(_ context.Context, other ledger.Owner) (bool, error) {
		_, gone := db.gone.Load(other.UID)
		return !gone, nil
	}
	return w.table(table)
}

// plansWriter declares rows of table plans by their code.
func (db *database) plansWriter(name, rows string) *writer {
	db.tb.Helper()
	return db.writer(name, "plans").key("code").yaml(rows)
}

func (w *writer) table(name string) *writer {
	w.db.tb.Helper()
	var err error
	w.Table, err = catalog.ParseTableName(name)
	require.NoError(w.db.tb, err)
	return w
}

func (w *writer) key(columns ...string) *writer {
	w.Key = columns
	return w
}

func (w *writer) yaml(text string) *writer { return w.parse(rows.YAML, text) }

func (w *writer) parse(format rows.Format, text string) *writer {
	w.db.tb.Helper()
	parsed, err := rows.Parse([]byte(text), rows.Options{Format: format})
	require.NoError(w.db.tb, err)
	w.Document = &declared.Document{Rows: parsed}
	return w
}

func textColumn(name, text string) declared.Column {
	return declared.Column{Name: name, Value: rows.Value{Text: text}}
}

// oneRow declares spec.columns from names and values in turn, and no document.
func (w *writer) oneRow(namesAndValues ...string) *writer {
	w.Columns, w.Document = nil, nil
	for i := 0; i+1 < len(namesAndValues); i += 2 {
		w.Columns = append(w.Columns, textColumn(namesAndValues[i], namesAndValues[i+1]))
	}
	return w
}

func (w *writer) lookingUp(column, by string) *writer {
	w.Lookups = append(w.Lookups, declared.Lookup{Column: column, By: by})
	return w
}

var (
	adoptionNames = map[postgres.Adoption]string{
		postgres.AdoptNever: "Never", postgres.AdoptManage: "Manage", postgres.AdoptTakeOver: "TakeOver",
	}
	deletionNames = map[postgres.Deletion]string{postgres.Delete: "Delete", postgres.Cascade: "Cascade", postgres.Retain: "Retain"}
)

func (w *writer) adopting(policy postgres.Adoption) *writer {
	w.Adoption = policy
	return w
}

func (w *writer) deleting(policy postgres.Deletion) *writer {
	w.Deletion = policy
	return w
}

// vanish removes the writer without a cleanup, and returns it as re-created.
func (w *writer) vanish() *writer {
	w.db.gone.Store(w.Owner.UID, true)
	successor := w.db.writer(w.Owner.Name, w.Table.String())
	successor.Owner.UID, successor.Declaration = w.Owner.UID+"+", w.Declaration
	return successor
}

// movedTo is the same writer with its connection pointed at another database.
func (w *writer) movedTo(db *database) *writer {
	moved := db.writer(w.Owner.Name, w.Table.String())
	moved.Declaration = w.Declaration
	return moved
}
