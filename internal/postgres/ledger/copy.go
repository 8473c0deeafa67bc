package ledger

import (
	"cmp"
	"context"

	"github.com/postgreswriter/postgres-writer-operator/internal/postgres/session"
)

// CopyOf says that the database is a copy of one that other writers wrote, the originals. Its zero value says that it is none.
type CopyOf struct {
	// Cluster and Namespace are the originals'. One may be empty, and is then that of the owner in question.
	Cluster, Namespace string
	// Verify, if set, must fail if the original writes to the marked database itself. It is called in the transaction that
	// is about to rely on that, so no answer can outlive a refresh or a change of the connection.
	// Originals in another cluster are out of reach, so it is not called for them.
	Verify func(ctx context.Context, original Owner, here session.Mark) error
}

// IsSet says that the database is a copy.
func (c CopyOf) IsSet() bool { return c.Cluster != "" || c.Namespace != "" }

// Namesake is the original of an owner's name. It has no UID, since it stands for all incarnations.
func (c CopyOf) Namesake(of Owner) Owner {
	return Owner{Cluster: cmp.Or(c.Cluster, of.Cluster), Namespace: cmp.Or(c.Namespace, of.Namespace), Name: of.Name}
}

// NamesOwn says that the originals would be the owner and its neighbours themselves.
func (c CopyOf) NamesOwn(of Owner) bool { return c.IsSet() && c.Namesake(of).livesWith(of) }

// IsOriginal says that other is one of the owner's originals, whatever its name.
func (c CopyOf) IsOriginal(other, of Owner) bool {
	return c.Namesake(of).livesWith(other) && !of.livesWith(other)
}

func (o Owner) livesWith(other Owner) bool {
	return o.Cluster == other.Cluster && o.Namespace == other.Namespace
}

// copyState is what a transaction knows of the database as a copy.
type copyState struct {
	CopyOf
	mark     session.Mark
	verified map[Owner]bool
}

// TreatAsCopy makes the namesake of each of the cluster's owners one of its predecessors.
func (l *Ledger) TreatAsCopy(of CopyOf, cluster string) {
	l.copy = copyState{CopyOf: of}
	if cmp.Or(of.Cluster, cluster) != cluster {
		l.copy.Verify = nil
	}
}

// VerifyCopy must pass before a claim of the original's is taken, or counts as abandoned.
func (l *Ledger) VerifyCopy(ctx context.Context, original Owner) (err error) {
	c := &l.copy
	original.UID = ""
	if c.Verify == nil || c.verified[original] {
		return nil
	}
	if c.verified == nil {
		if c.mark, err = session.SetMark(l.db); err != nil {
			return err
		}
		c.verified = map[Owner]bool{}
	}
	if err := c.Verify(ctx, original, c.mark); err != nil {
		return session.CallerError{Err: err}
	}
	c.verified[original] = true
	return nil
}

// IsNamesakes says that a claim, which may be nil, came with the copy and is held by the owner's namesake.
func (held *OwnerClaims) IsNamesakes(c *Claim) bool {
	for _, h := range held.holders {
		if c != nil && h.ID == c.HolderID {
			return held.namesake(h)
		}
	}
	return false
}

func (held *OwnerClaims) namesake(h *holder) bool { return !held.owner.livesWith(h.owner()) }
