package declared

import (
	"cmp"
	"encoding/hex"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	v1 "github.com/postgreswriter/postgres-writer-operator/api/v1"
	"github.com/postgreswriter/postgres-writer-operator/internal/fault"
	"github.com/postgreswriter/postgres-writer-operator/internal/lists"
	"github.com/postgreswriter/postgres-writer-operator/internal/postgres/catalog"
	"github.com/postgreswriter/postgres-writer-operator/internal/postgres/hashing"
	"github.com/postgreswriter/postgres-writer-operator/internal/rows"
)

// No cell of a Binding has a plain text. A hashed value's cell has the generator Hash, so that it is neither sent nor
// compared, and a text that only stands for the value. The planner puts a real hash in its place where one is to be written.

const (
	// MaxHashedValues bounds the hashing that one writer can ask for.
	MaxHashedValues = 1000
	// MaxPlainBytes bounds a value that is to be hashed.
	MaxPlainBytes = 4 << 10
)

// Hashes are the hashed columns of a binding, and their values.
type Hashes struct {
	Columns []*catalog.Column
	schemes []hashing.Scheme
	// values are found by the texts of their cells.
	values map[string]hashing.Value
}

// Of is the value that a cell with the generator Hash stands for.
func (h *Hashes) Of(c *Cell) hashing.Value { return h.values[c.Text] }

// IDs are those of all values.
func (h *Hashes) IDs() map[hashing.ID]bool {
	ids := make(map[hashing.ID]bool, len(h.values))
	for _, v := range h.values {
		ids[v.ID] = true
	}
	return ids
}

func (h *Hashes) scheme(c *catalog.Column) hashing.Scheme {
	return h.schemes[slices.Index(h.Columns, c)]
}

// WithHash is a hashed value's cell as it is written.
func (c Cell) WithHash(hash string) Cell {
	c.Generator, c.Text = NotGenerated, hash
	return c
}

// HidesFieldNames says that no message may quote a name from the document. Besides a Secret's, that is one with plain texts,
// which a missing header or a stray comma turns into names.
func (d Declaration) HidesFieldNames() bool {
	return d.Document != nil && d.Document.Secret || len(d.Hashed) > 0
}

func (b *binder) isHashed(c *catalog.Column) bool { return slices.Contains(b.Hashes.Columns, c) }

func (b *binder) bindHashedColumns() (err error) {
	d := b.declaration
	if b.Hashes.Columns, err = b.distinct("spec.hashed", lists.Map(d.Hashed, func(h Hashed) string { return h.Column })); err != nil {
		return err
	}
	for i, c := range b.Hashes.Columns {
		algorithm := d.Hashed[i].Algorithm
		scheme := hashing.Scheme{Algorithm: algorithm, Cost: cmp.Or(d.Hashed[i].Cost, algorithm.Costs().Default)}
		if err := cmp.Or(b.checkTreated("spec.hashed", c), b.checkHashedColumn(c, scheme)); err != nil {
			return err
		}
		b.Hashes.schemes = append(b.Hashes.schemes, scheme)
	}
	return nil
}

// checkTreated refuses the uses of a column that need its stored value to be the declared one.
func (b *binder) checkTreated(field string, c *catalog.Column) error {
	switch {
	case slices.Contains(b.Key, c):
		return fault.Permanent(v1.ReasonInvalidSpec,
			"column %s is in %s, so it cannot be part of the key; set spec.key to other columns", c, field)
	case slices.Contains(b.Table.IdentityColumns(), c):
		return fault.New(v1.ReasonInvalidKey,
			"column %s is in %s, but identifies the rows of %s; give the table a primary key of other columns", c, field, b.Table)
	case b.lookedUp(c):
		return fault.Permanent(v1.ReasonInvalidSpec, "column %s is in both %s and spec.lookups; choose one", c, field)
	}
	return nil
}

func (b *binder) checkHashedColumn(c *catalog.Column, scheme hashing.Scheme) error {
	base, output := c.Base(), b.declaration.Output
	if err := scheme.Algorithm.CheckCost(scheme.Cost); err != nil {
		return fault.Permanent(v1.ReasonInvalidSpec, "spec.hashed, column %s: %v", c, err)
	}
	switch {
	case output != nil && output.Public && slices.Contains(b.Output, c):
		return fault.Permanent(v1.ReasonInvalidSpec,
			"column %s is in spec.hashed and cannot go to a ConfigMap; use output.secretName, or leave it out of output.columns", c)
	case base.Category != catalog.StringCategory || base.Builtin == "name" || base.Builtin == "char":
		return fault.New(v1.ReasonInvalidValue,
			"column %s is in spec.hashed, but a hash is text and not a %s; name a column of type text or varchar", c, c.Type)
	case base.ShorterThan(scheme.Length()):
		return fault.New(v1.ReasonInvalidValue, "column %s: a %s hash has %d characters, which is too long for %s; widen the column",
			c, scheme.Algorithm, scheme.Length(), c.Type)
	}
	return nil
}

