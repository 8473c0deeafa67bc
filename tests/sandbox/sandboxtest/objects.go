package sandboxtest

import (
	"context"
	"testing"

	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// DeleteAll deletes a namespace's objects of the list's kind, also during a test's cleanup. It makes a request for each,
// because the API server ends a request for a whole collection after a minute, however many objects are left.
func DeleteAll(t *testing.T, kube client.Client, namespace string, list client.ObjectList) {
	t.Helper()
	ctx := context.WithoutCancel(t.Context())
	require.NoError(t, kube.List(ctx, list, client.InNamespace(namespace)))
	require.NoError(t, meta.EachListItem(list, func(item runtime.Object) error {
		object, ok := item.(client.Object)
		require.True(t, ok, "a %T has no metadata", item)
		return client.IgnoreNotFound(kube.Delete(ctx, object))
	}))
}
