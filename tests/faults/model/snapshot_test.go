package model

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/jackc/pgx/v5"

	v1 "github.com/postgreswriter/postgres-writer-operator/api/v1"
)

const (
	rowsQuery = `
SELECT 'students', id, id, name, age, country, note, coalesce((SELECT id FROM $SCHEMA.members WHERE serial = mentor), ''), false
	FROM $SCHEMA.students UNION ALL
SELECT 'members', serial::text, id, name, age, country, note, '', serial IN (TABLE $SCHEMA.visits) FROM $SCHEMA.members UNION ALL
SELECT 'accounts', serial::text, id, name, age, country, note, '', false FROM $SCHEMA.accounts`

	// The outer join finds a holder that has outlived its claims.
	claimsQuery = `
SELECT g.table_name, h.name, h.uid, h.cluster = '` + production + `',
	coalesce((c.row_key::text[])[1], ''), coalesce(c.match_key, '{}')::text[], coalesce(c.origin, '')
FROM postgreswriter.holders h
JOIN postgreswriter.targets g ON g.id = h.target_id
LEFT JOIN postgreswriter.claims c ON c.holder_id = h.id AND c.target_id = g.id
WHERE h.namespace = '$SCHEMA'`
)

// A snapshot is the tables and the ledger at one moment, in the model's terms.
type snapshot struct {
	db database
	// dangling says whether each writer has a claim on a serial that no row has. Its next sync or cleanup ends that.
	dangling [writerCount]bool
	// serials has the position of each row by its primary key.
	serials map[serial]position
}

type serial struct{ table, value string }

type liveWriters [writerCount]*v1.PostgresWriter

func (w *world) snapshot(ctx context.Context, writers liveWriters) (snapshot, error) {
	s := snapshot{serials: map[serial]position{}}
	err := w.withSession(ctx, func(session *pgx.Conn) error {
		return pgx.BeginTxFunc(ctx, session, pgx.TxOptions{IsoLevel: pgx.RepeatableRead}, func(pgx.Tx) error {
			if err := w.readRows(ctx, &s); err != nil {
				return err
			}
			var ledger bool
			if err := session.QueryRow(ctx, "SELECT to_regclass('postgreswriter.claims') IS NOT NULL").Scan(&ledger); err != nil || !ledger {
				return err
			}
			return w.readClaims(ctx, &s, writers)
		})
	})
	return s, err
}

func (w *world) each(ctx context.Context, sql string, into []any, visit func() error) error {
	result, err := w.session.Query(ctx, strings.ReplaceAll(sql, "$SCHEMA", w.name))
	if err == nil {
		_, err = pgx.ForEachRow(result, into, visit)
	}
	return err
}

func (w *world) readRows(ctx context.Context, s *snapshot) error {
	var table, primaryKey, id string
	var p place
	into := []any{&table, &primaryKey, &id, &p.name, &p.age, &p.country, &p.note, &p.mentor, &p.visited}
	return w.each(ctx, rowsQuery, into, func() error {
		p.mentor = strings.TrimPrefix(p.mentor, w.name+"/")
		n := w.idNumber(id)
		if n < 0 || !slices.Contains(countries[:], p.country) {
			return fmt.Errorf("%s has a row with id %q in %q, which nobody asked for", table, id, p.country)
		}
		at := positionOf(slices.Index(tableNames[:], table), n, p.country)
		s.db[at], s.serials[serial{table, primaryKey}] = p, at
		return nil
	})
}

func (w *world) readClaims(ctx context.Context, s *snapshot, writers liveWriters) error {
	var tableName, writer, uid, primaryKey string
	var key []string
	var c claim
	return w.each(ctx, claimsQuery, []any{&tableName, &writer, &uid, &c.copied, &primaryKey, &key, (*string)(&c.origin)}, func() error {
		if c.origin == "" {
			return fmt.Errorf("the ledger has %s as a holder on %s, without a claim", writer, tableName)
		}
		c.writer, c.id, c.country = slices.Index(writerNames[:], writer), w.idNumber(key[0]), strings.Join(key[1:], "")
		c.abandoned = writers[c.writer] == nil || string(writers[c.writer].UID) != uid
		at, placed := s.serials[serial{tableName, primaryKey}]
		if tableName == tableNames[students] {
			at, placed = positionOf(students, w.idNumber(primaryKey), ""), true
		}
		switch {
		case c.id < 0 || at < 0:
			return fmt.Errorf("%s has a claim on %s by key %q, which nobody asked for", writer, tableName, key)
		case !placed:
			s.dangling[c.writer] = s.dangling[c.writer] || !c.abandoned
		case s.db[at].claim != claim{}:
			return fmt.Errorf("%s has two claims: %+v and %+v", at, s.db[at].claim, c)
		default:
			s.db[at].claim = c
		}
		return nil
	})
}
