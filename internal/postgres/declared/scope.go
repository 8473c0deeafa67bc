package declared

import (
	"slices"

	v1 "github.com/postgreswriter/postgres-writer-operator/api/v1"
	"github.com/postgreswriter/postgres-writer-operator/internal/fault"
	"github.com/postgreswriter/postgres-writer-operator/internal/postgres/catalog"
)

// bindWithin checks that every row gives the values by which undeclared rows are chosen.
func (b *binder) bindWithin() (err error) {
	if b.Within, err = b.distinct("spec.undeclared.within", b.declaration.Within); err != nil {
		return err
	}
	for _, c := range b.Within {
		if b.isHashed(c) || b.isMerged(c) {
			return fault.Permanent(v1.ReasonInvalidSpec, "spec.undeclared.within: column %s is in hashed or mergeJSON; choose another", c)
		}
		lacking := slices.IndexFunc(b.Rows, func(r *Row) bool { return !r.Has([]*catalog.Column{c}) })
		if lacking >= 0 {
			return fault.Permanent(v1.ReasonInvalidRows, "%s: spec.undeclared.within needs a value here that is not generated; "+
				"give one, or leave the column out of within", b.Rows[lacking].At(c))
		}
	}
	return nil
}
