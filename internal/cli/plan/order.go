package plan

import (
	"context"

	"github.com/postgreswriter/postgres-writer-operator/internal/cli/database"
	"github.com/postgreswriter/postgres-writer-operator/internal/cli/toposort"
	"github.com/postgreswriter/postgres-writer-operator/internal/postgres"
)

// parentsFirst puts each job after the jobs that write the tables it looks up. A job with spec.undeclared also follows its table's
// other writers, because the rows that they take are not undeclared. Other jobs keep their order.
func parentsFirst(jobs []*Job) []*Job {
	// A group is the jobs of one table that have spec.undeclared, or those that do not.
	type group struct {
		database   *database.Target
		table      uint32
		undeclared bool
	}
	groupOf := func(job *Job) group {
		return group{job.Target, job.tables.Written, job.Request.Undeclared != postgres.IgnoreUndeclared}
	}
	unvisited := map[group][]*Job{}
	for _, job := range jobs {
		unvisited[groupOf(job)] = append(unvisited[groupOf(job)], job)
	}
	return toposort.ParentsFirst(jobs, func(job *Job) (parents []*Job) {
		follow := func(table uint32, undeclared bool) {
			g := group{job.Target, table, undeclared}
			parents = append(parents, unvisited[g]...)
			// Visiting a group once is enough, and keeps the sort linear.
			delete(unvisited, g)
		}
		own := groupOf(job)
		if own.undeclared {
			follow(own.table, false)
		}
		for _, table := range job.tables.LookedUp {
			follow(table, false)
			if table != own.table || own.undeclared {
				follow(table, true)
			}
		}
		return parents
	}, nil)
}

// findTables records the tables that a job writes and looks up, for parentsFirst.
func (p *planner) findTables(ctx context.Context, job *Job) (err error) {
	if job.Report.OnlyInBase {
		return nil
	}
	job.tables, err = postgres.TablesOf(ctx, job.Target, *job.Request)
	if err != nil {
		return p.withReadOnlyRemedy(err)
	}
	return nil
}
