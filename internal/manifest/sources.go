package manifest

import (
	"bytes"
	"strings"

	v1 "github.com/postgreswriter/postgres-writer-operator/api/v1"
	"github.com/postgreswriter/postgres-writer-operator/internal/fault"
	"github.com/postgreswriter/postgres-writer-operator/internal/postgres/declared"
)

// Sources holds what one writer reads from Secrets and ConfigMaps: only the keys that it names, each once.
type Sources struct {
	spec *v1.PostgresWriterSpec
	// uses counts the columns that read each key. They all share one copy of it, in texts.
	uses  map[keyRef]int
	texts map[keyRef]string
	// document is the row file, once hasDocument is set.
	document    []byte
	hasDocument bool
	// size is the bytes that are held. rowSize counts a value once for each column that reads it.
	size, rowSize int
}

// NewSources returns the empty Sources of a spec.
func NewSources(spec *v1.PostgresWriterSpec) *Sources {
	s := &Sources{spec: spec, uses: map[keyRef]int{}, texts: map[keyRef]string{}}
	for _, key := range columnKeys(spec) {
		s.uses[key]++
	}
	return s
}

// Add takes what the writer needs from the content of one source. It fails as soon as the row is known to be too large.
func (s *Sources) Add(object ObjectRef, data map[string][]byte) error {
	document := rowsKey(s.spec)
	for name, value := range data {
		key := keyRef{object, name}
		if key == document {
			s.document, s.hasDocument = value, true
			s.size += len(value)
		}
		if s.uses[key] > 0 {
			s.texts[key] = string(value)
			s.size += len(value)
			s.rowSize += s.uses[key] * len(value)
		}
	}
	// With spec.rows, only the engine can tell how many rows take the columns.
	if s.spec.Rows == nil && s.rowSize > declared.MaxDeclaredBytes {
		tooLarge := declared.TooLarge()
		tooLarge.Permanent = false // A source may shrink.
		return tooLarge
	}
	return nil
}

// Size is the number of bytes that are held.
func (s *Sources) Size() int64 { return int64(s.size) }

// ParseFootprint estimates the bytes of memory that Request takes to parse the rows, whether they are inline or in a source.
func (s *Sources) ParseFootprint() int64 {
	if s.spec.Rows == nil {
		return 0
	}
	total := parseFootprint(s.document, bytes.Count)
	for _, inline := range []string{s.spec.Rows.YAML, s.spec.Rows.CSV, s.spec.Rows.Overrides} {
		total += parseFootprint(inline, strings.Count)
	}
	return total
}

// parseFootprint counts delimiters, because most of the memory goes to the nodes of the syntax tree.
func parseFootprint[T string | []byte](document T, count func(in, part T) int) int64 {
	const perByte, perDelimiter = 4, 350
	total := int64(len(document)) * perByte
	for _, delimiter := range "\n\r,;|\t:[{" {
		total += int64(count(document, T(string(delimiter)))) * perDelimiter
	}
	return total
}

func missingKey(key keyRef) error {
	return fault.New(v1.ReasonSourceNotFound, "%s has no key %s; add it, or correct the reference", key.object, key.key)
}
