package main

import (
	"bytes"
	"cmp"
	"context"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"text/template"

	operators "github.com/operator-framework/api/pkg/operators/v1alpha1"
	"github.com/operator-framework/operator-registry/alpha/action"
	"github.com/operator-framework/operator-registry/alpha/action/migrations"
	"github.com/operator-framework/operator-registry/alpha/declcfg"
	"github.com/spf13/cobra"
)

const channel = "stable"

func renderCommand() *cobra.Command {
	var output, repository string
	cmd := &cobra.Command{
		Use:   "render --output CATALOG BUNDLE...",
		Short: "Write a catalog whose stable channel holds these bundle folders, each version replacing the one below",
		Args:  cobra.MinimumNArgs(1),
		RunE: func(cmd *cobra.Command, bundles []string) error {
			if output == "" {
				return errors.New("give the catalog's folder with --output")
			}
			catalog, err := render(cmd.Context(), bundles, repository)
			if err != nil {
				return err
			}
			return write(catalog, output)
		},
	}
	cmd.Flags().StringVarP(&output, "output", "o", "", "the catalog's folder")
	cmd.Flags().StringVar(&repository, "bundle-repository", "",
		"refer to each bundle as the image REPOSITORY:vVERSION; without it, the catalog embeds the bundles' objects")
	return cmd
}

func validateCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "validate CATALOG",
		Short: "Check a catalog's schemas and upgrade graph",
		Args:  cobra.ExactArgs(1),
		RunE:  func(cmd *cobra.Command, args []string) error { return validate(cmd.Context(), args[0]) },
	}
}

func validate(ctx context.Context, dir string) error {
	catalog, err := declcfg.LoadFS(ctx, os.DirFS(dir))
	if err == nil {
		_, err = declcfg.ConvertToModel(*catalog)
	}
	switch {
	case errors.Is(err, fs.ErrNotExist), err == nil && len(catalog.Packages) == 0:
		return fmt.Errorf("%s holds no catalog: run make catalog", dir)
	case err != nil:
		return fmt.Errorf("%s: %w", dir, err)
	}
	return nil
}

func render(ctx context.Context, bundles []string, repository string) (*declcfg.DeclarativeConfig, error) {
	for _, dir := range bundles {
		// The library would take a mistyped folder for an image, and pull it.
		if _, err := os.Stat(filepath.Join(dir, "metadata", "annotations.yaml")); err != nil {
			return nil, fmt.Errorf("%s is not a bundle folder: %w", dir, err)
		}
	}
	renderer := action.Render{Refs: bundles, AllowedRefMask: action.RefBundleDir}
	if repository != "" {
		var err error
		if renderer.ImageRefTemplate, err = template.New("image").Parse(repository + ":v{{.Version}}"); err != nil {
			return nil, fmt.Errorf("--bundle-repository: %w", err)
		}
	}
	catalog, err := renderer.Run(ctx)
	if err != nil {
		return nil, err
	}
	if err := addPackage(catalog); err != nil {
		return nil, err
	}
	// Of a bundle that has an image, this keeps only what OperatorHub shows.
	migration, err := migrations.NewMigrations(migrations.AllMigrations)
	if err != nil {
		return nil, err
	}
	if err := migration.Migrate(catalog); err != nil {
		return nil, err
	}
	_, err = declcfg.ConvertToModel(*catalog)
	return catalog, err
}

// addPackage adds the channel, and the package as its newest version presents it.
func addPackage(catalog *declcfg.DeclarativeConfig) error {
	csvs := make([]operators.ClusterServiceVersion, len(catalog.Bundles))
	for i, bundle := range catalog.Bundles {
		if err := json.Unmarshal([]byte(bundle.CsvJSON), &csvs[i]); err != nil {
			return fmt.Errorf("%s: %w", bundle.Name, err)
		}
	}
	slices.SortFunc(csvs, func(a, b operators.ClusterServiceVersion) int { return a.Spec.Version.Compare(b.Spec.Version.Version) })

	name, previous := catalog.Bundles[0].Package, ""
	stable := declcfg.Channel{Schema: declcfg.SchemaChannel, Package: name, Name: channel}
	for _, csv := range csvs {
		if csv.Name == previous {
			return fmt.Errorf("two bundles are both %s: generate one with another VERSION", csv.Name)
		}
		// The oldest bundle still upgrades the release before it, though that one can no longer be installed from here.
		stable.Entries = append(stable.Entries, declcfg.ChannelEntry{Name: csv.Name, Replaces: cmp.Or(previous, csv.Spec.Replaces)})
		previous = csv.Name
	}

	newest := csvs[len(csvs)-1]
	pkg := declcfg.Package{Schema: declcfg.SchemaPackage, Name: name, DefaultChannel: channel, Description: newest.Annotations["description"]}
	if icons := newest.Spec.Icon; len(icons) > 0 {
		data, err := base64.StdEncoding.DecodeString(icons[0].Data)
		if err != nil {
			return fmt.Errorf("the icon of %s: %w", newest.Name, err)
		}
		pkg.Icon = &declcfg.Icon{Data: data, MediaType: icons[0].MediaType}
	}
	catalog.Packages, catalog.Channels = []declcfg.Package{pkg}, []declcfg.Channel{stable}
	return nil
}

//nolint:gosec // The catalog is public, and its image is served by another user than its builder.
func write(catalog *declcfg.DeclarativeConfig, root string) error {
	var text bytes.Buffer
	if err := declcfg.WriteYAML(*catalog, &text); err != nil {
		return err
	}
	dir := filepath.Join(root, catalog.Packages[0].Name)
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return err
	}
	return os.WriteFile(filepath.Join(dir, "catalog.yaml"), text.Bytes(), 0o644)
}
