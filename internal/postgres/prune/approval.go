package prune

import (
	"crypto/sha256"
	"fmt"
	"slices"

	"github.com/postgreswriter/postgres-writer-operator/internal/lists"
	"github.com/postgreswriter/postgres-writer-operator/internal/postgres/catalog"
	"github.com/postgreswriter/postgres-writer-operator/internal/postgres/recordset"
	"github.com/postgreswriter/postgres-writer-operator/internal/postgres/session"
)

// Limit is the most rows that a sync may prune without an approval.
type Limit struct {
	N int
	// Percent makes N a share of the rows held.
	Percent bool
}

// Of is the number of rows that may go, of so many.
func (l Limit) Of(held int) int {
	if l.Percent {
		return held * l.N / 100
	}
	return l.N
}

func (l Limit) String() string {
	if l.Percent {
		return fmt.Sprintf("%d%%", l.N)
	}
	return fmt.Sprint(l.N)
}

// Count is the number of rows in the sets.
func Count(sets []*Set) (n int) {
	for _, s := range sets {
		n += len(s.Records)
	}
	return n
}

// Environment is what a token has to know of the database and the writer.
type Environment struct {
	// ID tells them from all others.
	ID string
	// Implied says that every row of the writer has this value, such as its namespace, which may be another elsewhere.
	Implied func(c *catalog.Column, value string) bool
}

// Token stands for exactly these rows, and for what happens to them. It goes by the keys as they are declared, so it is the
// same in a database with other ids. Keys from a Secret could be guessed from it, so those rows go by where they are stored.
func Token(db session.Reader, sets []*Set, env Environment) (string, error) {
	var digests [][sha256.Size]byte
	for _, s := range sets {
		add := func(row string) {
			digests = append(digests, sha256.Sum256(fmt.Appendf(nil, "%q %t %t %s", s.Table.Name, s.Retiring(), s.Cascade, row)))
		}
		if s.SecretKey {
			err := s.Read(db, s.whereabouts(), func(_ int, stored *recordset.Stored) { add(fmt.Sprint(env.ID, stored.Partition, stored.Values)) })
			if err != nil {
				return "", err
			}
			continue
		}
		for _, r := range s.Records {
			add(s.portableKey(r.Address, env))
		}
	}
	slices.SortFunc(digests, func(a, b [sha256.Size]byte) int { return slices.Compare(a[:], b[:]) })
	hash := sha256.New()
	for _, digest := range digests {
		hash.Write(digest[:])
	}
	return fmt.Sprintf("%d-%x", len(digests), hash.Sum(nil)[:8]), nil
}

// portableKey does not depend on the order of the table's columns.
func (s *Set) portableKey(at recordset.Address, env Environment) string {
	var parts []string
	for i, value := range s.keyAt(at, true) {
		if !value.Valid || !env.Implied(s.Key[i], value.String) {
			parts = append(parts, fmt.Sprintf("%q %t %q", s.Key[i].Name, value.Valid, value.String))
		}
	}
	slices.Sort(parts)
	return fmt.Sprint(parts)
}

// whereabouts is SQL for a row's generated id or, failing that, for its present version.
func (s *Set) whereabouts() []string {
	declared := lists.Filter(s.By.Identity, func(c *catalog.Column) bool { return !c.HasDefault || slices.Contains(s.Key, c) })
	if len(declared) == 0 {
		return recordset.ColumnSet(s.By.Identity).Reads()
	}
	return []string{"t.ctid::text", "t.xmin::text"}
}
