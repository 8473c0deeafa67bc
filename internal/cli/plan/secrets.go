package plan

import (
	"database/sql"
	"regexp"
	"slices"
	"strings"

	v1 "github.com/postgreswriter/postgres-writer-operator/api/v1"
	"github.com/postgreswriter/postgres-writer-operator/internal/postgres"
)

// The engine hides the columns that come from a Secret now. This file hides what came from one before, and passwords.

// secretColumns are those of a writer's former specs. all says that its rows came from a Secret.
type secretColumns struct {
	names []string
	all   bool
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
	s.add(&w.Spec)
	if w.Status.Columns != nil {
		s.names = append(s.names, w.Status.Columns.Concealed...)
	}
}

func (s *secretColumns) has(column string) bool {
	return s.all || slices.ContainsFunc(s.names, func(name string) bool { return strings.EqualFold(strings.Trim(name, `"`), column) })
}

func (p *planner) rememberBaseSecrets(job *Job) {
	if p.Base == nil {
		return
	}
	for _, before := range p.Base.Writers {
		if before.Key() == job.Writer.Key() || before.Object.Spec.Table == job.Report.Table {
			job.formerSecrets.add(&before.Object.Spec)
		}
	}
}

var passwordColumn = regexp.MustCompile(`(?i)passw(or)?d(_?(hash|digest))?$`)

func (j *Job) hideSecrets() {
	passwords, former := map[string]bool{}, map[string]bool{}
	for _, change := range j.Report.Changes {
		for i, name := range change.Columns {
			if _, known := passwords[name]; !known {
				passwords[name], former[name] = passwordColumn.MatchString(name), j.formerSecrets.has(name)
			}
			switch value := &change.Values[i]; {
			case passwords[name]:
				*value = postgres.ValueChange{Secret: true, Unchecked: value.Unchecked}
			case former[name]:
				value.Old, value.OldSecret = sql.NullString{}, true
			}
		}
	}
}
