package manifest

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/yaml"

	v1 "github.com/postgreswriter/postgres-writer-operator/api/v1"
	"github.com/postgreswriter/postgres-writer-operator/internal/fault"
	"github.com/postgreswriter/postgres-writer-operator/internal/postgres"
	"github.com/postgreswriter/postgres-writer-operator/internal/postgres/catalog"
	"github.com/postgreswriter/postgres-writer-operator/internal/postgres/declared"
	"github.com/postgreswriter/postgres-writer-operator/internal/postgres/ledger"
	"github.com/postgreswriter/postgres-writer-operator/internal/rows"
)

func writerOf(t *testing.T, spec string) *v1.PostgresWriter {
	t.Helper()
	w := &v1.PostgresWriter{ObjectMeta: metav1.ObjectMeta{Namespace: "shop", Name: "ann", UID: "u"}, Spec: v1.PostgresWriterSpec{Table: "t"}}
	require.NoError(t, yaml.UnmarshalStrict([]byte(spec), &w.Spec))
	return w
}

// files is the content of every source.
var files = map[string][]byte{
	"word": []byte("hello"), "a.csv": []byte("id,name\n1,x\n"), "a.yaml": []byte("[{id: 1}]"), "bad.yaml": []byte("[{id: 1"),
	"plain": []byte("id\n1\n"), "large": make([]byte, 1<<20),
}

func requestOf(w *v1.PostgresWriter) (request postgres.Request, err error) {
	valid, err := Validate(w)
	if err != nil {
		return request, err
	}
	sources := NewSources(&w.Spec)
	for _, ref := range SourceRefs(&w.Spec) {
		if err := sources.Add(ref, files); err != nil {
			return request, err
		}
	}
	return valid.Request(sources, Unrestricted(), "here")
}

func TestEachKindOfColumnIsDeclared(t *testing.T) {
	for value, want := range map[string]declared.Column{
		`value: "x"`:                            {Value: rows.Value{Text: "x"}},
		`isNull: true`:                          {Value: rows.Value{Null: true}},
		`valueFrom: {identity: NamespacedName}`: {Value: rows.Value{Text: "shop/ann"}},
		`valueFrom: {identity: Namespace}`:      {Value: rows.Value{Text: "shop"}},
		`valueFrom: {identity: Name}`:           {Value: rows.Value{Text: "ann"}},
		`valueFrom: {generated: UUID}`:          {Generator: declared.UUID},
		`valueFrom: {generated: InsertTime}`:    {Generator: declared.InsertTime},
		`valueFrom: {generated: WriteTime}`:     {Generator: declared.WriteTime},

		`valueFrom: {configMapKeyRef: {name: s, key: word}}`: {Value: rows.Value{Text: "hello"}, File: true},
		`valueFrom: {secretKeyRef: {name: s, key: word}}`:    {Value: rows.Value{Text: "hello"}, File: true, Secret: true},
	} {
		request, err := requestOf(writerOf(t, "columns: [{name: c, "+value+"}]"))
		require.NoError(t, err, value)
		want.Name = "c"
		assert.Equal(t, []declared.Column{want}, request.Columns, value)
	}
}

func TestRowsAreReadInTheirFormat(t *testing.T) {
	for source, c := range map[string]struct {
		firstColumn string
		want        declared.Document
	}{
		`yaml: "[{id: 1}]"`:                                   {"id", declared.Document{}},
		`csv: "id\n1\n", dateOrder: DMY`:                      {"id", declared.Document{DateOrder: declared.DayFirst}},
		`csv: "1\n", header: [code]`:                          {"code", declared.Document{Renamed: true}},
		`configMapKeyRef: {name: s, key: a.csv}`:              {"id", declared.Document{}},
		`configMapKeyRef: {name: s, key: plain}, format: CSV`: {"id", declared.Document{}},
		`secretKeyRef: {name: s, key: a.yaml}`:                {"id", declared.Document{Secret: true}},
		`csv: "id\n1\n", decimalSeparator: Comma`:             {"id", declared.Document{Decimal: declared.DecimalComma}},
		`yaml: "[{id: 1}]", select: [{from: id, to: code}]`:   {"code", declared.Document{Renamed: true}},
	} {
		request, err := requestOf(writerOf(t, "rows: {"+source+"}"))
		require.NoError(t, err, source)
		got := *request.Document
		require.Len(t, got.Rows, 1, source)
		assert.Equal(t, c.firstColumn, got.Rows[0].Cells[0].Column, source)
		assert.Equal(t, "1", got.Rows[0].Cells[0].Value.Text, source)
		got.Rows = nil
		assert.Equal(t, c.want, got, source)
	}
}

