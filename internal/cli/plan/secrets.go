package plan

import (
	"database/sql"
	"slices"
	"strings"

	v1 "github.com/postgreswriter/postgres-writer-operator/api/v1"
	"github.com/postgreswriter/postgres-writer-operator/internal/cli/secretname"
	"github.com/postgreswriter/postgres-writer-operator/internal/postgres"
)

// The engine hides the columns that come from a Secret in the new spec. This file also hides passwords, and stored values that
// came from a Secret in an earlier spec.

// secretColumns are the columns that came from a Secret in a writer's earlier specs.
type secretColumns struct {
	names []string
	// all is true if the rows themselves came from a Secret.
	all bool
	// known is false if neither --base nor the cluster supplied the earlier spec. The column's name is then the only clue.
	known bool
}

func (s *secretColumns) add(spec *v1.PostgresWriterSpec) {
	s.all = s.all || spec.Rows != nil && spec.Rows.SecretKeyRef != nil
	for _, column := range spec.Columns {
		if column.ValueFrom != nil && column.ValueFrom.SecretKeyRef != nil {
			s.names = append(s.names, column.Name)
		}
	}
	for _, hashed := range spec.Hashed {
		s.names = append(s.names, hashed.Column)
	}
}

func (s *secretColumns) addLive(w *v1.PostgresWriter) {
	s.known = true
	s.add(&w.Spec)
	if w.Status.Columns != nil {
		s.names = append(s.names, w.Status.Columns.Concealed...)
	}
}

func (s *secretColumns) has(column string) bool {
	return s.all || !s.known && secretname.Likely(column) ||
		slices.ContainsFunc(s.names, func(name string) bool { return strings.EqualFold(strings.Trim(name, `"`), column) })
}

func (p *planner) rememberBaseSecrets(job *Job) {
	if p.Base == nil {
		return
	}
	for _, before := range p.Base.Writers {
		if before.Key() == job.Writer.Key() {
			job.formerSecrets.known = len(p.Base.Problems)+len(before.Problems) == 0
		}
		if before.Key() == job.Writer.Key() || before.Object.Spec.Table == job.Report.Table {
			job.formerSecrets.add(&before.Object.Spec)
		}
	}
}

func (j *Job) hideSecrets() {
	// Matching names is too slow to repeat for every row, so the results are cached.
	passwords, former := map[string]bool{}, map[string]bool{}
	for _, change := range j.Report.Changes {
		for i, name := range change.Columns {
			_, cached := passwords[name]
			if !cached {
				passwords[name], former[name] = secretname.Password(name), j.formerSecrets.has(name)
			}
			value := &change.Values[i]
			switch {
			case passwords[name]:
				*value = postgres.ValueChange{Secret: true, Unchecked: value.Unchecked}
			case former[name]:
				value.Old, value.OldSecret = sql.NullString{}, true
			}
		}
	}
}
