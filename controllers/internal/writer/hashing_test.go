package writer

import (
	"context"
	"testing"
	"testing/synctest"

	"github.com/stretchr/testify/require"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/postgreswriter/postgres-writer-operator/internal/budget"
)

func TestHashingAndSyncsWaitForEachOthersMemory(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		const most = 200 << 20
		woken, large := make(chan client.ObjectKey, 1), writerID{key: client.ObjectKey{Name: "large"}}
		memory, h := newMemoryAndHasher(256<<20, 16, func(key client.ObjectKey) { woken <- key })
		sync := memory.Open(large, "db")
		require.NoError(t, sync.Grow(most))

		reserved := make(chan func(), 1)
		go func() {
			release, _ := h.reserve(context.Background(), 100<<20)
			reserved <- release
		}()
		synctest.Wait()
		require.Empty(t, reserved)
		sync.Close()
		release := <-reserved
		require.Empty(t, woken, "the hasher is no writer")

		sync = memory.Open(large, "db")
		require.ErrorIs(t, sync.Grow(most), budget.ErrWaiting)
		sync.Close()
		release()
		require.Equal(t, large.key, <-woken)
		memory.Open(large, "db").Close()
	})
}