func TestTheRestOfTheSpecReachesTheRequest(t *testing.T) {
	request, err := requestOf(writerOf(t, `{rows: {yaml: "[]"}, key: [code], insertOnly: [price], lookups: [{column: plan_id, by: code}],
		output: {configMapName: out, columns: [id]}, mode: Observe, sequencePolicy: Advance}`))
	require.NoError(t, err)
	assert.Equal(t, ledger.Owner{Cluster: "here", Namespace: "shop", Name: "ann", UID: "u"}, request.Owner)
	assert.Equal(t, "t", request.Table.String())
	assert.Equal(t, []string{"code"}, request.Key)
	assert.Equal(t, []string{"price"}, request.InsertOnly)
	assert.Equal(t, []declared.Lookup{{Column: "plan_id", By: "code"}}, request.Lookups)
	assert.Equal(t, &declared.Output{Columns: []string{"id"}, Public: true}, request.Output)
	assert.True(t, request.Observe)
	assert.True(t, request.AdvanceSequences)
}

func TestAMistakeIsPermanentOnlyIfNoSourceCanCorrectIt(t *testing.T) {
	const fromSecret = "columns: [{name: c, valueFrom: {secretKeyRef: {name: s, key: word}}}]"
	for spec, c := range map[string]struct {
		reason    v1.Reason
		part      string
		permanent bool
	}{
		`key: [id]`:                          {v1.ReasonInvalidSpec, "spec", true},
		`rows: {csv: "a\n1", encoding: no1}`: {v1.ReasonInvalidSpec, "spec.rows.encoding", true},
		`rows: {yaml: "[{id: 1"}`:            {v1.ReasonInvalidRows, "spec.rows.yaml: ", true},

		`rows: {configMapKeyRef: {name: s, key: bad.yaml}}`:                     {v1.ReasonInvalidRows, "key bad.yaml of ConfigMap s: ", false},
		`rows: {configMapKeyRef: {name: s, key: none.csv}}`:                     {v1.ReasonSourceNotFound, "s has no key none.csv", false},
		`rows: {configMapKeyRef: {name: s, key: plain}}`:                        {v1.ReasonInvalidSpec, "set spec.rows.format", true},
		`rows: {configMapKeyRef: {name: s, key: a.yaml}, header: [a]}`:          {v1.ReasonInvalidSpec, "only for CSV", true},
		`columns: [{name: c, valueFrom: {secretKeyRef: {name: s, key: none}}}]`: {v1.ReasonSourceNotFound, "Secret s has no key none", false},

		fromSecret + "\noutput: {secretName: s, columns: [id]}":  {v1.ReasonInvalidSpec, "both a source and the output", true},
		fromSecret + "\noutput: {secretName: o, columns: [a b]}": {v1.ReasonInvalidSpec, "cannot be a key of a Secret", true},
	} {
		_, err := requestOf(writerOf(t, spec))
		var got *fault.Error
		require.ErrorAs(t, err, &got, spec)
		assert.Equal(t, c.reason, got.Reason, spec)
		assert.Contains(t, got.Message, c.part, spec)
		assert.Equal(t, c.permanent, got.Permanent, spec)
	}
}