// bindPlain checks a value of a hashed column. The cell keeps the plain text until hidePlainTexts.
func (b *binder) bindPlain(r *Row, c Cell) (Cell, error) {
	// A NULL is a Secret's too, since a plan or the history would otherwise show the hash that it replaces.
	c.Secret = true
	switch {
	case c.Generator != NotGenerated:
		return c, fault.Permanent(v1.ReasonInvalidSpec, "%s: it is both generated and in spec.hashed; choose one", r.At(c.Column))
	case c.Null:
		return c, nil
	}
	problem := plainProblem(c, b.Hashes.scheme(c.Column).Algorithm)
	if problem == "" {
		_, problem = standardText(c, b.rules[c.Column])
	}
	if problem != "" {
		return c, fault.Permanent(v1.ReasonInvalidValue, "%s: the value to be hashed %s", r.At(c.Column), problem)
	}
	c.Generator = Hash
	return c, nil
}

// plainProblem finds what would let the wrong people in, or nobody, with no trace of it in the stored hash.
func plainProblem(c Cell, algorithm v1.HashAlgorithm) string {
	switch {
	case c.notation.style.Has(rows.Collection):
		return "is a mapping or a list; quote it if it is text. Only spec.columns, or a row file in a Secret, takes a value from a Secret"
	case c.Text == "":
		return "is empty, which anybody could guess; give a value, or NULL for none"
	case strings.HasSuffix(c.Text, "\n") || strings.HasSuffix(c.Text, "\r"):
		return "ends in a line break, which nobody would type; remove it, as with echo -n or kubectl create secret --from-literal"
	case !utf8.ValidString(c.Text) || strings.ContainsRune(c.Text, 0):
		return "is not UTF-8 text or has a NUL character; give it as text, such as hex or base64"
	case algorithm == v1.HashBcrypt && len(c.Text) > hashing.MaxBcryptBytes:
		return fmt.Sprintf("is longer than the %d bytes that Bcrypt reads; shorten it, or choose another algorithm", hashing.MaxBcryptBytes)
	case len(c.Text) > MaxPlainBytes:
		return fmt.Sprintf("is longer than %d KiB; shorten it", MaxPlainBytes>>10)
	}
	return ""
}

// hidePlainTexts moves the plain texts from the rows' cells to the binding's Hashes.
func (b *binder) hidePlainTexts() error {
	if len(b.Hashes.Columns) == 0 {
		return nil
	}
	b.Hashes.values = make(map[string]hashing.Value, min(len(b.Rows), MaxHashedValues))
	var values hashing.Values
	var place []byte
	count, noticed := 0, false
	for _, r := range b.Rows {
		for i := range r.Declared {
			c := &r.Declared[i]
			if c.Generator != Hash {
				continue
			}
			if count++; count > MaxHashedValues {
				return fault.Permanent(v1.ReasonInvalidRows,
					"the rows have more than %d values for spec.hashed; split them over several writers", MaxHashedValues)
			}
			if !noticed && hashing.LooksHashed(c.Text) {
				noticed, b.Notices = true, append(b.Notices, fault.Notice{Reason: v1.ReasonAmbiguousValue, Message: r.At(c.Column) +
					": the value looks like a hash, and is hashed once more; declare the plain text, or take the column out of spec.hashed"})
			}
			place = b.appendPlace(place[:0], r, c.Column)
			value := values.New(b.Hashes.scheme(c.Column), place, c.Text)
			// With the cost in it, the text changes with all that could mend a failed write.
			c.Text = hex.EncodeToString(value.ID[:]) + "/" + strconv.Itoa(value.Scheme.Cost)
			b.Hashes.values[c.Text] = value
		}
	}
	return nil
}

// appendPlace names a cell by its column and its row's key, which stay the same when rows are added or moved.
func (b *binder) appendPlace(place []byte, r *Row, c *catalog.Column) []byte {
	place = append(place, c.Name...)
	for _, k := range b.Key {
		place = append(append(place, 0), FindCell(r.Declared, k).Text...)
	}
	return place
}
