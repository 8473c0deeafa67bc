package main

import (
	"context"
	"encoding/json"
	"fmt"
	"strconv"
	"strings"

	v1 "github.com/postgreswriter/postgres-writer-operator/api/v1"
)

// dataset is rows that fit in a ConfigMap. The first column is the key, and the last is 1 in a changed row.
type dataset struct {
	size int
	// note sets it apart in the report, and others are rows that its table has beforehand.
	note, ddl, others string
	names             []string
	cells             func(n int) []string
}

func products(size int) dataset {
	return dataset{
		size: size, ddl: "sku text PRIMARY KEY, title text NOT NULL, price numeric(10,2), active boolean, launched date, revision integer",
		names: []string{"sku", "title", "price", "active", "launched", "revision"},
		cells: func(n int) []string {
			return []string{fmt.Sprintf("SKU-%06d", n), fmt.Sprint("A product of the catalog with number ", n), fmt.Sprintf("%d.90", n%500),
				strconv.FormatBool(n%3 > 0), fmt.Sprintf("2024-%02d-%02d", 1+n%12, 1+n%28)}
		},
	}
}

// productsWithIDs make a first write look for its rows and read them back: the table is not empty,
// and its primary key is not the writer's key.
func productsWithIDs(size int) dataset {
	d := products(size)
	d.note, d.others = " and a generated id", "(sku, title) VALUES ('theirs', 'The application''s')"
	d.ddl = "id bigserial PRIMARY KEY, " + strings.Replace(d.ddl, "PRIMARY KEY", "NOT NULL UNIQUE", 1)
	return d
}

// codes are narrow, because the most rows that a writer may have leave ten bytes for each.
func codes(size int) dataset {
	return dataset{
		size: size, ddl: "code integer PRIMARY KEY, revision integer", names: []string{"code", "revision"},
		cells: func(n int) []string { return []string{strconv.Itoa(n)} },
	}
}

// render gives the rows as CSV and as JSON.
func (d dataset) render(changed bool) (csv, document string, err error) {
	lines, objects := []string{strings.Join(d.names, ",")}, make([]map[string]string, d.size)
	for n := range d.size {
		cells := append(d.cells(n), "0")
		if changed && n%100 == 0 {
			cells[len(cells)-1] = "1"
		}
		lines, objects[n] = append(lines, strings.Join(cells, ",")), map[string]string{}
		for i, name := range d.names {
			objects[n][name] = cells[i]
		}
	}
	text, err := json.Marshal(objects)
	return strings.Join(lines, "\n"), string(text), err
}

func (d dataset) upsert(table string) string {
	var set []string
	for _, name := range d.names[1:] {
		set = append(set, name+" = excluded."+name)
	}
	return fmt.Sprintf("INSERT INTO %[1]s (%[2]s) SELECT %[2]s FROM json_populate_recordset(NULL::%[1]s, $1::json) "+
		"ON CONFLICT (%[3]s) DO UPDATE SET %[4]s", table, strings.Join(d.names, ", "), d.names[0], strings.Join(set, ", "))
}

func (r *rig) tableFor(ctx context.Context, d dataset) (string, error) {
	table, err := r.newTable(ctx, d.ddl)
	if err == nil && d.others != "" {
		_, err = r.app.Exec(ctx, "INSERT INTO "+table+" "+d.others)
	}
	return table, err
}

func (d dataset) writer(name, table string, rows *v1.RowSource) *v1.PostgresWriter {
	return &v1.PostgresWriter{ObjectMeta: named(name), Spec: v1.PostgresWriterSpec{
		ConnectionRef: &v1.ConnectionReference{Name: connectionName}, Table: table, Key: d.names[:1], Rows: rows,
	}}
}