func TestAKeyIsHeldOnceButCountsForEachColumnThatReadsIt(t *testing.T) {
	const fitting = declared.MaxDeclaredBytes >> 20
	for columns, fits := range map[int]bool{fitting: true, fitting + 1: false} {
		column := v1.Column{ValueFrom: &v1.ValueSource{SecretKeyRef: &v1.KeyReference{Name: "s", Key: "large"}}}
		spec := &v1.PostgresWriterSpec{Columns: slices.Repeat([]v1.Column{column}, columns)}
		require.Equal(t, []ObjectRef{{Secret, "s"}}, SourceRefs(spec))
		sources := NewSources(spec)
		assert.Equal(t, fits, sources.Add(ObjectRef{Secret, "s"}, files) == nil, columns)
		assert.EqualValues(t, 1<<20, sources.Size())
	}
}

func TestASyncIsRefusedAndACleanupCutBackToWhatIsAllowed(t *testing.T) {
	const ownRow, manyRows = "columns: [{name: id, valueFrom: {identity: NamespacedName}}]\n", "rows: {yaml: '[]'}\n"
	type policies struct {
		adoption postgres.Adoption
		deletion postgres.Deletion
	}
	for name, c := range map[string]struct {
		spec    string
		allowed Permissions
		refusal string
		want    policies
	}{
		"the defaults":     {manyRows, Permissions{}, "", policies{}},
		"Retain":           {manyRows + "deletionPolicy: Retain", Permissions{}, "", policies{deletion: postgres.Retain}},
		"Cascade":          {manyRows + "deletionPolicy: Cascade", Permissions{Cascade: true}, "", policies{deletion: postgres.Cascade}},
		"Cascade, refused": {manyRows + "deletionPolicy: Cascade", Permissions{}, "use Delete, or ask for cascade", policies{}},
		"Advance":          {manyRows + "sequencePolicy: Advance", Permissions{Advance: true}, "", policies{}},
		"Advance, refused": {manyRows + "sequencePolicy: Advance", Permissions{}, "use Warn, or ask for advance", policies{}},

		"TakeOver":          {manyRows + "adoptionPolicy: TakeOver", Permissions{Adoption: true}, "", policies{adoption: postgres.AdoptTakeOver}},
		"TakeOver, refused": {ownRow + "adoptionPolicy: TakeOver", Permissions{}, "ask for adoption", policies{adoption: postgres.AdoptManage}},
		"its own row": {
			ownRow + "adoptionPolicy: TakeOver", Permissions{AdoptOwnRow: true}, "", policies{adoption: postgres.AdoptTakeOver},
		},
		"more than its own": {
			ownRow + manyRows + "adoptionPolicy: Manage", Permissions{AdoptOwnRow: true}, "except by a writer without rows",
			policies{adoption: postgres.AdoptManage},
		},
	} {
		t.Run(name, func(t *testing.T) {
			w := writerOf(t, c.spec)
			c.allowed.Tables, c.allowed.Remedy = catalog.AllTables(), func(permission string) string { return "ask for " + permission }
			policy := c.allowed.Policy(w, "here")
			assert.Equal(t, c.want, policies{policy.Adoption, policy.Deletion})
			valid, err := Validate(w)
			require.NoError(t, err)
			require.ErrorContains(t, valid.Authorize(Permissions{Adoption: true, Cascade: true, Advance: true}), "does not allow table t")
			err = valid.Authorize(c.allowed)
			if c.refusal == "" {
				require.NoError(t, err)
				return
			}
			require.ErrorContains(t, err, c.refusal)
			require.True(t, fault.HasReason(err, v1.ReasonNotAllowed))
		})
	}
}

func TestConnectionKey(t *testing.T) {
	for spec, want := range map[string]string{
		"{}": "/", "connectionRef: {name: db}": "shop/db", "connectionRef: {name: db, namespace: data}": "data/db",
	} {
		assert.Equal(t, want, ConnectionKey(writerOf(t, spec)).String())
	}
}
