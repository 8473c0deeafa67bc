package monitoring

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// entry is a line of the log, without its time and the sync's id.
type entry struct {
	Level, Msg, Namespace, Name, Type, Reason, Table string
	Inserted, Updated, Deleted                       int
}

// journal reads the operator's log a stretch at a time.
type journal struct {
	stage
	read int
}

func (j *journal) one(result string) entry {
	j.t.Helper()
	return j.lines(1, result)[0]
}

// lines waits for so many. Then it lets some more syncs with the result go by, and requires that they have added none.
func (j *journal) lines(n int, result string) (logged []entry) {
	j.t.Helper()
	j.await(func(context.Context) error {
		if !strings.Contains(j.Operator.Logs()[j.read:], "\n") {
			return fmt.Errorf("nothing is logged after byte %d", j.read)
		}
		return nil
	})
	j.awaitSyncs(result, 3)
	stretch := j.Operator.Logs()[j.read:]
	j.read += len(stretch)
	require.Equal(j.t, n, strings.Count(stretch, "\n"), stretch)
	for line := range strings.Lines(stretch) {
		logged = append(logged, entry{})
		require.NoError(j.t, json.Unmarshal([]byte(line), &logged[len(logged)-1]))
	}
	return logged
}

func TestTheLogHasALineForEachChangeOrFailureAndIsSilentAtRest(t *testing.T) {
	t.Parallel()
	s := newStage(t)
	s.write("bystander", "plans", "[]", "")
	s.awaitSyncs("unchanged", 2)
	log := journal{s, len(s.Operator.Logs())}
	about := func(e entry) entry {
		e.Level, e.Namespace, e.Name = "info", "default", "catalogue"
		return e
	}
	announced := func(got entry, eventType, reason, part string) {
		t.Helper()
		require.Equal(t, about(entry{Msg: got.Msg, Type: eventType, Reason: reason}), got)
		require.Contains(t, got.Msg, part)
	}

	s.write("catalogue", "plans", threePlans, "")
	require.Equal(t, about(entry{Msg: "Wrote rows", Table: "public.plans", Inserted: 3}), log.one("unchanged"))

	s.write("catalogue", "plans", twoPlans, "")
	pruned := log.lines(2, "unchanged")
	announced(pruned[0], "Normal", "RowsPruned", "code=team")
	require.Equal(t, about(entry{Msg: "Wrote rows", Table: "public.plans", Updated: 1, Deleted: 1}), pruned[1])

	s.exec("LOCK plans; UPDATE plans SET price = 1")
	announced(log.one("unchanged"), "Warning", "DriftRepaired", "updated 2")

	s.write("catalogue", "tariffs", twoPlans, "")
	announced(log.one("failed"), "Warning", "TableNotFound", "tariffs")

	s.write("catalogue", "plans", twoPlans, "")
	announced(log.one("unchanged"), "Normal", "Recovered", "TableNotFound")

	s.kubectl("delete", "pgw/catalogue")
	require.Equal(t, about(entry{Msg: "Cleaned up", Deleted: 2}), log.one("unchanged"))

	require.NoError(t, s.Operator.Stop())
	for line := range strings.Lines(s.Operator.Logs()) {
		var logged entry
		require.NoError(t, json.Unmarshal([]byte(line), &logged), line)
		assert.Equal(t, "info", logged.Level, line)
		assert.NotContains(t, line, canary)
		assert.NotContains(t, line, s.Database.Password)
	}
}

func TestTheDefaultConnectionLogsEachNewCauseAndItsRecovery(t *testing.T) {
	t.Parallel()
	s := newStage(t)
	logged := func(parts ...string) {
		t.Helper()
		s.await(func(context.Context) error {
			for line := range strings.Lines(s.Operator.Logs()) {
				if !slices.ContainsFunc(parts, func(part string) bool { return !strings.Contains(line, part) }) {
					return nil
				}
			}
			return fmt.Errorf("no line has %q", parts)
		})
	}
	alterRole := func(change string) {
		t.Helper()
		require.NoError(t, s.Postgres.Admin.Exec(t.Context(), "ALTER ROLE "+s.Database.User+" "+change))
	}
	alterRole("CONNECTION LIMIT 0")
	require.NoError(t, errors.Join(s.Operator.Stop(), s.Operator.Start(t.Context())))
	logged("The default connection fails", "DatabaseUnavailable")
	alterRole("NOLOGIN CONNECTION LIMIT -1")
	logged("The default connection fails", "AuthenticationFailed")
	alterRole("LOGIN")
	logged("The default connection has recovered")
	assert.Equal(t, 2, strings.Count(s.Operator.Logs(), "The default connection fails"))
}
