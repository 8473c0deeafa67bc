package connection

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/yaml"

	v1 "github.com/postgreswriter/postgres-writer-operator/api/v1"
	"github.com/postgreswriter/postgres-writer-operator/internal/fault"
	"github.com/postgreswriter/postgres-writer-operator/internal/postgres/ledger"
)

func parse[T any](t *testing.T, text string) *T {
	t.Helper()
	object := new(T)
	require.NoError(t, yaml.UnmarshalStrict([]byte(text), object))
	return object
}

const deleted = `metadata: {deletionTimestamp: "2000-01-01T00:00:00Z"}` + "\n"

func TestTheStatusFollowsFromTheCheck(t *testing.T) {
	const known = `status: {serverVersion: "13", abandonedRows: 4, abandoned: [{owner: a/b, table: t, rows: 4}]}` + "\n"
	away := fault.New(v1.ReasonDatabaseUnavailable, "away")
	many := slices.Repeat([]ledger.Abandoned{{Rows: 2}}, 50)
	for name, c := range map[string]struct {
		object string
		found  result
		// want has the phase, the version, the abandoned rows, the number of entries for them, and the last condition.
		want string
	}{
		"reached":              {"", result{version: "18"}, "Connected 18 0 0 Ready"},
		"many abandoned":       {"", result{version: "18", abandoned: many}, "Connected 18 100 20 Ready"},
		"not reached":          {"", result{err: away}, "Failed 13 4 1 Reconciling"},
		"reached, then failed": {"", result{version: "18", err: away}, "Failed 18 0 0 Reconciling"},
		"blocked":              {deleted, result{err: away}, "Deleting 13 4 1 DeletionBlocked"},
		"finalized":            {deleted, result{}, "Deleting 13 4 1 Ready"},
	} {
		s := newStatus(parse[v1.PostgresConnection](t, known+c.object), c.found)
		got := fmt.Sprintln(s.Phase, s.ServerVersion, s.AbandonedRows, len(s.Abandoned), s.Conditions[len(s.Conditions)-1].Type)
		assert.Equal(t, c.want+"\n", got, name)
	}
}

func TestABlockedDeletionNamesTenWritersAndTheNextStep(t *testing.T) {
	for undeleted, want := range map[string]string{
		"":  "kubectl describe postgreswriters.v1.db.postgreswriter.io a -n ns",
		"k": "kubectl delete postgreswriters.v1.db.postgreswriter.io k -n ns",
	} {
		var blockers []*v1.PostgresWriter
		for name := range strings.SplitSeq("lkjihgfedcba", "") {
			w := &v1.PostgresWriter{ObjectMeta: metav1.ObjectMeta{Namespace: "ns", Name: name}}
			if name != undeleted {
				w.DeletionTimestamp = new(metav1.Now())
			}
			blockers = append(blockers, w)
		}
		assert.Regexp(t, "rows: ns/a, .*, ns/j and 2 more.*"+want+"$", inUse(blockers).Error())
	}
}

func TestWhichUpdatesStartACheck(t *testing.T) {
	for after, want := range map[string]bool{
		"metadata: {generation: 2}":                                            true,
		"metadata: {finalizers: [a/b]}":                                        true,
		"metadata: {labels: {a: b}}":                                           false,
		"status: {observedGeneration: 1, phase: Failed}":                       false,
		"metadata: {annotations: {" + v1.SyncRequestedAtAnnotation + ": now}}": true,
	} {
		assert.Equal(t, want, connectionChanged(&v1.PostgresConnection{}, parse[v1.PostgresConnection](t, after)), after)
	}
	checked := parse[v1.PostgresConnection](t, "status: {observedGeneration: 1}")
	assert.True(t, connectionChanged(checked, &v1.PostgresConnection{}), "a lost status")

	for after, want := range map[string]bool{
		deleted:                     true,
		"metadata: {uid: new}":      true,
		"metadata: {generation: 2}": false,
		"status: {rows: 1}":         true,
		"status: {phase: Failed}":   true,
		"status: {table: t}":        true,
		"metadata: {finalizers: [" + v1.CleanupFinalizer + "]}": true,
	} {
		assert.Equal(t, want, writerChanged(&v1.PostgresWriter{}, parse[v1.PostgresWriter](t, after)), after)
	}
}
