package main

import (
	"context"
	"errors"
	"fmt"
)

// otherTables makes the tables with numbers from one to another, and records one held row in each, as a writer of its own would
// have. The ledger's epoch is that of an existing target.
const otherTables = `DO $$ DECLARE target int8; holder int8; BEGIN FOR n IN %d..%d LOOP
	EXECUTE format('CREATE TABLE other_%%s (id int PRIMARY KEY); INSERT INTO other_%%1$s VALUES (1)', n);
	INSERT INTO postgreswriter.targets (table_schema, table_name, table_oid, epoch, row_columns, key_columns)
		SELECT 'public', 'other_' || n, ('other_' || n)::regclass::oid, epoch, id_column, id_column
		FROM postgreswriter.targets, jsonb_build_array(jsonb_build_object('name', 'id', 'number', 1)) AS id_column LIMIT 1
		RETURNING id INTO STRICT target;
	INSERT INTO postgreswriter.holders (cluster, namespace, name, uid, target_id, secret_key)
		VALUES ('elsewhere', 'default', 'other-' || n, n, target, false) RETURNING id INTO holder;
	INSERT INTO postgreswriter.claims VALUES (target, '{"1"}', '{"1"}', holder, 'inserted');
	COMMIT;
END LOOP; END $$`

const dropOtherTables = `DO $$ DECLARE name text; BEGIN
	DELETE FROM postgreswriter.claims WHERE holder_id IN (SELECT id FROM postgreswriter.holders WHERE cluster = 'elsewhere');
	DELETE FROM postgreswriter.holders WHERE cluster = 'elsewhere';
	DELETE FROM postgreswriter.targets WHERE starts_with(table_name, 'other_');
	FOR name IN SELECT tablename FROM pg_tables WHERE starts_with(tablename, 'other_') LOOP
		EXECUTE 'DROP TABLE ' || name;
		COMMIT;
	END LOOP;
END $$`

// benchTables compares what a new writer costs the database among few and among many written tables.
func benchTables(ctx context.Context, r *rig) error {
	const writers = 200
	counts := []int{10, r.rows / 50}
	table, err := r.newTable(ctx, studentColumns)
	if err != nil {
		return err
	}
	// It makes the ledger, and keeps the table's target in it.
	f := fleet{kube: r.kube, table: table, size: writers}
	first := f.writer(writers)
	if _, err := r.oneSync(ctx, "changed", func() error { return r.kube.Create(ctx, first) }); err != nil {
		return err
	}
	used, present := make([]cpuTimes, len(counts)), 1
	for i, count := range counts {
		progress("tables: %d", count)
		err := inOrder(
			func() error { return r.box.Database.Exec(ctx, fmt.Sprintf(otherTables, present+1, count)) },
			func() error { return r.box.Postgres.AdminOf(r.box.Database).Exec(ctx, "VACUUM ANALYZE") },
			func() error {
				awaitQuiet(ctx)
				return used[i].charge(func() error { return timeless(f.create(ctx)) })
			},
			func() error { return r.expect(ctx, writers+1, "SELECT count(*) FROM "+table) },
			func() error { return r.expect(ctx, count, "SELECT count(*) FROM postgreswriter.targets") },
			func() error { return timeless(f.remove(ctx)) })
		if err != nil {
			return err
		}
		present = max(present, count)
	}
	r.report.ratio(fmt.Sprintf("A new writer among %d written tables, against among %d: the database's CPU time", counts[1], counts[0]),
		used[1]["postgres"]/writers, used[0]["postgres"]/writers, seconds, 1.5)
	return errors.Join(r.discard(ctx, first), r.box.Database.Exec(ctx, dropOtherTables))
}

func timeless(_ float64, err error) error { return err }
