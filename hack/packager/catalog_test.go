package main

import (
	"bufio"
	"context"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/blang/semver/v4"
	operators "github.com/operator-framework/api/pkg/operators/v1alpha1"
	"github.com/operator-framework/operator-registry/alpha/property"
	"github.com/operator-framework/operator-registry/pkg/api"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"google.golang.org/grpc"
	"google.golang.org/grpc/credentials/insecure"
	health "google.golang.org/grpc/health/grpc_health_v1"
)

const operator = "postgres-writer-operator"

// bundleWith is an edited copy of the project's bundle.
func bundleWith(t *testing.T, edit func(*operators.ClusterServiceVersion)) string {
	t.Helper()
	dir := t.TempDir()
	require.NoError(t, os.CopyFS(dir, os.DirFS("../../bundle")))
	require.NoError(t, editEach(filepath.Join(dir, "manifests"), "ClusterServiceVersion", func(csv *operators.ClusterServiceVersion) error {
		edit(csv)
		return nil
	}))
	return dir
}

func bundleOf(t *testing.T, version string) string {
	t.Helper()
	return bundleWith(t, func(csv *operators.ClusterServiceVersion) {
		csv.Name, csv.Spec.Version.Version = operator+".v"+version, semver.MustParse(version)
	})
}

// servedUpgrade is the bundle that OLM gets from a catalog of these bundles, for an installed version.
func servedUpgrade(t *testing.T, installed string, bundles ...string) *api.Bundle {
	t.Helper()
	catalog, err := render(t.Context(), bundles, "")
	require.NoError(t, err)
	dir := t.TempDir()
	require.NoError(t, write(catalog, dir))

	ctx, stop := context.WithCancel(t.Context())
	said, out := io.Pipe()
	ended := make(chan error, 1)
	go func() {
		err := serve(ctx, dir, "127.0.0.1:0", out)
		out.CloseWithError(err)
		ended <- err
	}()
	defer func() { stop(); assert.NoError(t, <-ended) }()
	line, err := bufio.NewReader(said).ReadString('\n')
	require.NoError(t, err)
	conn, err := grpc.NewClient(strings.Fields(line)[2], grpc.WithTransportCredentials(insecure.NewCredentials()))
	require.NoError(t, err)
	defer conn.Close()

	state, err := health.NewHealthClient(conn).Check(ctx, &health.HealthCheckRequest{})
	require.NoError(t, err)
	assert.Equal(t, health.HealthCheckResponse_SERVING, state.GetStatus())
	next, err := api.NewRegistryClient(conn).GetBundleThatReplaces(ctx,
		&api.GetReplacementRequest{PkgName: operator, ChannelName: "stable", CsvName: operator + ".v" + installed})
	require.NoError(t, err)
	return next
}

func TestACatalogOfOneBundleUpgradesTheReleaseThatItReplaces(t *testing.T) {
	bundle := bundleWith(t, func(csv *operators.ClusterServiceVersion) {
		csv.Name, csv.Spec.Version.Version, csv.Spec.Replaces = operator+".v2.0.0", semver.MustParse("2.0.0"), operator+".v1.9.0"
	})
	assert.Equal(t, "2.0.0", servedUpgrade(t, "1.9.0", bundle).GetVersion())
}

func TestOLMIsServedTheNewestVersionAsAnUpgrade(t *testing.T) {
	next := servedUpgrade(t, "1.9.0", bundleOf(t, "1.10.0"), bundleOf(t, "1.9.0"))
	assert.Equal(t, "1.10.0", next.GetVersion())
	assert.Empty(t, next.GetBundlePath(), "OLM would pull an image")
	assert.Contains(t, strings.Join(next.GetObject(), ""), `"kind":"CustomResourceDefinition"`)
}

func TestAPublishedCatalogRefersToTheBundleImage(t *testing.T) {
	catalog, err := render(t.Context(), []string{bundleOf(t, "2.0.0")}, "registry.example.com/bundle")
	require.NoError(t, err)
	assert.Equal(t, "registry.example.com/bundle:v2.0.0", catalog.Bundles[0].Image)
	assert.NotEmpty(t, catalog.Packages[0].Icon.Data)
	properties, err := property.Parse(catalog.Bundles[0].Properties)
	require.NoError(t, err)
	assert.Empty(t, properties.BundleObjects)
	assert.Len(t, properties.CSVMetadatas, 1)
}

func TestMistakesAreNamed(t *testing.T) {
	_, err := render(t.Context(), []string{filepath.Join(t.TempDir(), "bundel")}, "")
	require.ErrorContains(t, err, "is not a bundle folder")
	_, err = render(t.Context(), []string{bundleOf(t, "1.0.0"), bundleOf(t, "1.0.0")}, "")
	require.ErrorContains(t, err, "another VERSION")
	require.ErrorContains(t, validate(t.Context(), t.TempDir()), "run make catalog")

	renamed := bundleWith(t, func(csv *operators.ClusterServiceVersion) {
		csv.Spec.CustomResourceDefinitions.Owned[0].SpecDescriptors[0].Path = "tabel"
	})
	require.ErrorContains(t, finish(filepath.Join(renamed, "manifests"), time.Now()), "there is no field spec.tabel")
}

func TestAChannelWithTwoHeadsIsInvalid(t *testing.T) {
	catalog, err := render(t.Context(), []string{bundleOf(t, "1.0.0"), bundleOf(t, "1.1.0")}, "")
	require.NoError(t, err)
	catalog.Channels[0].Entries[1].Replaces = ""
	dir := t.TempDir()
	require.NoError(t, write(catalog, dir))
	require.ErrorContains(t, validate(t.Context(), dir), "multiple channel heads")
}
