package install_test

import (
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/postgreswriter/postgres-writer-operator/tests/sandbox"
	"github.com/postgreswriter/postgres-writer-operator/tests/sandbox/sandboxtest"
)

func TestAnOverlayMovesEverythingToAnotherNamespace(t *testing.T) {
	t.Parallel()
	cluster := sandboxtest.StartCluster(t)
	url, _ := publish(t)
	overlay := writeFile(t, "kustomization.yaml", "namespace: elsewhere\nresources: ['"+url+"//config/default?ref=main']\n")

	manifests := sandboxtest.Kubectl(t, cluster, "kustomize", filepath.Dir(overlay))
	assert.Contains(t, manifests, "namespace: elsewhere")
	assert.NotContains(t, manifests, sandbox.OperatorNamespace)
}
