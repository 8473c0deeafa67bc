package docs

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	flux "github.com/fluxcd/kustomize-controller/api/v1"
	olm "github.com/operator-framework/api/crds"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/yaml"

	"github.com/postgreswriter/postgres-writer-operator/internal/rows"
	"github.com/postgreswriter/postgres-writer-operator/tests/sandbox"
	"github.com/postgreswriter/postgres-writer-operator/tests/sandbox/sandboxtest"
)

var (
	fence      = regexp.MustCompile("(?ms)^( *)```(\\w*)[^\n]*\n(.*?)^ *```$")
	hereText   = regexp.MustCompile(`(?ms)<<'?EOF'?\n(.*?)^EOF$`)
	repository = regexp.MustCompile(`https://github\.com/postgreswriter/postgres-writer-operator//([\w/]+)\?ref=[\w.]+`)
)

// manifestsOf returns each document of a page's YAML blocks and here-documents. A manifest anywhere else fails the test.
func manifestsOf(t *testing.T, page string) (documents []string) {
	t.Helper()
	for _, block := range fence.FindAllStringSubmatch(page, -1) {
		text := regexp.MustCompile("(?m)^"+block[1]).ReplaceAllString(block[3], "")
		texts := []string{text}
		if block[2] != "yaml" {
			texts = captures(hereText.String(), text)
			assert.NotContains(t, hereText.ReplaceAllString(text, ""), "apiVersion:", "mark the block as yaml, or end the text with EOF")
		}
		for _, text := range texts {
			documents = append(documents, strings.Split(text, "\n---\n")...)
		}
	}
	return documents
}

// judge is a cluster that serves the operator's kinds and OLM's.
type judge struct{ *sandbox.Cluster }

func newJudge(t *testing.T) judge {
	t.Helper()
	cluster := sandboxtest.Start(t, sandbox.Options{}).Cluster
	kube := sandboxtest.NewClient(t, cluster)
	crds := []*apiextensionsv1.CustomResourceDefinition{olm.CatalogSource(), olm.OperatorGroup(), olm.Subscription()}
	for _, crd := range crds {
		require.NoError(t, kube.Create(t.Context(), crd))
	}
	require.NoError(t, cluster.AwaitDiscovery(t.Context(), crds))
	return judge{cluster}
}

func TestEveryManifestInTheManualIsAccepted(t *testing.T) {
	j := newJudge(t)
	checked := 0
	for _, page := range pages(t) {
		for _, document := range manifestsOf(t, read(t, page)) {
			t.Run(filepath.Base(page), func(t *testing.T) { require.NoError(t, j.accept(t, document), document) })
			checked++
		}
	}
	require.Greater(t, checked, len(pages(t)), "the blocks are no longer found")

	for _, mistake := range []string{
		fmt.Sprintf(writerAround, "  table: t\n  colums: []"),
		"apiVersion: example.com/v1\nkind: Unknown\nmetadata: {name: a}",
		"apiVersion: kustomize.toolkit.fluxcd.io/v1\nkind: Kustomization\nspec: {waits: true}",
		"apiVersion: kustomize.config.k8s.io/v1beta1\nkind: Kustomization\nresources: [missing]",
		"deletionPolicy: Keep",
		"spec: {config: {envFrm: []}}",
		"- {price: 9,90}",
	} {
		assert.Error(t, j.accept(t, mistake), "this would pass:\n%s", mistake)
	}
}

func (j judge) accept(t *testing.T, document string) error {
	t.Helper()
	if strings.HasPrefix(document, "- ") {
		_, err := rows.Parse([]byte(document), rows.Options{Format: rows.YAML})
		return err
	}
	var header metav1.PartialObjectMetadata
	if err := yaml.Unmarshal([]byte(document), &header); err != nil {
		return err
	}
	switch header.GroupVersionKind().Group {
	case "kustomize.config.k8s.io":
		return j.build(t, document)
	case flux.GroupVersion.Group:
		// Flux's Go module has its types, but not its CRD.
		return yaml.UnmarshalStrict([]byte(document), &flux.Kustomization{})
	}
	if header.APIVersion == "" {
		return j.acceptExcerpt(t.Context(), document)
	}
	if header.Namespace != "" {
		namespace := "{apiVersion: v1, kind: Namespace, metadata: {name: " + header.Namespace + "}}"
		if _, err := j.KubectlWithInput(t.Context(), namespace, "apply", "--filename=-"); err != nil {
			return err
		}
	}
	return j.apply(t.Context(), document)
}

// apply runs the schema, its rules and the webhooks, and stores nothing: pages reuse names.
func (j judge) apply(ctx context.Context, manifest string) error {
	_, err := j.KubectlWithInput(ctx, manifest, "apply", "--server-side", "--dry-run=server", "--validate=strict", "--filename=-")
	return err
}

const (
	writerAround       = "apiVersion: db.postgreswriter.io/v1\nkind: PostgresWriter\nmetadata: {name: excerpt}\nspec:\n%s"
	subscriptionAround = "apiVersion: operators.coreos.com/v1alpha1\nkind: Subscription\nmetadata: {name: excerpt}\nspec:\n%s"
)

// acceptExcerpt completes some fields of a spec into a writer, or else a Subscription.
func (j judge) acceptExcerpt(ctx context.Context, excerpt string) error {
	var refusals error
	for _, host := range []struct{ around, required string }{
		{writerAround, "{table: t, rows: {yaml: '[]'}}"},
		{subscriptionAround, "{name: a, source: b, sourceNamespace: c}"},
	} {
		var spec map[string]any
		err := errors.Join(yaml.Unmarshal([]byte(host.required), &spec), yaml.Unmarshal([]byte(strings.TrimPrefix(excerpt, "spec:")), &spec))
		text, encodeErr := json.Marshal(spec)
		if err = errors.Join(err, encodeErr); err == nil {
			err = j.apply(ctx, fmt.Sprintf(host.around, "  "+string(text)))
		}
		if err == nil {
			return nil
		}
		refusals = errors.Join(refusals, err)
	}
	return refusals
}

// build builds a kustomization, with the checkout in place of the repository.
func (j judge) build(t *testing.T, kustomization string) error {
	t.Helper()
	dir := t.TempDir()
	require.NoError(t, os.CopyFS(filepath.Join(dir, "config"), os.DirFS(filepath.Join(root, "config"))))
	require.NoError(t, os.WriteFile(filepath.Join(dir, "kustomization.yaml"), []byte(repository.ReplaceAllString(kustomization, "$1")), 0o600))
	_, err := j.Kubectl(t.Context(), "kustomize", dir)
	return err
}

func TestEveryFileOfConfigThatTheManualNamesExists(t *testing.T) {
	for _, page := range pages(t) {
		for _, path := range captures(`\b(config/[\w/*.-]*\w)`, read(t, page)) {
			found, err := filepath.Glob(filepath.Join(root, path))
			require.NoError(t, err)
			assert.NotEmpty(t, found, "%s names %s", page, path)
		}
	}
}
