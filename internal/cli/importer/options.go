package importer

import (
	"maps"
	"slices"

	"github.com/postgreswriter/postgres-writer-operator/internal/fault"
	"github.com/postgreswriter/postgres-writer-operator/internal/postgres/catalog"
)

// Options say what to import. Error messages refer to them by their flags.
type Options struct {
	Tables []string
	// Keys, Include and Exclude map a table to columns. Keys may also name a parent table that is not imported.
	Keys, Include, Exclude map[string][]string
	Where                  []Condition
	// Connection is the name of the writers' PostgresConnection. If it is empty, the database's name is used.
	Connection string
	// Namespace, if set, goes into the writers.
	Namespace string
	// OnTable, if set, is called for each table before its rows are read.
	OnTable func(name string)
}

// applyOptions applies --where, --include, --exclude and --key. It looks for secrets after --where, so that only imported rows
// count, and before --include, so that the user can overrule the result.
func (im *importer) applyOptions() error {
	if err := im.applyConditions(); err != nil {
		return err
	}
	for _, t := range im.imported {
		if err := im.findSecretValues(t); err != nil {
			return err
		}
	}
	if err := im.forEachFlagValue("--include", im.options.Include, (*table).include); err != nil {
		return err
	}
	if err := im.forEachFlagValue("--exclude", im.options.Exclude, (*table).exclude); err != nil {
		return err
	}
	return im.forEachFlagValue("--key", im.options.Keys, im.useKey)
}

// forEachFlagValue resolves the tables and columns that a flag names, and calls apply for each table.
func (im *importer) forEachFlagValue(flag string, choices map[string][]string, apply func(*table, []*catalog.Column) error) error {
	for _, name := range slices.Sorted(maps.Keys(choices)) {
		t, err := im.find(name)
		known := fault.As(err)
		if known != nil {
			return invalidf("%s: %s", flag, known.Message)
		}
		if err != nil {
			return err
		}
		var columns []*catalog.Column
		for _, column := range choices[name] {
			c := t.Column(column)
			if c == nil {
				return invalidf("%s: table %s has no column %q; its columns are %s", flag, t, column, catalog.ColumnList(t.Columns))
			}
			im.named[c] = true
			if !slices.Contains(columns, c) {
				columns = append(columns, c)
			}
		}
		if err := apply(t, columns); err != nil {
			return err
		}
	}
	return nil
}
