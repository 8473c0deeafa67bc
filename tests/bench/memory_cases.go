package main

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	v1 "github.com/postgreswriter/postgres-writer-operator/api/v1"
	"github.com/postgreswriter/postgres-writer-operator/tests/sandbox"
)

var memoryScenarios = []scenario{
	memoryScenario("text", (*memoryCase).commonText),
	memoryScenario("columns", (*memoryCase).oneKeyInManyColumns),
	memoryScenario("restart", (*memoryCase).largeWriters),
	memoryScenario("aliases", (*memoryCase).aliases),
	memoryScenario("row", (*memoryCase).largestRow),
	memoryScenario("values", (*memoryCase).mostValues),
	memoryScenario("keys", (*memoryCase).longKeys),
	memoryScenario("abandoned", (*memoryCase).abandonedRows),
}

// workers is the manager's default.
const workers = 16

// numberedWriter has so many rows, with the ids from 0 on.
func numberedWriter(name, table string, rows int, columns ...v1.Column) *v1.PostgresWriter {
	w := &v1.PostgresWriter{ObjectMeta: named(name), Spec: v1.PostgresWriterSpec{
		ConnectionRef: &v1.ConnectionReference{Name: connectionName}, Table: table, Columns: columns,
	}}
	w.Spec.Rows = &v1.RowSource{CSV: "id\n" + numbered(rows, "%d", "\n")}
	return w
}

func numbered(n int, format, separator string) string {
	parts := make([]string, n)
	for i := range parts {
		parts[i] = fmt.Sprintf(format, i)
	}
	return strings.Join(parts, separator)
}

// lifeOf measures writers of one table that are created at once, repair their rows, and are deleted at once.
// inSync is a condition that so many rows must meet, and drift is assignments that change them all.
func (c *memoryCase) lifeOf(ctx context.Context, work string, rows int, inSync, drift string, writers ...*v1.PostgresWriter) error {
	table := writers[0].Spec.Table
	each := func(step func(*v1.PostgresWriter) error) func() error {
		return func() (err error) {
			for _, w := range writers {
				err = errors.Join(err, step(w))
			}
			return err
		}
	}
	written := func(times int) func() error {
		return func() error {
			if _, err := c.awaitSyncs(ctx, "changed", float64(times*len(writers)), time.Second); err != nil {
				return err
			}
			return c.expect(ctx, rows, "SELECT count(*) FROM "+table+" WHERE "+inSync)
		}
	}
	request := mergePatch(`{"metadata":{"annotations":{%q:"now"}}}`, v1.SyncRequestedAtAnnotation)
	return c.measure(ctx, work,
		each(func(w *v1.PostgresWriter) error { return c.create(ctx, w) }), written(1),
		func() error { return c.box.Database.Exec(ctx, "UPDATE "+table+" SET "+drift) },
		each(func(w *v1.PostgresWriter) error { return c.kube.Patch(ctx, w, request) }), written(2),
		func() error { return c.deleteAtOnce(ctx, writers...) },
		func() error { return c.expect(ctx, 0, "SELECT count(*) FROM "+table) })
}

func (c *memoryCase) commonText(ctx context.Context) error {
	table, err := c.newTable(ctx, "id integer PRIMARY KEY, body text")
	if err != nil {
		return err
	}
	const line = "a \"quoted\" line\n"
	w := numberedWriter("text", table, 250, v1.Column{Name: "body", Value: new(strings.Repeat(line, v1.MaxValueLength/len(line)))})
	return c.lifeOf(ctx, "250 rows with one text of 256 KiB", 250, fmt.Sprint("length(body) = ", v1.MaxValueLength), "body = ''", w)
}

