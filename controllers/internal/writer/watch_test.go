package writer

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/postgreswriter/postgres-writer-operator/internal/postgres"
)

func TestOnlyQuickRepairsOfATableWithTriggersCountAsALoop(t *testing.T) {
	repair, triggers := postgres.Counts{Updated: 1}, &postgres.Outcome{HasTriggers: true}
	after := func(repairs int, gap time.Duration, outcome *postgres.Outcome) *repairStreak {
		var s repairStreak
		for n := range repairs {
			at := time.Now().Add(time.Duration(n) * gap)
			s.record(outcome, postgres.Counts{}, at)
			s.record(outcome, repair, at)
		}
		return &s
	}
	assert.False(t, after(maxRepairs-1, time.Second, triggers).isLoop())
	assert.False(t, after(maxRepairs, time.Minute, triggers).isLoop())
	assert.False(t, after(maxRepairs, time.Second, &postgres.Outcome{}).isLoop())

	s := after(maxRepairs, time.Second, triggers)
	assert.True(t, s.isLoop())
	s.record(triggers, repair, time.Now().Add(time.Hour))
	assert.True(t, s.isLoop(), "a periodic sync that still finds drift")
	s.record(triggers, postgres.Counts{}, time.Now().Add(2*time.Hour))
	assert.False(t, s.isLoop(), "one that finds none")
}
