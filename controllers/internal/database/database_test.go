package database

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation"
	"sigs.k8s.io/yaml"

	v1 "github.com/postgreswriter/postgres-writer-operator/api/v1"
	"github.com/postgreswriter/postgres-writer-operator/controllers/internal/kube"
	"github.com/postgreswriter/postgres-writer-operator/internal/fault"
	"github.com/postgreswriter/postgres-writer-operator/internal/manifest"
)

func TestWhatASharedConnectionAllowsAnotherNamespace(t *testing.T) {
	const ours, theirs = "namespaceSelector: {matchLabels: {team: a}}", "namespaceSelector: {matchLabels: {team: b}}"
	namespace := &metav1.ObjectMeta{Name: "shop", Labels: map[string]string{"team": "a"}}
	for name, c := range map[string]struct {
		allow string
		want  v1.Reason
	}{
		"not shared":                  {"null", v1.ReasonNotAllowed},
		"selected":                    {"{" + ours + ", tables: [t], cascade: true}", ""},
		"not selected":                {"{" + theirs + ", tables: [t]}", v1.ReasonNotAllowed},
		"selected, a bad table":       {"{" + ours + ", tables: [t*]}", v1.ReasonInvalidConnection},
		"not selected, a bad table":   {"{" + theirs + ", tables: [t*]}", v1.ReasonNotAllowed},
		"a selector that may mean it": {"{namespaceSelector: {matchLabels: {'a b': c}}, tables: [t]}", v1.ReasonInvalidConnection},
	} {
		var allow *v1.Allow
		require.NoError(t, yaml.UnmarshalStrict([]byte(c.allow), &allow))
		got, err := manifest.ConnectionPermissions(&v1.PostgresConnection{
			ObjectMeta: metav1.ObjectMeta{Namespace: "data", Name: "db"}, Spec: v1.PostgresConnectionSpec{Allow: allow},
		}, namespace)
		if c.want != "" {
			assert.True(t, fault.HasReason(err, c.want), "%s: %v", name, err)
			continue
		}
		require.NoError(t, err)
		assert.Equal(t, []bool{true, false, false, false}, []bool{got.Cascade, got.Adoption, got.Advance, got.AdoptOwnRow})
	}
}

func TestWhichNamespacesTheDefaultConnectionServes(t *testing.T) {
	for namespaces, served := range map[string]bool{"": true, "*": true, "a shop": true, "a shops": false} {
		conn, err := NewRegistry(kube.Client{}, &DefaultSettings{Namespaces: strings.Fields(namespaces)}, 16).Find(t.Context(), nil, DefaultKey)
		require.NoError(t, err)
		got, err := conn.Permissions(t.Context(), nil, "shop")
		assert.Equal(t, !served, fault.HasReason(err, v1.ReasonNotAllowed), namespaces)
		assert.Equal(t, []bool{served, false, false, false}, []bool{got.AdoptOwnRow, got.Adoption, got.Cascade, got.Advance}, namespaces)
	}
	_, err := NewRegistry(kube.Client{}, nil, 16).Find(t.Context(), nil, DefaultKey)
	assert.True(t, fault.HasReason(err, v1.ReasonConnectionNotFound))
}

func TestAConnectionGetsAtMostHalfOfTheWorkers(t *testing.T) {
	for _, c := range []struct {
		workers        int
		maxConnections int32
		want           int
	}{{100, 0, v1.DefaultMaxConnections}, {100, 3, 3}, {16, 50, 8}, {1, 50, 1}} {
		object := &v1.PostgresConnection{Spec: v1.PostgresConnectionSpec{MaxConnections: c.maxConnections}}
		assert.Equal(t, c.want, NewRegistry(kube.Client{}, nil, c.workers).For(object).poolSize, c)
	}
}

func TestTheSavedSecretHasAValidNameForAnyConnection(t *testing.T) {
	long := strings.Repeat("a", 199)
	for name, want := range map[string]string{"db": "db", long + ".b" + strings.Repeat("c", 52): long} {
		got := savedKey(&v1.PostgresConnection{ObjectMeta: metav1.ObjectMeta{Name: name, UID: "12345678-9abc"}}).Name
		assert.Equal(t, want+"-cleanup-12345678", got)
		assert.Empty(t, validation.IsDNS1123Subdomain(got))
	}
}