// wideWriter has one row, with one key of 1 MiB in so many columns.
func (c *memoryCase) wideWriter(ctx context.Context, columns int, kind, character string) (*v1.PostgresWriter, error) {
	table, err := c.newTable(ctx, "id integer PRIMARY KEY, "+numbered(columns, "c%d "+kind, ", "))
	w := numberedWriter("wide", table, 0, v1.Column{Name: "id", Value: new("1")})
	w.Spec.Rows = nil
	for n := range columns {
		from := &v1.ValueSource{ConfigMapKeyRef: &v1.KeyReference{Name: w.Name, Key: "k"}}
		w.Spec.Columns = append(w.Spec.Columns, v1.Column{Name: fmt.Sprint("c", n), ValueFrom: from})
	}
	source := &corev1.ConfigMap{ObjectMeta: named(w.Name), BinaryData: map[string][]byte{"k": []byte(strings.Repeat(character, 1<<20))}}
	return w, errors.Join(err, c.create(ctx, source))
}

func (c *memoryCase) oneKeyInManyColumns(ctx context.Context) error {
	w, err := c.wideWriter(ctx, 255, "bytea", "x")
	if err != nil {
		return err
	}
	return c.measure(ctx, "255 columns that read one key of 1 MiB, until they are refused",
		func() error { return c.create(ctx, w) }, func() error { return c.awaitReason(ctx, v1.ReasonInvalidRows, w) })
}

// largestRow is all control characters, each of which takes six bytes in JSON.
func (c *memoryCase) largestRow(ctx context.Context) error {
	w, err := c.wideWriter(ctx, 63, "text", "\x01")
	if err != nil {
		return err
	}
	return c.lifeOf(ctx, "one row of 63 MiB", 1, "length(c62) = 1048576", "c62 = ''", w)
}

// mostValues are as many as the limit on a writer's size allows.
func (c *memoryCase) mostValues(ctx context.Context) error {
	const columns = 19
	table, err := c.newTable(ctx, "id integer PRIMARY KEY, "+numbered(columns, "c%d integer", ", "))
	if err != nil {
		return err
	}
	w := numberedWriter("values", table, c.rows)
	source := &corev1.ConfigMap{ObjectMeta: named(w.Name), Data: map[string]string{"rows.csv": w.Spec.Rows.CSV}}
	w.Spec.Rows = &v1.RowSource{ConfigMapKeyRef: &v1.KeyReference{Name: source.Name, Key: "rows.csv"}}
	if err := c.create(ctx, source); err != nil {
		return err
	}
	for n := range columns {
		w.Spec.Columns = append(w.Spec.Columns, v1.Column{Name: fmt.Sprint("c", n), Value: new("1")})
	}
	return c.lifeOf(ctx, fmt.Sprintf("%d rows of %d columns", c.rows, columns+1), c.rows, "c0 = 1", numbered(columns, "c%d = 0", ", "), w)
}

// longKeys are as many as the limit on a writer's size allows. Each is also in a claim.
func (c *memoryCase) longKeys(ctx context.Context) error {
	table, err := c.newTable(ctx, "id integer, tenant text, note text, PRIMARY KEY (id, tenant)")
	if err != nil {
		return err
	}
	rows := c.rows * 31 / 100
	w := numberedWriter("keys", table, rows,
		v1.Column{Name: "tenant", Value: new(strings.Repeat("x", 2000))}, v1.Column{Name: "note", Value: new("a")})
	return c.lifeOf(ctx, fmt.Sprintf("%d rows with keys of 2 KB", rows), rows, "note = 'a'", "note = 'b'", w)
}

// aliases expand each writer's 20 KB to 15 MB.
func (c *memoryCase) aliases(ctx context.Context) error {
	const rows = 750
	table, err := c.newTable(ctx, "id integer, writer text, list text[], PRIMARY KEY (id, writer)")
	writers := make([]*v1.PostgresWriter, workers)
	for n := range writers {
		w := numberedWriter(fmt.Sprint("aliases-", n), table, 0, v1.Column{Name: "writer", Value: new(fmt.Sprint(n))})
		w.Spec.Rows.CSV, w.Spec.Rows.YAML = "", "- {id: -1, list: &b [&a "+strings.Repeat("x", 2000)+strings.Repeat(", *a", 9)+"]}\n"+
			numbered(rows-1, "- {id: %d, list: *b}", "\n")
		writers[n], err = w, errors.Join(err, c.ownConnection(ctx, w))
	}
	if err != nil {
		return err
	}
	return c.lifeOf(ctx, fmt.Sprintf("%d writers whose YAML aliases expand to 15 MB each", workers), workers*rows,
		"cardinality(list) = 10", "list = NULL", writers...)
}

