package sandbox

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"strconv"
	"strings"
)

// MetricsPage is the manager's metrics as it serves them.
func (o *Operator) MetricsPage(ctx context.Context) (string, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, o.MetricsURL, http.NoBody)
	if err != nil {
		return "", err
	}
	request.Close = true // A kept connection would count among the manager's goroutines.
	request.Header.Set("Accept-Encoding", "identity")
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return "", err
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return "", fmt.Errorf("%s answers %s", o.MetricsURL, response.Status)
	}
	page, err := io.ReadAll(response.Body)
	return string(page), err
}

// Series scrapes the manager's metrics. A key is a name with its labels as they are served, such as a_total{b="c"}.
func (o *Operator) Series(ctx context.Context) (map[string]float64, error) {
	page, err := o.MetricsPage(ctx)
	if err != nil {
		return nil, err
	}
	series := map[string]float64{}
	for line := range strings.Lines(page) {
		if strings.HasPrefix(line, "#") {
			continue
		}
		space := strings.LastIndexByte(line, ' ')
		value, err := strconv.ParseFloat(strings.TrimSpace(line[space+1:]), 64)
		if err != nil || space < 0 {
			return nil, fmt.Errorf("%s serves %.200q, which is no series", o.MetricsURL, line)
		}
		series[line[:space]] = value
	}
	return series, nil
}
