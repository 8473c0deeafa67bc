package postgres_test

import (
	"github.com/postgreswriter/postgres-writer-operator/internal/postgres/declared"
	"github.com/postgreswriter/postgres-writer-operator/internal/rows"
)

// read declares the file's rows, as the controller does.
func (w *writer) read(f file, secret bool) error {
	w.Document = &declared.Document{
		Secret: secret, Renamed: f.header != nil,
		DateOrder: map[string]declared.DateOrder{"DMY": declared.DayFirst, "MDY": declared.MonthFirst}[f.dateOrder],
		Decimal:   map[string]declared.DecimalSeparator{"Point": declared.DecimalPoint, "Comma": declared.DecimalComma}[f.decimal],
	}
	var err error
	w.Document.Rows, err = rows.Parse([]byte(f.text), rows.Options{
		Format: f.format, NullValues: f.nullValues, Header: f.header, Comment: f.comment, Secret: secret,
	})
	return err
}