func (c *memoryCase) largeWriters(ctx context.Context) error {
	d := codes(c.rows)
	csv, _, err := d.render(false)
	source := &corev1.ConfigMap{ObjectMeta: named("rows"), Data: map[string]string{"rows.csv": csv}}
	if err = errors.Join(err, c.create(ctx, source)); err != nil {
		return err
	}
	writers := make([]*v1.PostgresWriter, workers)
	for n := range writers {
		table, err := c.tableFor(ctx, d)
		if err != nil {
			return err
		}
		w := d.writer(fmt.Sprint("large-", n), table, &v1.RowSource{ConfigMapKeyRef: &v1.KeyReference{Name: "rows", Key: "rows.csv"}})
		writers[n] = w
		err = inOrder(func() error { return c.ownConnection(ctx, w) }, func() error { return c.create(ctx, w) },
			func() error { return c.awaitReason(ctx, v1.ReasonSynced, w) })
		if err != nil {
			return err
		}
	}
	checked := func() error {
		_, err := c.awaitSyncs(ctx, "unchanged", workers, time.Second)
		return err
	}
	if err := c.measure(ctx, fmt.Sprintf("restarting with %d writers of %d rows", workers, c.rows), checked); err != nil {
		return err
	}
	return c.measure(ctx, "restarting with them, and deleting all at once", func() error { return c.deleteAtOnce(ctx, writers...) },
		func() error { return c.expect(ctx, 0, "SELECT count(*) FROM "+writers[0].Spec.Table) })
}

// abandonedRows copies the holder of a real writer, for twelve that have gone and left their rows.
func (c *memoryCase) abandonedRows(ctx context.Context) error {
	const gone = 12
	table, err := c.newTable(ctx, "id integer PRIMARY KEY")
	if err != nil {
		return err
	}
	model, total := numberedWriter("model", table, 1), gone*c.rows
	leave := fmt.Sprintf(`
		WITH stored AS (INSERT INTO %[1]s SELECT generate_series(1, %[2]d)),
		gone AS (INSERT INTO postgreswriter.holders (cluster, namespace, name, uid, target_id, secret_key)
			SELECT cluster, namespace, 'gone-' || n, 'gone-' || n, target_id, false
			FROM postgreswriter.holders, generate_series(1, %[3]d) AS n WHERE name = 'model' RETURNING id, target_id)
		INSERT INTO postgreswriter.claims SELECT target_id, format('{"%%s"}', n), format('{"%%s"}', n), id, 'inserted'
		FROM (SELECT *, (row_number() OVER () - 1) * %[4]d AS start FROM gone) AS gone, generate_series(start + 1, start + %[4]d) AS n;
		DELETE FROM %[1]s WHERE id = 1`, table, total, gone, c.rows)
	counted := func(ctx context.Context) error {
		conn := &v1.PostgresConnection{ObjectMeta: named(connectionName)}
		if err := c.kube.Get(ctx, client.ObjectKeyFromObject(conn), conn); err != nil || conn.Status.AbandonedRows == int64(total-1) {
			return err
		}
		return fmt.Errorf("%d rows are abandoned, not %d", conn.Status.AbandonedRows, total-1)
	}
	return inOrder(
		func() error { return c.create(ctx, model) },
		func() error { return c.awaitReason(ctx, v1.ReasonSynced, model) },
		c.box.Operator.Stop,
		func() error { return c.box.Database.Exec(ctx, leave) },
		func() error {
			return c.measure(ctx, fmt.Sprintf("counting %d abandoned rows", total), func() error { return c.discard(ctx, model) },
				func() error { return sandbox.AwaitWithin(ctx, patience, counted) })
		},
		c.box.Operator.Stop,
		func() error {
			return c.box.Database.Exec(ctx, "DROP TABLE "+table+"; TRUNCATE postgreswriter.claims, postgreswriter.holders, postgreswriter.targets")
		},
		func() error { return c.box.Operator.Start(ctx) })
}
