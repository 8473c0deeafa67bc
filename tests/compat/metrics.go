package compat

import (
	"fmt"
	"regexp"
	"strings"
)

var (
	metricName = regexp.MustCompile(`^postgreswriter_\w+$`)
	metricLine = regexp.MustCompile(`(?m)^# TYPE (postgreswriter_\w+ \w+)$|^(postgreswriter_.*) \S+$`)
	// Which connections have a series depends on which have been used lately.
	connectionLabel = regexp.MustCompile(`connection="[^"]*"`)
)

// Metrics compares two managers' /metrics pages for the same resources: each of the project's metrics with its type,
// and each series with its labels. It fails if the earlier page lacks a metric that the earlier source has.
func Metrics(beforeSource, before, after string) ([]string, error) {
	names, err := Mentions(beforeSource, metricName)
	if err != nil {
		return nil, err
	}
	for name := range names {
		if !strings.Contains(before, "# TYPE "+name+" ") {
			return nil, fmt.Errorf("the earlier release has not served %s, so it cannot be compared", name)
		}
	}
	return compare("metric", before, after, func(page string) (map[string]bool, error) {
		return setOf(metricLine.FindAllStringSubmatch(page, -1), func(line []string) string {
			return line[1] + connectionLabel.ReplaceAllString(line[2], "connection")
		}), nil
	})
}
