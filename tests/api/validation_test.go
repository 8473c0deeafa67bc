package api_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"sigs.k8s.io/yaml"

	v1 "github.com/postgreswriter/postgres-writer-operator/api/v1"
)

func validate(t *testing.T, spec string) error {
	t.Helper()
	var typed v1.PostgresWriterSpec
	require.NoError(t, yaml.UnmarshalStrict([]byte("{"+spec+"}"), &typed))
	return typed.Validate()
}

func TestTheServerAndValidateRefuseTheSameSpecs(t *testing.T) {
	const (
		ref  = `{name: m, key: k.csv}`
		also = oneColumn + ", "
	)
	wide := strings.Repeat("é", 32) // 32 characters, 64 bytes
	column := func(fields string) string { return `table: t, columns: [{` + fields + `}]` }
	from := func(fields string) string { return column(`name: a, valueFrom: {` + fields + `}`) }
	rows := func(fields string) string { return `table: t, rows: {` + fields + `}` }
	csv := func(fields string) string { return rows(`csv: a, ` + fields) }

	// Both errors must name the field, and say the words if there are any.
	for name, tc := range map[string]struct{ spec, field, words string }{
		"neither columns nor rows":    {`table: t`, "spec.columns", "neither columns nor rows"},
		"an empty list of columns":    {`table: t, columns: []`, "spec.columns", "neither columns nor rows"},
		"no table":                    {`columns: [{name: a, value: x}]`, "spec.table", ""},
		"a cost too low for Bcrypt":   {also + `hashed: [{column: a, algorithm: Bcrypt, cost: 3}]`, "spec.hashed[0]", "4 to 15"},
		"too many passes":             {also + `hashed: [{column: a, algorithm: Argon2id, cost: 11}]`, "spec.hashed[0]", "1 to 10"},
		"too few iterations":          {also + `hashed: [{column: a, algorithm: DjangoPBKDF2, cost: 999}]`, "spec.hashed[0]", "1000 to"},
		"a cost for SHA256":           {also + `hashed: [{column: a, algorithm: SHA256, cost: 1000}]`, "spec.hashed[0]", "leave it out"},
		"a long table":                {`rows: {csv: a}, table: ` + strings.Repeat("t", 258), "spec.table", "257"},
		"a nameless connection":       {also + `connectionRef: {namespace: db}`, "spec.connectionRef.name", ""},
		"a slash in a connection":     {also + `connectionRef: {name: db/c}`, "spec.connectionRef.name", ""},
		"a dot in a namespace":        {also + `connectionRef: {name: c, namespace: a.b}`, "spec.connectionRef.namespace", ""},
		"a share above all":           {also + `maxPrune: 101%`, "spec.maxPrune", "0% to 100%"},
		"a share with decimals":       {also + `maxPrune: 2.5%`, "spec.maxPrune", "0% to 100%"},
		"Retire without values":       {also + `deletionPolicy: Retire`, "spec.retire", "list the values"},
		"values without Retire":       {also + `retire: [{name: a, value: x}]`, "spec.retire", "only for deletionPolicy Retire"},
		"no retired value":            {also + `deletionPolicy: Retire, retire: [{name: a}]`, "spec.retire[0]", "exactly one"},
		"a retired UUID":              {also + `retire: [{name: a, valueFrom: {generated: UUID}}]`, "generated", "WriteTime"},
		"a rename to nothing":         {also + `renames: [{from: [a], to: []}]`, "spec.renames[0].to", ""},
		"an unlimited Prune":          {also + `undeclared: {policy: Prune}`, "spec.undeclared", "needs maxPrune"},
		"Prune and Retain":            {also + `undeclared: {policy: Prune}, maxPrune: "1", deletionPolicy: Retain`, "spec.undeclared", "Retain"},
		"a scope without a policy":    {also + `undeclared: {within: [a]}`, "spec.undeclared.policy", ""},
		"an unknown insert policy":    {also + `insertPolicy: Once`, "spec.insertPolicy", "Always"},
		"by and byColumns":            {also + `lookups: [{column: a, by: b, byColumns: [c]}]`, "spec.lookups[0]", "not both"},
		"17 key columns":              {also + `key: ` + list(17, "c%d"), "spec.key", "at most 16"},
		"a key column twice":          {also + `key: [a, a]`, "spec.key", "remove the duplicate"},
		"an empty key column":         {also + `key: [""]`, "spec.key[0]", ""},
		"a key column of 64 bytes":    {also + `key: [` + wide + `]`, "spec.key[0]", "63 bytes"},
		"257 columns":                 {`table: t, columns: ` + list(257, "{name: c%d, value: x}"), "spec.columns", "at most 256"},
		"a column twice":              {`table: t, columns: [{name: a, value: x}, {name: a, isNull: true}]`, "spec.columns[1]", "uplicate"},
		"a nameless column":           {column(`value: x`), "spec.columns[0].name", ""},
		"a column of 64 bytes":        {column(`value: x, name: ` + wide), "spec.columns[0].name", "63 bytes"},
		"no value":                    {column(`name: a`), "spec.columns[0]", "exactly one of value"},
		"only isNull false":           {column(`name: a, isNull: false`), "spec.columns[0]", "exactly one of value"},
		"an empty value and NULL":     {column(`name: a, value: "", isNull: true`), "spec.columns[0]", "exactly one of value"},
		"a value and a source":        {column(`name: a, value: x, valueFrom: {identity: Name}`), "spec.columns[0]", "exactly one of value"},
		"a long value":                {column(`name: a, value: ` + strings.Repeat("x", v1.MaxValueLength+1)), "spec.columns[0].value", "262144"},
		"an empty valueFrom":          {from(``), "spec.columns[0].valueFrom", "exactly one of secretKeyRef"},
		"two sources of a value":      {from(`identity: Name, generated: UUID`), "spec.columns[0].valueFrom", "exactly one of secretKeyRef"},
		"an unknown identity":         {from(`identity: UID`), "valueFrom.identity", "NamespacedName"},
		"an unknown generator":        {from(`generated: Now`), "valueFrom.generated", "WriteTime"},
		"a Secret without a key":      {from(`secretKeyRef: {name: s}`), "valueFrom.secretKeyRef.key", ""},
		"a ConfigMap without a name":  {from(`configMapKeyRef: {key: k}`), "valueFrom.configMapKeyRef.name", ""},
		"rows from nowhere":           {rows(``), "spec.rows", "exactly one of yaml"},
		"rows from two places":        {csv(`secretKeyRef: ` + ref), "spec.rows", "exactly one of yaml"},
		"blank rows":                  {rows(`yaml: ""`), "spec.rows", ""},
		"a path as a key":             {rows(`configMapKeyRef: {name: m, key: a/b}`), "spec.rows.configMapKeyRef.key", ""},
		"a nameless Secret of rows":   {rows(`secretKeyRef: {key: k}`), "spec.rows.secretKeyRef.name", ""},
		"too many characters of rows": {rows(`yaml: ` + strings.Repeat("x", v1.MaxInlineRowsBytes+1)), "spec.rows.yaml", "524288"},
		"too many bytes of YAML":      {rows(`yaml: x` + strings.Repeat("é", v1.MaxInlineRowsBytes/2)), "spec.rows.yaml", "512 KiB"},
		"too many bytes of CSV":       {rows(`csv: x` + strings.Repeat("é", v1.MaxInlineRowsBytes/2)), "spec.rows.csv", "512 KiB"},
		"an unknown format":           {rows(`format: XML, configMapKeyRef: ` + ref), "spec.rows.format", "CSV"},
		"CSV called YAML":             {csv(`format: YAML`), "spec.rows.format", "remove it"},
		"YAML called CSV":             {rows(`yaml: "[]", format: CSV`), "spec.rows.format", "remove it"},
		"a selection without a field": {csv(`select: [{to: a}]`), "spec.rows.select[0].from", ""},
		"a long field":                {csv(`select: [{from: ` + strings.Repeat("f", 257) + `}]`), "spec.rows.select[0].from", "256"},
		"a target of 64 bytes":        {csv(`select: [{from: a, to: ` + wide + `}]`), "spec.rows.select[0].to", "63 bytes"},
		"two fields for one column":   {csv(`select: [{from: a}, {from: b, to: a}]`), "spec.rows.select", "same column"},
		"129 selections":              {csv(`select: ` + list(129, "{from: f%d}")), "spec.rows.select", "at most 128"},
		"33 spellings of NULL":        {csv(`nullValues: ` + list(33, "n%d")), "spec.rows.nullValues", "at most 32"},
		"a long spelling of NULL":     {csv(`nullValues: [` + strings.Repeat("n", 257) + `]`), "spec.rows.nullValues[0]", "256"},
		"an encoding for inline rows": {csv(`encoding: latin1`), "spec.rows.encoding", "always UTF-8"},
		"a space in an encoding":      {rows(`encoding: UTF 8, secretKeyRef: ` + ref), "spec.rows.encoding", ""},
		"a long encoding":             {rows(`secretKeyRef: ` + ref + `, encoding: ` + strings.Repeat("e", 41)), "spec.rows.encoding", "40"},
		"a header for inline YAML":    {rows(`yaml: "[]", header: [a]`), "spec.rows.header", "only for CSV"},
		"a header for a YAML file":    {rows(`format: YAML, header: [a], secretKeyRef: ` + ref), "spec.rows.header", "only for CSV"},
		"a blank name in a header":    {csv(`header: [a, ""]`), "spec.rows.header[1]", ""},
		"a long name in a header":     {csv(`header: [` + strings.Repeat("n", 257) + `]`), "spec.rows.header[0]", "256"},
		"257 names in a header":       {csv(`header: ` + list(257, "f%d")), "spec.rows.header", "at most 256"},
		"a comment for inline YAML":   {rows(`yaml: "[]", comment: "#"`), "spec.rows.comment", "only for CSV"},
		"a comment for a YAML file":   {rows(`format: YAML, comment: "#", secretKeyRef: ` + ref), "spec.rows.comment", "only for CSV"},
		"a quote as a comment":        {csv(`comment: '"'`), "spec.rows.comment", ""},
		"a space as a comment":        {csv(`comment: " "`), "spec.rows.comment", ""},
		"a line end in a comment":     {csv(`comment: "#\n"`), "spec.rows.comment", ""},
		"a long comment":              {csv(`comment: ` + strings.Repeat("c", 17)), "spec.rows.comment", "16"},
		"an unknown dateOrder":        {csv(`dateOrder: YMD`), "spec.rows.dateOrder", "DMY"},
		"an unknown decimalSeparator": {csv(`decimalSeparator: ","`), "spec.rows.decimalSeparator", "Comma"},
		"a lookup twice":              {also + `lookups: [{column: a}, {column: a, by: b}]`, "spec.lookups[1]", "uplicate"},
		"a lookup without a column":   {also + `lookups: [{by: b}]`, "spec.lookups[0].column", ""},
		"a lookup by 64 bytes":        {also + `lookups: [{column: a, by: ` + wide + `}]`, "spec.lookups[0].by", "63 bytes"},
		"65 lookups":                  {also + `lookups: ` + list(65, "{column: c%d}"), "spec.lookups", "at most 64"},
		"insertOnly twice":            {also + `insertOnly: [a, a]`, "spec.insertOnly[1]", "uplicate"},
		"a star among names":          {also + `insertOnly: [a, "*"]`, "spec.insertOnly", "alone"},
		"an unknown mode":             {also + `mode: enforce`, "spec.mode", "Observe"},
		"an unknown adoptionPolicy":   {also + `adoptionPolicy: Always`, "spec.adoptionPolicy", "TakeOver"},
		"an unknown deletionPolicy":   {also + `deletionPolicy: Orphan`, "spec.deletionPolicy", "Retain"},
		"an unknown sequencePolicy":   {also + `sequencePolicy: Reset`, "spec.sequencePolicy", "Advance"},
		"an interval under a second":  {also + `interval: 999ms`, "spec.interval", "like 30s"},
		"an interval in days":         {also + `interval: 1d`, "spec.interval", "like 30s"},
		"an interval without a unit":  {also + `interval: "300"`, "spec.interval", "like 30s"},
		"a negative interval":         {also + `interval: -5m`, "spec.interval", "like 30s"},
		"an interval that overflows":  {also + `interval: 2562048h`, "spec.interval", "like 30s"},
		"an output to nowhere":        {also + `output: {columns: [a]}`, "spec.output", "exactly one of secretName"},
		"an output to two places":     {also + `output: {secretName: s, configMapName: m, columns: [a]}`, "spec.output", "exactly one of"},
		"an output without columns":   {also + `output: {secretName: s}`, "spec.output.columns", ""},
		"an output of no columns":     {also + `output: {secretName: s, columns: []}`, "spec.output.columns", ""},
		"an output column twice":      {also + `output: {secretName: s, columns: [a, a]}`, "spec.output.columns[1]", "uplicate"},
		"capitals in a Secret":        {also + `output: {secretName: IDs, columns: [a]}`, "spec.output.secretName", ""},
		"capitals in a ConfigMap":     {also + `output: {configMapName: IDs, columns: [a]}`, "spec.output.configMapName", ""},
	} {
		t.Run(name, func(t *testing.T) {
			for judge, err := range map[string]error{"server": writer(tc.spec).tryCreate(t), "Validate": validate(t, tc.spec)} {
				require.ErrorContains(t, err, tc.field, judge)
				require.ErrorContains(t, err, tc.words, judge)
				assert.Less(t, len(err.Error()), 1024, judge)
			}
		})
	}
}

