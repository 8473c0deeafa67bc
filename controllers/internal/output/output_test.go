package output

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	v1 "github.com/postgreswriter/postgres-writer-operator/api/v1"
	"github.com/postgreswriter/postgres-writer-operator/internal/postgres"
	"github.com/postgreswriter/postgres-writer-operator/internal/postgres/declared"
)

func TestOneRowBecomesKeysAndManyBecomeOneDocument(t *testing.T) {
	row := func(value string) []postgres.OutputRow {
		return []postgres.OutputRow{{{Text: "<1>", JSON: json.RawMessage(value)}}}
	}
	for name, c := range map[string]struct {
		rows             *v1.RowSource
		outcome          postgres.Outcome
		key, want, error string
	}{
		"one row":             {nil, postgres.Outcome{Output: row(`"<1>"`)}, "id", "<1>", ""},
		"rows":                {&v1.RowSource{}, postgres.Outcome{Output: row(`"<1>"`)}, "rows.json", `[{"id":"<1>"}]` + "\n", ""},
		"no rows":             {&v1.RowSource{}, postgres.Outcome{}, "rows.json", "[]\n", ""},
		"not JSON":            {&v1.RowSource{}, postgres.Outcome{Output: row("canary")}, "", "", "no valid JSON form"},
		"too large to read":   {nil, postgres.Outcome{OutputTooLarge: true}, "", "", "1 MiB"},
		"too large once JSON": {&v1.RowSource{}, postgres.Outcome{Output: row(strings.Repeat("1", declared.MaxOutputBytes))}, "", "", "1 MiB"},
	} {
		data, err := encode(&v1.PostgresWriterSpec{Rows: c.rows, Output: &v1.Output{Columns: []string{"id"}}}, &c.outcome)
		if c.error != "" {
			require.ErrorContains(t, err, c.error, name)
			continue
		}
		require.NoError(t, err, name)
		assert.Equal(t, map[string][]byte{c.key: []byte(c.want)}, data, name)
	}
}

func TestOnlyAnOutputMarkedForTheSameNameIsTakenBack(t *testing.T) {
	w := &v1.PostgresWriter{ObjectMeta: metav1.ObjectMeta{Namespace: "shop", Name: "ann", UID: "new"}}
	controlledBy := func(name string) []metav1.OwnerReference {
		return []metav1.OwnerReference{{APIVersion: v1.GroupVersion.String(), Kind: v1.PostgresWriterKind, Name: name, Controller: new(true)}}
	}
	for name, c := range map[string]struct {
		mark   string
		owners []metav1.OwnerReference
		want   bool
	}{
		"restored":               {"shop/ann", nil, true},
		"an earlier writer's":    {"shop/ann", controlledBy("ann"), true},
		"another writer's":       {"shop/ann", controlledBy("bob"), false},
		"a user's":               {"", nil, false},
		"from another namespace": {"other/ann", nil, false},
	} {
		secret := &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Annotations: map[string]string{markAnnotation: c.mark}, OwnerReferences: c.owners}}
		require.Equal(t, c.want, mayReclaim(w, secret), name)
		if c.want {
			own(w, secret)
			assert.True(t, metav1.IsControlledBy(secret, w), name)
			assert.Len(t, secret.OwnerReferences, 1, name)
		}
	}
}
