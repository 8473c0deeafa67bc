package plan

import (
	"context"
	"slices"

	v1 "github.com/postgreswriter/postgres-writer-operator/api/v1"
	"github.com/postgreswriter/postgres-writer-operator/internal/cli/database"
	"github.com/postgreswriter/postgres-writer-operator/internal/fault"
)

// parentsFirst puts each job after those that write a table that it looks up. It keeps the order of the rest, and of a circle.
func parentsFirst(jobs []*Job) (ordered []*Job) {
	type table struct {
		in  *database.Target
		oid uint32
	}
	unvisited := map[table][]*Job{}
	for _, job := range jobs {
		written := table{job.Target, job.tables.Written}
		unvisited[written] = append(unvisited[written], job)
	}
	entered := map[*Job]bool{}
	var visit func(*Job)
	visit = func(job *Job) {
		if entered[job] {
			return
		}
		entered[job] = true
		for _, oid := range job.tables.LookedUp {
			parents := unvisited[table{job.Target, oid}]
			delete(unvisited, table{job.Target, oid})
			for _, parent := range parents {
				visit(parent)
			}
		}
		ordered = append(ordered, job)
	}
	for _, job := range jobs {
		visit(job)
	}
	return ordered
}

// Failure is a job's last error.
type Failure struct {
	Job *Job
	Err error
}

// mayPass are the reasons that another writer's work can end.
var mayPass = []v1.Reason{
	v1.ReasonLookupFailed, v1.ReasonRowReferenced, v1.ReasonRowConflict, v1.ReasonRowMissing, v1.ReasonConstraintViolation,
}

// InRounds does each job, and repeats those that may have failed only because another had to go first, as the operator would.
// It stops after a round in which no job succeeded or failed in a new way. A sync whose prune waits fails, but has written the rest.
func InRounds(ctx context.Context, jobs []*Job, do func(*Job) error) (failures []Failure) {
	last := map[*Job]error{}
	todo := jobs
	// Something must settle in one of any two rounds, unless a message changes by itself.
	for round, moved := 0, true; moved && round <= 2*len(jobs); round++ {
		var again []*Job
		moved = false
		for _, job := range todo {
			if ctx.Err() != nil {
				break
			}
			err := do(job)
			moved = moved || err == nil || last[job] == nil || last[job].Error() != err.Error()
			if known := fault.As(err); known != nil && slices.Contains(mayPass, known.Reason) && len(jobs) > 1 {
				again = append(again, job)
			}
			last[job] = err
		}
		todo = again
	}
	for _, job := range jobs {
		if last[job] != nil {
			failures = append(failures, Failure{job, last[job]})
		}
	}
	return failures
}