func TestTheServerAndValidateAcceptTheSameSpecs(t *testing.T) {
	longName := strings.Repeat("é", 30) + "%03d" // 63 bytes
	for name, spec := range map[string]string{
		"one row":                      oneColumn,
		"an empty value":               `table: t, columns: [{name: a, value: ""}]`,
		"an unticked isNull":           `table: t, columns: [{name: a, value: x, isNull: false}]`,
		"names that differ in case":    `table: t, columns: [{name: a, isNull: true}, {name: A, isNull: true}]`,
		"SQL in names":                 `table: 'x"; DROP TABLE y', columns: [{name: "a'; --", value: x}]`,
		"empty lists":                  `table: t, rows: {yaml: "[]", select: [], header: []}, columns: [], key: [], insertOnly: [], lookups: []`,
		"a format that agrees":         `table: t, rows: {csv: a, format: CSV}`,
		"one field for two columns":    `table: t, rows: {csv: a, select: [{from: a}, {from: a, to: b}]}`,
		"notation in YAML":             `table: t, rows: {yaml: "[]", dateOrder: MDY, decimalSeparator: Point}`,
		"the longest header":           `table: t, rows: {csv: a, comment: "-- ", header: ` + list(v1.MaxHeaderFields, "f%d") + `}`,
		"everything insert-only":       oneColumn + `, insertOnly: ["*"]`,
		"an output that Observe skips": oneColumn + `, mode: Observe, output: {configMapName: m, columns: [a]}`,
		"the shortest interval":        oneColumn + `, interval: 1000ms`,
		"the longest interval":         oneColumn + `, interval: 2562047h`,
		"every field":                  everyField,
		"every limit at once": fmt.Sprintf(`table: %s, key: %s, columns: %s, lookups: %s, insertOnly: %s,
			output: {secretName: s, columns: %[5]s}, rows: {csv: %s, select: %s, nullValues: %s}`,
			strings.Repeat("t", v1.MaxTableLength), list(v1.MaxKeyColumns, longName),
			list(v1.MaxColumns, "{name: "+longName+", valueFrom: {generated: UUID}}"),
			list(v1.MaxLookups, "{column: "+longName+"}"), list(v1.MaxColumns, longName),
			strings.Repeat("x", v1.MaxInlineRowsBytes), list(v1.MaxSelections, "{from: "+strings.Repeat("f", 253)+"%03d}"),
			list(v1.MaxNullValues, "n%d")),
	} {
		t.Run(name, func(t *testing.T) {
			require.NoError(t, validate(t, spec))
			stored := writer(spec).create(t).inV1(t)
			require.NoError(t, stored.Spec.Validate())
		})
	}
}
