package history

import (
	"slices"
	"strconv"

	"github.com/postgreswriter/postgres-writer-operator/internal/lists"
	"github.com/postgreswriter/postgres-writer-operator/internal/postgres/catalog"
	"github.com/postgreswriter/postgres-writer-operator/internal/postgres/recordset"
)

const (
	// pageRows and pageBytes bound one statement's entries, and with them the memory.
	pageRows, pageBytes = 20_000, 2 << 20
	// maxValueLength is where a value is cut, in characters. It is less where an entry's would add up to maxEntryLength.
	maxValueLength, maxEntryLength = 1 << 16, 1 << 20
)

// recording is a batch on its way into the history.
type recording struct {
	Batch
	known      Columns
	recordable func(*catalog.Column) bool
	// cursors have the rows as they were before the write.
	cursors []string
}

func (rec *recording) showsKey() bool {
	return !rec.SecretKey && !slices.ContainsFunc(rec.Key, rec.known.conceals)
}

func (rec *recording) showsRowKey() bool {
	return !slices.ContainsFunc(rec.By.Identity, func(c *catalog.Column) bool {
		if slices.Contains(rec.Key, c) {
			return !rec.showsKey()
		}
		return rec.known.conceals(c) || !c.HasDefault && !rec.known.IsPlain(c)
	})
}

// page is the changes that go into one statement.
type page struct {
	*recording
	entries []entry
	// shapes are sent once, however many entries share them.
	shapes []Change
	places map[string]int
	buffer []byte
	bytes  int
}

// entry has, as key, an address's MatchKey on the way into the cursor, and JSON on the way out of it.
type entry struct {
	n, shape         int
	rowKey, key, old string
}

func (rec *recording) newPage() *page { return &page{recording: rec, places: map[string]int{}} }

func (p *page) full() bool { return len(p.entries) >= pageRows || p.bytes >= pageBytes }

func (p *page) add(n int, change Change, rowKey, key, old string) {
	p.buffer = strconv.AppendBool(append(p.buffer[:0], change.Action...), change.HideOld)
	for _, c := range change.Columns {
		p.buffer = strconv.AppendInt(append(p.buffer, ' '), int64(c.Number), 10)
	}
	shape, known := p.places[string(p.buffer)]
	if !known {
		const bytesPerName = 64
		shape, p.places[string(p.buffer)] = len(p.shapes), len(p.shapes)
		p.shapes, p.bytes = append(p.shapes, change), p.bytes+bytesPerName*len(p.Table.Columns)
	}
	p.entries, p.bytes = append(p.entries, entry{n, shape, rowKey, key, old}), p.bytes+len(rowKey)+len(key)+len(old)
}

// recorded are the columns whose value some entry is to have.
func (p *page) recorded() []*catalog.Column {
	var all recordset.ColumnSet
	for _, shape := range p.shapes {
		all = all.With(shape.Columns...)
	}
	return lists.Filter(all, p.recordable)
}
