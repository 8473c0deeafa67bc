package postgres_test

import (
	"errors"
	"testing"

	"github.com/jackc/pgerrcode"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/postgreswriter/postgres-writer-operator/internal/postgres/session"
)

func TestAQueuedFailureIsNeitherLostNorTakenForAnother(t *testing.T) {
	t.Parallel()
	refusal := errors.New("refused")
	refuse := func(tx *session.Tx) { tx.Queue(session.Raw("SELECT 1"), func(session.Row) error { return refusal }) }
	insert := func(tx *session.Tx, id int) { tx.Queue(session.Cached("INSERT INTO t VALUES ($1)", id), nil) }
	for name, c := range map[string]struct {
		work   func(*session.Tx) error
		stored []string
	}{
		"a refused result keeps the commit back": {work: func(tx *session.Tx) error {
			insert(tx, 1)
			refuse(tx)
			return nil
		}},
		"so does one that the work passes over": {work: func(tx *session.Tx) error {
			refuse(tx)
			insert(tx, 1)
			_ = tx.Flush()
			return nil
		}},
		"a later savepoint does not undo it": {work: func(tx *session.Tx) error {
			refuse(tx)
			require.NotErrorIs(t, tx.Savepoint(func() error { insert(tx, 1); return tx.Flush() }), refusal)
			return errors.New("a later error")
		}},
		"the savepoint around it does, with an inner one left open": {stored: []string{"(3)"}, work: func(tx *session.Tx) error {
			require.ErrorIs(t, tx.Savepoint(func() error {
				insert(tx, 1)
				refuse(tx)
				return tx.Savepoint(func() error { insert(tx, 2); return nil })
			}), refusal)
			insert(tx, 3)
			return nil
		}},
		"a statement that the server skipped is prepared again": {stored: []string{"(2)"}, work: func(tx *session.Tx) error {
			require.NoError(t, tx.Flush())
			assert.Equal(t, pgerrcode.DivisionByZero, session.SQLState(tx.Savepoint(func() error {
				tx.Queue(session.Raw("SELECT 1 / 0"), nil)
				insert(tx, 1)
				return nil
			})))
			insert(tx, 2)
			return nil
		}},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			db := newDatabase(t, "CREATE TABLE t (id int)")
			sessions, err := session.Connect(endpointOf(t, db.login))
			require.NoError(t, err)
			defer sessions.Close()
			err = sessions.Retry(t.Context(), session.Options{}, c.work)
			if c.stored == nil {
				require.ErrorIs(t, err, refusal)
			} else {
				require.NoError(t, err)
			}
			db.requireRows("TABLE t", c.stored...)
		})
	}
}
