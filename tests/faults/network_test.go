package faults

import (
	"errors"
	"fmt"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/stretchr/testify/require"

	v1 "github.com/postgreswriter/postgres-writer-operator/api/v1"
)

func forEachChange(t *testing.T, scenario func(*scene, change)) {
	t.Helper()
	for _, c := range changes {
		t.Run(c.name, func(t *testing.T) {
			t.Parallel()
			s := newScene(t)
			s.prepare(c)
			scenario(s, c)
			s.awaitRecovery()
			s.requireOnce(c)
		})
	}
}

func TestAConnectionCutBeforeCommitWritesNothingUntilItIsBack(t *testing.T) {
	t.Parallel()
	forEachChange(t, func(s *scene, c change) {
		held := s.hold(c, inTransaction)
		s.proxy.become(cutBeforeCommit)
		held.open()
		s.awaitFailure(v1.ReasonDatabaseUnavailable, "broke")
		s.awaitRows("SELECT state FROM " + operatorSessions)
		s.requireRows(history)
		s.proxy.become(healthy)
	})
}

func TestACommitThatOutlivesItsConnectionIsNotRepeated(t *testing.T) {
	t.Parallel()
	forEachChange(t, func(s *scene, c change) {
		held := s.hold(c, inCommit)
		s.proxy.become(severed)
		s.awaitFailure(v1.ReasonDatabaseUnavailable, "broke")
		// The next sync comes while the outcome is still open, and has to wait for it.
		s.proxy.become(healthy)
		s.awaitFailure(v1.ReasonTableLocked, "another sync")
		s.requireRows(history)
		held.open()
	})
}

func TestACommitWhoseAnswerIsLostIsNotRepeated(t *testing.T) {
	t.Parallel()
	forEachChange(t, func(s *scene, c change) {
		held := s.hold(c, inTransaction)
		s.proxy.become(deafAfterCommit)
		held.open()
		s.awaitRows(history, c.writes...)
		s.proxy.become(severed)
		s.awaitFailure(v1.ReasonDatabaseUnavailable, "broke")
		s.proxy.become(healthy)
	})
}

func TestAWriterDeletedBeforeItLearnsOfItsCommitLeavesNoRow(t *testing.T) {
	t.Parallel()
	s := newScene(t)
	held := s.hold(creation, inCommit)
	s.proxy.become(severed)
	s.awaitFailure(v1.ReasonDatabaseUnavailable, "broke")
	s.remove("plans")
	s.proxy.become(healthy)
	s.awaitFailure(v1.ReasonTableLocked, "another sync")
	held.open()
	require.Empty(t, s.awaitRecovery())
	s.requireRows(storedPlans, deletion.plans...)
	s.requireRows(history, append(deletion.writes, creation.writes...)...)
}

func TestAServerThatNeverAnswersHoldsUpNoOtherConnection(t *testing.T) {
	t.Parallel()
	s, elsewhere := newScene(t), newScene(t)
	s.proxy.become(silent)
	const writers = 20 // More than the operator has workers.
	for i := range writers {
		s.create(s.writer(fmt.Sprint("w", i), fmt.Sprintf("[{code: c%d}]", i)))
	}
	s.awaitFailure(v1.ReasonDatabaseUnavailable, "did not answer")
	creation.request(elsewhere)
	elsewhere.awaitReady()

	s.proxy.become(healthy)
	s.awaitRecovery()
	s.requireRows("SELECT count(*), count(DISTINCT code) FROM history", fmt.Sprintf("(%d,%[1]d)", writers))
}

func TestAServerThatFallsSilentInATransactionIsGivenUp(t *testing.T) {
	t.Parallel()
	s := newScene(t)
	s.prepare(edit)
	held := s.hold(edit, inTransaction)
	s.proxy.become(silent)
	held.open()
	s.awaitFailure(v1.ReasonDatabaseUnavailable, "did not answer")
	// The application does not have to wait for the network.
	s.session("SET lock_timeout = '1min'; SELECT FROM plans FOR UPDATE")
	s.requireRows(history)

	s.proxy.become(healthy)
	s.awaitRecovery()
	s.requireOnce(edit)
}

// A time or a port in a status makes each sync start the next, but only once a sync takes over a second.
func TestSlowSyncsDoNotLoop(t *testing.T) {
	t.Parallel()
	s := newScene(t)
	s.proxy.addToxic(t, "latency", "downstream", `{"latency": 200}`)
	s.create(s.writer("resting", "[{code: a}]"))
	s.awaitReady()
	hurried, failing := s.writer("hurried", "[{code: b}]"), s.writer("failing", "[{code: c}]")
	hurried.Spec.Interval, failing.Spec.Interval = "1s", "1s"
	failing.Spec.Columns[0].Name = "price" // The server's refusal quotes the token.
	s.create(hurried)
	s.create(failing)
	settled := func(all []v1.PostgresWriter) bool {
		return verdict(all[0]).Reason == string(v1.ReasonInvalidValue) && verdict(all[1]).Reason == string(v1.ReasonSynced)
	}
	// A busy machine can fail a sync, which does change a status. A loop would leave no quiet stretch at all.
	s.await(func() error {
		before, rested := s.awaitWriters("a verdict on each", settled), s.proxy.count("resting")
		require.Positive(t, rested)
		// A sync that writes nothing names its writer to the ledger once or twice.
		for name, sent := range map[string]int{"hurried": s.proxy.count("hurried"), "failing": s.proxy.count("failing")} {
			s.awaitSent(name, sent+4)
		}
		if diff := cmp.Diff(before, s.awaitWriters("a verdict on each", settled)); diff != "" {
			return fmt.Errorf("a sync with nothing new wrote to the API server: %s", diff)
		}
		if s.proxy.count("resting") != rested {
			return errors.New("a writer had a sync before its interval was over")
		}
		return nil
	})
	s.requireRows(history, "(INSERT,a)", "(INSERT,b)")
}
