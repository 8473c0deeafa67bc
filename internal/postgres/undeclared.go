package postgres

import (
	"fmt"
	"slices"
	"strings"

	v1 "github.com/postgreswriter/postgres-writer-operator/api/v1"
	"github.com/postgreswriter/postgres-writer-operator/internal/fault"
	"github.com/postgreswriter/postgres-writer-operator/internal/lists"
	"github.com/postgreswriter/postgres-writer-operator/internal/postgres/declared"
	"github.com/postgreswriter/postgres-writer-operator/internal/postgres/ledger"
	"github.com/postgreswriter/postgres-writer-operator/internal/postgres/prune"
	"github.com/postgreswriter/postgres-writer-operator/internal/postgres/recordset"
	"github.com/postgreswriter/postgres-writer-operator/internal/postgres/session"
	"github.com/postgreswriter/postgres-writer-operator/internal/postgres/write"
)

// Undeclared says what happens to rows of the table that no owner holds.
type Undeclared uint8

// The policies for undeclared rows.
const (
	IgnoreUndeclared Undeclared = iota
	ReportUndeclared
	PruneUndeclared
)

// maxUndeclared is the most undeclared rows that a sync prunes or keeps retired. It is as many as a writer may declare.
const maxUndeclared = 100_000

// undeclaredRows are never claimed, so nothing that happens to the owner later can touch them.
type undeclaredRows struct {
	// count includes those that are retired already.
	count int
	// rows are those to prune or, if they are only reported, the first.
	rows  *prune.Set
	prune bool
}

// findUndeclared includes the rows that the plan lets go of, since the next sync would find them.
func (p *planner) findUndeclared(plan *Plan, all []*declared.Row) (found *undeclaredRows, err error) {
	found = &undeclaredRows{prune: p.request.Undeclared == PruneUndeclared}
	// With within in its address, a row that the application has just moved out of scope is not hit.
	by := recordset.Addressing{Identity: p.index.By.Identity, Key: recordset.ColumnSet(slices.Clone(p.Key)).With(p.Within...)}
	search := ledger.UnclaimedSearch{Index: p.index, Scopes: recordset.ScopesOf(all, p.Within), By: by, Limit: maxKeysNamed}
	if found.prune {
		search.Limit = maxUndeclared
	}
	for _, st := range lists.Filter(plan.steps, func(st *step) bool { return st.stored != nil && st.claim == nil }) {
		search.Adopted = append(search.Adopted, st.stored)
	}
	for _, r := range lists.Filter(plan.removals, func(r *removal) bool { return !r.forbidden }) {
		search.Ending = slices.AppendSeq(search.Ending, r.unpruned())
	}
	p.addEarlierClaims(&search)
	located, count, err := p.ledger.FindUnclaimed(search)
	if err != nil {
		return nil, err
	}
	found.count, found.rows = count, &prune.Set{Located: *located, Key: p.Key, SecretKey: p.secretKeys()}
	if !found.prune || count == 0 {
		return found, nil
	}
	if count > maxUndeclared {
		return nil, fault.New(v1.ReasonPruneHeld, "%s has more than %d undeclared rows, which is too many to prune; "+
			"narrow spec.undeclared.within, use policy Report, or delete them by hand", p.Table, maxUndeclared)
	}
	if err := p.checkStillUndeclared(found.rows, all); err != nil {
		return nil, err
	}
	if p.request.Deletion == Retire {
		return found, p.remover().retire(found.rows)
	}
	found.rows.Cascade, err = p.mayCascadeFromUndeclared()
	return found, err
}

// secretKeys says that keys in this table may be values from a Secret, also if no row is declared now.
func (s *snapshot) secretKeys() bool {
	d := s.request.Declaration
	return s.claims.SecretKeys() || d.Document != nil && d.Document.Secret ||
		slices.ContainsFunc(d.Columns, func(c declared.Column) bool { return c.Secret && slices.Contains(s.Key, s.Table.Column(c.Name)) })
}

// checkStillUndeclared starts over if the application has stored a declared row since the rows were matched.
func (p *planner) checkStillUndeclared(set *prune.Set, all []*declared.Row) error {
	doomed := make(map[string]bool, len(set.Records))
	for _, r := range set.Records {
		doomed[r.Address.RowKey] = true
	}
	keyed := lists.Filter(all, func(r *declared.Row) bool { return r.Has(p.Key) })
	return p.matcher(p.Key, false).Each(p.db, keyed, func(_ int, stored *recordset.Stored) error {
		if doomed[p.index.Address(stored).RowKey] {
			return session.ErrRaced
		}
		return nil
	})
}

// mayCascadeFromUndeclared is false if a cascade could reach a table in which another owner holds rows.
func (p *planner) mayCascadeFromUndeclared() (bool, error) {
	if !p.request.Deletion.cascades() {
		return false, nil
	}
	reached, err := prune.Reach(p.db, p.Table)
	if err != nil {
		return false, err
	}
	others, err := p.ledger.OthersIn(p.claims, reached...)
	return len(others) == 0, err
}

func (u *undeclaredRows) notices() []fault.Notice {
	if u == nil || u.prune || u.count == 0 {
		return nil
	}
	keys := lists.Map(u.rows.Records, func(r recordset.Record) string { return u.rows.ShowKey(r.Address) })
	return []fault.Notice{{Reason: v1.ReasonUndeclaredRows, Message: fmt.Sprintf(
		"%s has %s that no writer holds: %s; declare them, delete them, or set spec.undeclared.policy to Prune",
		u.rows.Table, fault.Plural(u.count, "row"), listKeys(keys, u.count))}}
}

// withoutCascadeAdvice explains why a foreign key was stopped although the policy is Cascade.
func withoutCascadeAdvice(err error, cascade bool) error {
	failure := fault.As(err)
	if !cascade || failure == nil || !strings.HasSuffix(failure.Message, write.CascadeAdvice) {
		return err
	}
	explained := *failure
	explained.Message = strings.TrimSuffix(failure.Message, write.CascadeAdvice) +
		". The delete of an undeclared row does not cascade where that could reach another writer's rows"
	return &explained
}
