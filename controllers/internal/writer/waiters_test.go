package writer

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

func TestACommitWakesOnceThoseThatWaitForItsTable(t *testing.T) {
	var ws waiters
	key := func(name string) client.ObjectKey { return client.ObjectKey{Name: name} }
	const plans, limits = 1, 2
	wait := func(name string, tables ...uint32) []client.ObjectKey {
		return ws.record(key(name), ws.now(), nil, tables)
	}
	commit := func(table uint32) []client.ObjectKey { return ws.record(key("other"), ws.now(), []uint32{table}, nil) }

	for _, name := range []string{"child", "recovered", "deleted"} {
		assert.Empty(t, wait(name, plans, limits))
	}
	assert.Empty(t, wait("recovered"))
	ws.forget(key("deleted"))
	assert.Empty(t, commit(3))
	assert.Equal(t, []client.ObjectKey{key("child")}, commit(plans))
	assert.Empty(t, commit(limits))
	assert.Empty(t, ws.byTable)

	start := ws.now()
	commit(plans)
	assert.Equal(t, []client.ObjectKey{key("slow")}, ws.record(key("slow"), start, nil, []uint32{plans}), "the commit came during its sync")
	assert.Empty(t, ws.record(key("tree"), ws.now(), []uint32{plans}, []uint32{plans}), "its own commit is no news")
}
