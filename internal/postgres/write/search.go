package write

import (
	"errors"
	"slices"

	"github.com/postgreswriter/postgres-writer-operator/internal/lists"
	"github.com/postgreswriter/postgres-writer-operator/internal/postgres/recordset"
	"github.com/postgreswriter/postgres-writer-operator/internal/postgres/session"
)

// No query can foresee a unique value that a trigger computes. There, an order is found by trial: the records forwards and
// backwards, then each half in the same way, and again what is left as long as any succeeds.

// mostTrials bounds a search, since each trial is a subtransaction. It is enough for any order of a dozen rows, and for a few
// shifts of any length in a file that is sorted by the value.
const mostTrials = 400

var errNoOrder = errors.New("no order of the updates was found")

// searchOrder takes the result of an update of the records. After a clash that a trigger may have caused, it looks for an order
// that works, and writes the records in it. Otherwise it writes nothing, and returns that result.
func (w *Write) searchOrder(tx *session.Tx, records []recordset.Record, result error) error {
	if w.action != updating || len(records) < 2 || !clash(result) {
		return result
	}
	switch rewrites, err := w.table.MayRewriteUpdates(tx); {
	case err != nil:
		return err
	case !rewrites:
		return result
	}
	s := &search{tx: tx, write: w}
	err := tx.Savepoint(func() error { return s.run(records) })
	if errors.Is(err, errNoOrder) {
		return result
	}
	return err
}

type search struct {
	tx     *session.Tx
	write  *Write
	trials int
}

func (s *search) run(records []recordset.Record) error {
	for len(records) > 0 {
		left, err := s.sweep(records)
		switch {
		case err != nil:
			return err
		case len(left) == len(records):
			return errNoOrder
		}
		records = left
	}
	return nil
}

// sweep writes the records that it can, and returns the others.
func (s *search) sweep(records []recordset.Record) (left []recordset.Record, err error) {
	levels := lists.Map(records, func(r recordset.Record) []recordset.Record { return []recordset.Record{r} })
	for range min(len(records), 2) {
		s.trials++
		if s.trials > mostTrials {
			return nil, errNoOrder
		}
		if err := s.tx.Savepoint(func() error { return s.write.tryLevels(levels) }); !clash(err) {
			return nil, err
		}
		slices.Reverse(levels)
	}
	if len(records) == 1 {
		return records, nil
	}
	for half := range slices.Chunk(records, (len(records)+1)/2) {
		refused, err := s.sweep(half)
		if err != nil {
			return nil, err
		}
		left = append(left, refused...)
	}
	return left, nil
}
