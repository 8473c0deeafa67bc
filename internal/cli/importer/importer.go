// Package importer turns the rows of tables into PostgresWriters that also work in a database with other ids.
//
// Read takes these steps, all except the last in one read-only snapshot:
//
//  1. Describe the tables, and decide which columns to leave out (columns.go).
//  2. Choose a natural key for each, and for the tables that they refer to (key.go).
//  3. Turn foreign keys to generated ids into lookups. Where that fails, the parent keeps its ids (lookup.go).
//  4. Read the rows, as lines of YAML (rows.go).
//  5. Build the manifests, and check them as the operator would (manifest.go).
package importer

import (
	"context"
	"fmt"
	"strings"

	v1 "github.com/postgreswriter/postgres-writer-operator/api/v1"
	"github.com/postgreswriter/postgres-writer-operator/internal/fault"
	"github.com/postgreswriter/postgres-writer-operator/internal/postgres/catalog"
	"github.com/postgreswriter/postgres-writer-operator/internal/postgres/session"
)

// Result is a finished import.
type Result struct {
	Connection string
	// Tables has parents before their children.
	Tables []Table
}

// Table is the import of one table.
type Table struct {
	Name string
	Rows int
	Key  []string
	// Files has one writer or, for a large table, several.
	Files []File
	// Notes say what was left out or could not be done, and what to do about it.
	Notes []string
	// baseName is the name of the first writer. Further writers add a suffix to it.
	baseName string
}

// File is a manifest.
type File struct {
	Name    string
	Content []byte
}

// Read imports the tables. It changes nothing in the database.
func Read(ctx context.Context, db session.Database, options Options) (*Result, error) {
	var im *importer
	// With savepoints, an error about a value in --where does not make the transaction start over.
	err := db.Run(ctx, "import", session.Options{ReadOnly: true, Snapshot: true, UseSavepoints: true}, func(tx *session.Tx) error {
		im = &importer{options: options, db: tx, cache: catalog.Cache{}, known: map[uint32]*table{}, named: map[*catalog.Column]bool{}}
		for _, step := range []func() error{
			im.nameConnection, im.findTables, im.applyOptions, im.chooseLookups, im.checkLookupValues, im.readTables,
		} {
			if err := step(); err != nil {
				return err
			}
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	return im.result()
}

// importer holds the state of an import. A retried transaction starts with a new one.
type importer struct {
	options Options
	db      session.Reader
	cache   catalog.Cache
	// known has the imported tables, and those that their foreign keys lead to.
	known    map[uint32]*table
	imported []*table
	// named has the columns in --key, --include and --exclude. What the user says of them overrules the search for secrets.
	named map[*catalog.Column]bool
	// bytesRead is the size of all rows so far.
	bytesRead int
}

// table is a table's catalog entry, together with what the import has decided about it.
type table struct {
	*catalog.Table
	traits   *catalog.Traits
	imported bool
	// kinds has the kind of every column.
	kinds  map[*catalog.Column]columnKind
	filter filter
	// key is nil until --key or chooseKey sets it.
	key []*catalog.Column
	// keepsIDs is true if the rows declare their generated ids. Child tables then use those ids instead of lookups.
	keepsIDs bool
	lookups  map[*catalog.Column]*lookup
	rows     []*row
	// filled has the columns in which some imported row has a value.
	filled map[*catalog.Column]bool
	notes  []string
}

func (t *table) notef(format string, args ...any) {
	t.notes = append(t.notes, fmt.Sprintf(format, args...))
}

// invalidf returns an error for something that the user must change. It is a fault.Error, because the transaction replaces the
// message of any other error.
func invalidf(format string, args ...any) error {
	return fault.Permanent(v1.ReasonInvalidSpec, format, args...)
}

func (im *importer) nameConnection() error {
	if im.options.Connection != "" {
		return nil
	}
	var database string
	if err := im.db.Scan(session.Raw("SELECT pg_catalog.current_database()::text"), &database); err != nil {
		return err
	}
	im.options.Connection = objectName(database)
	if im.options.Connection == "" {
		return invalidf("the database's name cannot be that of a PostgresConnection; pass --connection")
	}
	return nil
}

func (im *importer) findTables() error {
	for _, name := range im.options.Tables {
		t, err := im.find(name)
		switch {
		case err != nil:
			return err
		case t.imported:
			continue
		case !t.traits.Readable:
			return fault.New(v1.ReasonPermissionDenied, "the role may not read %s; grant it SELECT on the table, and USAGE on its schema", t)
		}
		for _, other := range im.imported {
			if other.Root == t.Root && (other.OID == t.Root || t.OID == t.Root) {
				return invalidf("%s and %s share rows, as one is a partition of the other; import only one of them", other, t)
			}
		}
		t.imported, im.imported = true, append(im.imported, t)
	}
	return nil
}

// specPhrases rewords the catalog's messages, which assume that the table's name came from a writer's spec.
var specPhrases = strings.NewReplacer("create it, or correct spec.table", "correct the name", "create it, or write spec.table", "write it",
	"spec.table", "it")

// find returns the table that a user's argument names.
func (im *importer) find(text string) (*table, error) {
	name, err := catalog.ParseTableName(text)
	if err != nil {
		return nil, err
	}
	found, err := catalog.Find(im.db, name, catalog.AllTables())
	known := fault.As(err)
	if known != nil {
		return nil, fault.New(known.Reason, "%s", specPhrases.Replace(known.Message))
	}
	if err != nil {
		return nil, err
	}
	im.cache[found.OID] = found
	return im.describe(found.OID)
}

func (im *importer) describe(oid uint32) (t *table, err error) {
	if im.known[oid] != nil {
		return im.known[oid], nil
	}
	t = &table{}
	t.Table, err = im.cache.Describe(im.db, oid)
	if err != nil {
		return nil, err
	}
	t.traits, err = t.ReadTraits(im.db)
	if err != nil {
		return nil, err
	}
	if _, err := t.ReadKeys(im.db); err != nil {
		return nil, err
	}
	t.classifyColumns()
	im.known[oid] = t
	return t, nil
}
