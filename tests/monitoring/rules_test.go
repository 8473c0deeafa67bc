package monitoring

import (
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	monitoringv1 "github.com/prometheus-operator/prometheus-operator/pkg/apis/monitoring/v1"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/util/intstr"
	"sigs.k8s.io/yaml"

	"github.com/postgreswriter/postgres-writer-operator/tests/sandbox"
)

const manual = "https://github.com/postgreswriter/postgres-writer-operator/blob/main/docs/monitoring.md#"

func alerts(t *testing.T) monitoringv1.RuleGroup {
	t.Helper()
	var rules monitoringv1.PrometheusRule
	require.NoError(t, yaml.UnmarshalStrict(readFile(t, "config/monitoring/alerts.yaml"), &rules))
	require.Len(t, rules.Spec.Groups, 1)
	require.NotEmpty(t, rules.Spec.Groups[0].Rules)
	return rules.Spec.Groups[0]
}

// panels are the dashboard's queries as rules, which is how promtool takes queries.
func panels(t *testing.T) monitoringv1.RuleGroup {
	t.Helper()
	var dashboard struct {
		Panels []struct {
			Title   string
			Targets []struct{ Expr string }
		}
	}
	require.NoError(t, json.Unmarshal(readFile(t, "config/monitoring/postgres-writer.json"), &dashboard))
	require.NotEmpty(t, dashboard.Panels)
	group := monitoringv1.RuleGroup{Name: "dashboard"}
	for i, panel := range dashboard.Panels {
		require.NotEmpty(t, panel.Targets, panel.Title)
		for j, target := range panel.Targets {
			query := strings.ReplaceAll(target.Expr, "$__rate_interval", "5m")
			group.Rules = append(group.Rules, monitoringv1.Rule{Record: fmt.Sprintf("panel%d:query%d", i+1, j+1), Expr: intstr.FromString(query)})
		}
	}
	return group
}

// promtool runs in a folder that has the group as rules.yaml, and the cases as alerts.yaml.
func promtool(t *testing.T, group monitoringv1.RuleGroup, args ...string) {
	t.Helper()
	program, err := sandbox.Promtool(t.Context())
	require.NoError(t, err)
	rules, err := yaml.Marshal(monitoringv1.PrometheusRuleSpec{Groups: []monitoringv1.RuleGroup{group}})
	require.NoError(t, err)
	cmd := exec.CommandContext(t.Context(), program, args...)
	cmd.Dir = t.TempDir()
	require.NoError(t, os.CopyFS(cmd.Dir, os.DirFS("testdata")))
	require.NoError(t, os.WriteFile(filepath.Join(cmd.Dir, "rules.yaml"), rules, 0o600))
	out, err := cmd.CombinedOutput()
	require.NoError(t, err, "%s", out)
}

func TestEachAlertFiresWhenItShouldAndOnlyThen(t *testing.T) {
	t.Parallel()
	promtool(t, alerts(t), "test", "rules", "alerts.yaml")
	cases := string(readFile(t, "tests/monitoring/testdata/alerts.yaml"))
	for _, rule := range alerts(t).Rules {
		assert.Contains(t, cases, "- alertname: "+rule.Alert+"\n", "no case has it fire")
		assert.Contains(t, cases, "- {alertname: "+rule.Alert+",", "no case has it silent")
	}
}

func TestEachAlertLinksToItsRemedy(t *testing.T) {
	t.Parallel()
	var sections, names []string
	for _, heading := range regexp.MustCompile(`(?m)^### (Postgres\w+)$`).FindAllSubmatch(readFile(t, "docs/monitoring.md"), -1) {
		sections = append(sections, string(heading[1]))
	}
	for _, rule := range alerts(t).Rules {
		names = append(names, rule.Alert)
		assert.Equal(t, manual+strings.ToLower(rule.Alert), rule.Annotations["runbook_url"])
	}
	assert.Equal(t, names, sections)
}

func TestTheDashboardsQueriesAreValid(t *testing.T) {
	t.Parallel()
	promtool(t, panels(t), "check", "rules", "rules.yaml")
}

var (
	// A metric's name has an underscore. So may a function's, which a bracket follows.
	selector = regexp.MustCompile(`\b([a-z]+_\w+)(\(|\{[^}]*\})?`)
	matcher  = regexp.MustCompile(`\w+="[^"]*"`)
	grouping = regexp.MustCompile(`by \(([^)]*)\)`)
	ours     = regexp.MustCompile(`\bpostgreswriter_\w+`)
	suffix   = regexp.MustCompile(`_(bucket|sum|count)$`)
)

func TestEveryMetricAndLabelThatIsNamedIsServed(t *testing.T) {
	t.Parallel()
	s := newStage(t)
	s.write("catalogue", "plans", threePlans, "")
	s.shows(values{synced: 1})
	served := slices.Collect(maps.Keys(s.series()))

	for _, rule := range slices.Concat(alerts(t).Rules, panels(t).Rules) {
		assertServed(t, served, rule.Expr.String())
	}

	var families []string
	for _, series := range served {
		if name := ours.FindString(series); name != "" {
			families = append(families, suffix.ReplaceAllString(name, ""))
			assert.Contains(t, string(readFile(t, "docs/monitoring.md")), "| `"+families[len(families)-1]+"` |")
		}
	}
	pages, err := filepath.Glob(root + "docs/*.md")
	require.NoError(t, err)
	for _, page := range append(pages, root+"README.md") {
		for _, name := range ours.FindAllString(string(readFile(t, strings.TrimPrefix(page, root))), -1) {
			assert.Contains(t, families, suffix.ReplaceAllString(name, ""), "in %s", page)
		}
	}
}

// assertServed looks for a series for each selector of a query, with the labels that the query matches and groups by.
func assertServed(t *testing.T, served []string, query string) {
	t.Helper()
	var groupedBy []string
	for _, by := range grouping.FindAllStringSubmatch(query, -1) {
		for label := range strings.SplitSeq(by[1], ", ") {
			groupedBy = append(groupedBy, label+`="`)
		}
	}
	selectors := slices.DeleteFunc(selector.FindAllStringSubmatch(query, -1), func(found []string) bool { return found[2] == "(" })
	assert.NotEmpty(t, selectors, query)
	for _, found := range selectors {
		labels := slices.DeleteFunc(append(matcher.FindAllString(found[2], -1), groupedBy...), func(label string) bool {
			return label == `job="`+job+`"` || label == `pod="` // Prometheus adds them.
		})
		assert.True(t, slices.ContainsFunc(served, func(series string) bool {
			name, has, _ := strings.Cut(series, "{")
			return name == found[1] && !slices.ContainsFunc(labels, func(label string) bool { return !strings.Contains(","+has, ","+label) })
		}), "%s: no series %s has %v", query, found[1], labels)
	}
}
