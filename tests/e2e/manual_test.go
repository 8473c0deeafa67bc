package e2e

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"k8s.io/client-go/tools/clientcmd"
)

// listing is a fenced block of a page of the manual.
type listing struct{ language, text string }

var (
	listingPattern = regexp.MustCompile("(?ms)^```(\\w+)\n(.*?)^```$")
	headingPattern = regexp.MustCompile("(?m)^#{2,} ")
	lineEndSpace   = regexp.MustCompile(`(?m) +$`)
)

// listingsUnder returns the blocks between a heading and the next or, for no heading, all of the page's.
func listingsUnder(t *testing.T, page, heading string) (found []listing) {
	t.Helper()
	text, err := os.ReadFile(filepath.Join("../..", page))
	require.NoError(t, err)
	for _, section := range headingPattern.Split(string(text), -1) {
		if heading == "" || strings.HasPrefix(section, heading+"\n") {
			for _, match := range listingPattern.FindAllStringSubmatch(section, -1) {
				found = append(found, listing{match[1], match[2]})
			}
		}
	}
	require.NotEmpty(t, found, "%s has no code under %q", page, heading)
	return found
}

// listingsIn returns the texts of a page's blocks in one language.
func listingsIn(t *testing.T, page, language string) (texts []string) {
	t.Helper()
	for _, block := range listingsUnder(t, page, "") {
		if block.language == language {
			texts = append(texts, block.text)
		}
	}
	require.NotEmpty(t, texts, "%s has no %s", page, language)
	return texts
}

// readersShell runs scripts as a reader of the manual would: in the repository, with kubectl, psql and DATABASE_URL.
func (s *scene) readersShell() func(script string) (string, error) {
	s.t.Helper()
	config, err := clientcmd.LoadFromFile(box(s.t).Cluster.Kubeconfig)
	require.NoError(s.t, err)
	config.Contexts[config.CurrentContext].Namespace = s.namespace
	kubeconfig := filepath.Join(s.t.TempDir(), "kubeconfig")
	require.NoError(s.t, clientcmd.WriteToFile(*config, kubeconfig))
	kubectl := box(s.t).Cluster.KubectlCommand(s.t.Context())
	path := filepath.Dir(kubectl.Path) + ":" + filepath.Dir(box(s.t).Postgres.Program("psql")) + ":" + os.Getenv("PATH")
	env := slices.Concat(kubectl.Env,
		[]string{"KUBECONFIG=" + kubeconfig, "PATH=" + path, "DATABASE_URL=" + s.db.URL(), "PSQLRC=" + os.DevNull, "LC_ALL=C"})
	return func(script string) (string, error) {
		ctx, cancel := context.WithTimeout(s.t.Context(), 2*patience)
		defer cancel()
		var stderr strings.Builder
		shell := exec.CommandContext(ctx, "sh", "-ec", script)
		shell.Dir, shell.Env, shell.Stderr, shell.WaitDelay = "../..", env, &stderr, time.Second
		out, err := shell.Output()
		if err != nil {
			err = fmt.Errorf("%s%w: %s", script, err, &stderr)
		}
		return strings.TrimRight(lineEndSpace.ReplaceAllString(string(out), ""), "\n"), err
	}
}

// walk runs each script once. One that is followed by its output only reads, and is repeated until it prints that.
func (s *scene) walk(steps []listing, folder string) {
	s.t.Helper()
	shell := s.readersShell()
	files, err := shell("cat config/samples/" + folder + "/*")
	require.NoError(s.t, err)
	for i, step := range steps {
		switch {
		case step.language == "yaml":
			require.Contains(s.t, files+"\n", step.text, "an excerpt is not in the example's files")
		case step.language != "sh":
		case i+1 < len(steps) && steps[i+1].language == "text":
			s.await(func() error {
				out, err := shell(step.text)
				if err == nil && out+"\n" != steps[i+1].text {
					err = fmt.Errorf("%sprinted\n%s\nwant\n%s", step.text, out, steps[i+1].text)
				}
				return err
			})
		default:
			_, err := shell(step.text)
			require.NoError(s.t, err)
		}
	}
}
