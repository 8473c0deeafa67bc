package write

import (
	"crypto/sha256"
	"time"

	"github.com/jackc/pgerrcode"

	"github.com/postgreswriter/postgres-writer-operator/internal/postgres/session"
)

// A rollback returns neither the sequence values that a write drew nor the space that its rows took. Repeated every few
// seconds, one failing write would use up the application's ids and bloat its table. So a failure is remembered, and the
// write is repeated only when there is a reason to think that it will go differently.

// Failure is what a retry needs to know of the last write that failed. It belongs in memory only.
type Failure struct {
	err     error
	request [sha256.Size]byte
	// state is from just before the write.
	state tableState
	// sample is nil if no single row fails as the write did.
	sample *sample
	// retryOn is what else, besides a changed request or schema, may have mended the cause.
	retryOn retryCause
	// repeats counts the times that retryOn has raised false hopes. Each doubles the wait until notBefore.
	repeats   int
	notBefore time.Time
}

type retryCause uint8

const (
	nothingElse retryCause = iota
	changedData
	passingTime
)

const (
	firstRepeatWait = 10 * time.Second
	// longestWaitPerRow lets a small write, which costs little, be repeated often.
	longestWaitPerRow = 10 * time.Second
)

// stands says whether the writes would fail as they did before.
func (f *Failure) stands(tx *session.Tx, now tableState, writes []*Write) (bool, error) {
	dataChanged := now.data != f.state.data || !tx.Facts().TrackCounts
	due := f.retryOn == passingTime || f.retryOn == changedData && dataChanged
	switch {
	case now.schema != f.state.schema, due && !time.Now().Before(f.notBefore):
		return false, nil
	case f.sample == nil, f.sample.sparing && !dataChanged:
		return true, nil
	}
	if f.retryOn == nothingElse {
		f.state.data = now.data
	}
	return f.sample.failsAgain(tx, writes)
}

func clash(err error) bool {
	return session.SQLState(err) == pgerrcode.UniqueViolation || session.SQLState(err) == pgerrcode.ExclusionViolation
}
