package postgres

import (
	"cmp"
	"context"
	"maps"
	"slices"
)

// Abandoned lists the rows of the cluster's owners that living does not know, by owner and table. It writes nothing.
func (l *Lease) Abandoned(ctx context.Context, cluster string, living func(Owner) bool) ([]Abandoned, error) {
	var found []Abandoned
	err := l.run(ctx, "", sessionOptions{readOnly: true}, func(s *session) error {
		book, err := openLedger(s)
		if err != nil || !book.exists() {
			return err
		}
		var holders []*holder
		if err := book.orm().Table(holdersTable).Where("cluster = ?", cluster).Find(&holders).Error; err != nil {
			return book.explain(err)
		}
		found, err = book.countAbandoned(filtered(holders, func(o *holder) bool { return o.UID == "" || !living(o.owner()) }))
		return err
	})
	return found, err
}

func (l *ledger) countAbandoned(holders []*holder) ([]Abandoned, error) {
	if len(holders) == 0 {
		return nil, nil
	}
	sites, err := l.sitesAround(holders, nil, nil)
	if err != nil {
		return nil, err
	}
	claims, err := l.claimsOf(holders)
	if err != nil {
		return nil, err
	}
	owners := map[int64]Owner{}
	for _, o := range holders {
		owners[o.ID] = Owner{Cluster: o.Cluster, Namespace: o.Namespace, Name: o.Name}
	}
	counts, tables := map[Abandoned]int{}, catalog{}
	for _, where := range filtered(sites, func(s *site) bool { return s.current != nil }) {
		here := filtered(claims, func(c *claim) bool { return c.TargetID == where.Recorded.ID })
		for _, c := range l.stillStored(tables, where, here) {
			counts[Abandoned{Owner: owners[c.HolderID], Table: where.Table.String()}]++
		}
	}
	found := slices.SortedFunc(maps.Keys(counts), func(a, b Abandoned) int {
		return cmp.Or(cmp.Compare(a.Owner.Namespace, b.Owner.Namespace), cmp.Compare(a.Owner.Name, b.Owner.Name), cmp.Compare(a.Table, b.Table))
	})
	for i := range found {
		found[i].Rows = counts[found[i]]
	}
	return found, nil
}

// stillStored drops the claims whose rows someone has since deleted. If the table cannot be read, all count.
func (l *ledger) stillStored(tables catalog, where *site, claims []*claim) []*claim {
	if len(claims) == 0 {
		return nil
	}
	var present *locatedRows
	err := l.attempt(func() (err error) {
		present, err = locate(l.session, tables, where, claims)
		return err
	})
	if err != nil {
		return claims
	}
	return present.found()
}
