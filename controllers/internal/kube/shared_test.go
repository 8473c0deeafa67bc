package kube

import (
	"context"
	"strconv"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// slowReader takes a second, and gives each object the number of its request as its version.
type slowReader struct {
	client.Reader
	requests atomic.Int64
}

func (r *slowReader) Get(ctx context.Context, key client.ObjectKey, into client.Object, _ ...client.GetOption) error {
	into.SetResourceVersion(strconv.FormatInt(r.requests.Add(1), 10))
	into.SetLabels(map[string]string{"name": key.Name})
	time.Sleep(time.Second)
	return ctx.Err()
}

func TestCallersShareOnlyARequestThatIsSentAfterTheyAsked(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		server := &slowReader{}
		shared := NewSharedReader(server)
		var callers sync.WaitGroup
		ask := func(name, version string) {
			callers.Go(func() {
				got := NamespaceMetadata()
				if err := shared.Get(t.Context(), client.ObjectKey{Name: name}, got); err != nil {
					t.Error(err)
					return
				}
				assert.Equal(t, version, got.ResourceVersion)
				assert.Equal(t, map[string]string{"name": name}, got.Labels)
				got.Labels["name"] = "each caller has its own copy"
			})
			synctest.Wait()
		}
		ask("a", "1")
		ask("b", "2")
		impatient, cancel := context.WithCancel(t.Context())
		cancel()
		require.ErrorIs(t, shared.Get(impatient, client.ObjectKey{Name: "a"}, NamespaceMetadata()), context.Canceled)
		for range 10 {
			ask("a", "3")
		}
		callers.Wait()
		assert.EqualValues(t, 3, server.requests.Load())
		assert.Empty(t, shared.latest)
	})
}
