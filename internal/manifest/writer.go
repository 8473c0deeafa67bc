package manifest

import (
	"cmp"
	"slices"

	"k8s.io/apimachinery/pkg/util/validation"

	v1 "github.com/postgreswriter/postgres-writer-operator/api/v1"
	"github.com/postgreswriter/postgres-writer-operator/internal/fault"
	"github.com/postgreswriter/postgres-writer-operator/internal/postgres"
	"github.com/postgreswriter/postgres-writer-operator/internal/postgres/catalog"
	"github.com/postgreswriter/postgres-writer-operator/internal/postgres/declared"
	"github.com/postgreswriter/postgres-writer-operator/internal/rows"
)

// Writer is a PostgresWriter whose spec is valid.
type Writer struct {
	object *v1.PostgresWriter
	table  catalog.TableName
}

// Validate makes the checks that need no source, connection or database.
func Validate(w *v1.PostgresWriter) (Writer, error) {
	if err := w.Spec.Validate(); err != nil {
		return Writer{}, fault.Permanent(v1.ReasonInvalidSpec, "%v", err)
	}
	if err := validateOutput(&w.Spec); err != nil {
		return Writer{}, err
	}
	table, err := catalog.ParseTableName(w.Spec.Table)
	return Writer{w, table}, err
}

// validateOutput refuses an output that could never be stored, before any row is written for it.
func validateOutput(spec *v1.PostgresWriterSpec) error {
	target := OutputRef(spec)
	if slices.Contains(SourceRefs(spec), target) {
		return fault.Permanent(v1.ReasonInvalidSpec, "%s is both a source and the output of this writer; give the output another name", target)
	}
	if target.Name == "" || spec.Rows != nil {
		return nil
	}
	for _, name := range spec.Output.Columns {
		if len(validation.IsConfigMapKey(name)) > 0 {
			return fault.Permanent(v1.ReasonInvalidSpec,
				"spec.output.columns: %q cannot be a key of a %s, which takes letters, digits, '-', '_' and '.'; "+
					"leave it out, or declare the row in spec.rows to get %s", name, target.Kind, OutputRowsKey)
		}
	}
	return nil
}

// Authorize refuses a writer that asks for more than is allowed.
func (w Writer) Authorize(allowed Permissions) error {
	return cmp.Or(allowed.checkPolicies(&w.object.Spec), allowed.Tables.Screen(w.table))
}

// Request parses the rows, and returns all of a sync's request that follows from the writer. The caller adds its callbacks.
func (w Writer) Request(from *Sources, allowed Permissions, clusterID string) (postgres.Request, error) {
	spec := &w.object.Spec
	declaration, err := w.declare(from)
	return postgres.Request{
		Policy:           allowed.Policy(w.object, clusterID),
		Declaration:      declaration,
		Observe:          spec.Mode == v1.ModeObserve,
		AdvanceSequences: spec.SequencePolicy == v1.SequenceAdvance,
		UpdateOnly:       spec.InsertPolicy == v1.InsertNever,
		Undeclared:       undeclared(spec.Undeclared),
		MaxPrune:         pruneLimit(spec.MaxPrune),
		Approvals:        w.object.Approvals(),
		AdoptOnlyBy:      allowed.ownRowKeys(spec),
		ReadRemedy:       allowed.readRemedy(),
	}, err
}

func (w Writer) declare(from *Sources) (d declared.Declaration, err error) {
	spec := &w.object.Spec
	d = declared.Declaration{Table: w.table, Key: spec.Key, InsertOnly: spec.InsertOnly, MergeJSON: spec.MergeJSON}
	for _, column := range spec.Columns {
		value, err := w.declareColumn(column, from)
		if err != nil {
			return d, err
		}
		d.Columns = append(d.Columns, value)
	}
	for _, lookup := range spec.Lookups {
		d.Lookups = append(d.Lookups, declared.Lookup{
			Column: lookup.Column, By: lookup.By, ByColumns: lookup.Paths(), References: lookup.References,
		})
	}
	for _, hashed := range spec.Hashed {
		d.Hashed = append(d.Hashed, declared.Hashed{Column: hashed.Column, Algorithm: hashed.Algorithm, Cost: int(hashed.Cost)})
	}
	for _, rename := range spec.Renames {
		d.Renames = append(d.Renames, declared.Rename(rename))
	}
	if spec.Undeclared != nil {
		d.Within = spec.Undeclared.Within
	}
	if spec.Output != nil {
		d.Output = &declared.Output{Columns: spec.Output.Columns, Public: spec.Output.ConfigMapName != ""}
	}
	if spec.Rows != nil {
		d.Document, err = declareRows(spec.Rows, from)
	}
	return d, err
}

var generators = map[v1.Generated]declared.Generator{
	v1.GeneratedInsertTime: declared.InsertTime, v1.GeneratedWriteTime: declared.WriteTime, v1.GeneratedUUID: declared.UUID,
}

func (w Writer) declareColumn(column v1.Column, from *Sources) (declared.Column, error) {
	d := declared.Column{Name: column.Name, Value: rows.Value{Null: column.IsNull}}
	if column.Value != nil {
		d.Value.Text = *column.Value
	}
	source := column.ValueFrom
	if source == nil {
		return d, nil
	}
	switch source.Identity {
	case v1.IdentityNamespacedName:
		d.Value.Text = w.object.Namespace + "/" + w.object.Name
	case v1.IdentityNamespace:
		d.Value.Text = w.object.Namespace
	case v1.IdentityName:
		d.Value.Text = w.object.Name
	}
	d.Generator = generators[source.Generated]
	key := eitherKey(source.SecretKeyRef, source.ConfigMapKeyRef)
	if !key.isSet() {
		return d, nil
	}
	text, found := from.texts[key]
	if !found {
		return d, missingKey(key)
	}
	d.Value.Text, d.File, d.Secret = text, true, key.object.Kind == Secret
	return d, nil
}
