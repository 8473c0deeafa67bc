package postgres

import (
	"database/sql"
	"errors"
	"fmt"
	"hash/maphash"
	"regexp"
	"slices"
	"strconv"

	v1 "github.com/postgreswriter/postgres-writer-operator/api/v1"
	"github.com/postgreswriter/postgres-writer-operator/internal/fault"
	"github.com/postgreswriter/postgres-writer-operator/internal/lists"
)

// checkDistinct refuses two rows with one key. It asks the server, for which 1 and 01 may be the same.
func checkDistinct(s Reader, rows []*row, key []*column) error {
	if len(rows) < 2 || plainlyDistinct(rows, key) {
		return nil
	}
	b := make(batch, len(rows))
	for n, r := range rows {
		b[n] = keyRecord(n, r, key)
	}
	var first, second int
	err := s.Scan(b.statement(fmt.Sprintf(
		"SELECT min(n), (array_agg(n ORDER BY n))[2] FROM d GROUP BY %s HAVING count(*) > 1 ORDER BY 2 LIMIT 1",
		commas(lists.Map(key, func(k *column) string { return k.comparable(k.declared()) })))), &first, &second)
	if errors.Is(err, sql.ErrNoRows) {
		return nil
	}
	if err != nil {
		return err
	}
	return repeatedKey(rows[first], rows[second], key)
}

// plainlyDistinct says that the keys differ as texts, and that their types have no second spelling for any of them.
func plainlyDistinct(rows []*row, key []*column) bool {
	// Two keys with one hash only cost a question to the server.
	hashes := make([]uint64, len(rows))
	var hash maphash.Hash
	for n, r := range rows {
		hash.Reset()
		for _, k := range key {
			value := find(r.cells, k)
			if !onlySpelling(value) {
				return false
			}
			_, _ = hash.WriteString(value.text)
			_ = hash.WriteByte(0)
		}
		hashes[n] = hash.Sum64()
	}
	slices.Sort(hashes)
	return len(slices.Compact(hashes)) == len(rows)
}

var printedUUID = regexp.MustCompile(`^[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}$`)

// onlySpelling says that the server prints the value just so, and takes no other such text for the same value.
func onlySpelling(c *cell) bool {
	switch base := c.column.base(); {
	case c.null:
		return false
	case base.Builtin == "text", base.Builtin == "varchar" && !base.shorterThan(len(c.text)):
		// A database's default collation is always deterministic.
		return c.column.Collation == ""
	case base.Builtin == "int2", base.Builtin == "int4", base.Builtin == "int8":
		var printed [20]byte
		n, err := strconv.ParseInt(c.text, 10, 64)
		return err == nil && string(strconv.AppendInt(printed[:0], n, 10)) == c.text
	case base.Builtin == "uuid":
		return printedUUID.MatchString(c.text)
	}
	return false
}

func repeatedKey(first, second *row, key []*column) error {
	if second.number < first.number {
		first, second = second, first
	}
	return fault.Permanent(v1.ReasonInvalidKey, "%s has the same key as %s; remove one, or add a column to spec.key", second.labelled(key), first)
}

// firstEquals gives, for each record, the first one that has the same key by the types' own equality.
func firstEquals(s Reader, b batch, key []*column) ([]int, error) {
	equal := make([]int, len(b))
	query := fmt.Sprintf("SELECT n, min(n) OVER (PARTITION BY %s) FROM d",
		commas(lists.Map(key, func(k *column) string { return k.comparable(k.declared()) })))
	err := s.Savepoint(func() error {
		return s.Each(b.statement(query), func(result *sql.Rows) error {
			var n, earliest int
			if err := result.Scan(&n, &earliest); err != nil {
				return err
			}
			equal[n] = earliest
			return nil
		})
	})
	if aboutData(err) {
		return nil, blameValue(s, b, err)
	}
	return equal, err
}
