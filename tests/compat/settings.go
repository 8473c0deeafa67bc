package compat

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os/exec"
	"regexp"
	"slices"
)

var (
	// helpEntry matches a flag in --help: its name, its value's placeholder, its variable and its description.
	helpEntry = regexp.MustCompile(`(?m)^  (--\S+)( [^\s\[]+)?(?:  \[\$(\w+)\])?\n(.*)`)
	// A default of several words is prose, which may be reworded.
	helpDefault  = regexp.MustCompile(`; default: (\S+)$`)
	variableName = regexp.MustCompile(`\b(PG[A-Z]+|[A-Z]+(_[A-Z]+)+)\b`)
)

// Flags compares the --help of two managers: each flag, whether it takes a value, its variable and its default.
func Flags(ctx context.Context, before, after string) ([]string, error) {
	return compare("flag", before, after, func(manager string) (map[string]bool, error) {
		help, err := exec.CommandContext(ctx, manager, "--help").Output()
		if err != nil {
			return nil, fmt.Errorf("%s --help: %w", manager, err)
		}
		offers := map[string]bool{}
		for _, entry := range helpEntry.FindAllStringSubmatch(string(help), -1) {
			name, takesValue, variable, usage := entry[1], entry[2] != "", entry[3], entry[4]
			if takesValue {
				offers[name] = true
			} else {
				offers[name+" as a switch"] = true
			}
			if variable != "" {
				offers[name+" as the variable "+variable] = true
			}
			if byDefault := helpDefault.FindStringSubmatch(usage); byDefault != nil {
				offers[name+" with the default "+byDefault[1]] = true
			}
		}
		return offers, nil
	})
}

// Variables compares the environment variables that two managers act on as they start, which covers those that have no
// flag. It tries every such name that the earlier one's source mentions.
func Variables(ctx context.Context, beforeSource, before, after string) ([]string, error) {
	names, err := Mentions(beforeSource, variableName)
	if err != nil {
		return nil, err
	}
	return compare("variable", before, after, func(manager string) (map[string]bool, error) {
		read, err := variablesRead(ctx, manager, slices.Sorted(maps.Keys(names)))
		names = read // The later manager need not be asked about the rest.
		return read, err
	})
}

// variablesRead are those for which a nonsensical value changes the manager's complaint.
func variablesRead(ctx context.Context, manager string, names []string) (map[string]bool, error) {
	read := map[string]bool{}
	// Some variables are read only beside a host, and the host shows only by what it makes acceptable.
	for _, base := range [][]string{{}, {"PGHOST=127.0.0.1"}, {"PGUSER=someone"}} {
		usual, err := complaint(ctx, manager, base)
		if err != nil {
			return nil, err
		}
		for _, name := range names {
			if read[name] {
				continue
			}
			said, err := complaint(ctx, manager, append(slices.Clone(base), name+"=non:sense"))
			if err != nil {
				return nil, err
			}
			if said != usual {
				read[name] = true
			}
		}
	}
	return read, nil
}

// complaint is why the manager refuses to start. A malformed address stops it once it has read its settings, before it
// listens or connects anywhere.
func complaint(ctx context.Context, manager string, env []string) (string, error) {
	cmd := exec.CommandContext(ctx, manager, "--webhook-host=[")
	cmd.Env = append([]string{"HOME=/nonexistent"}, env...)
	said, err := cmd.CombinedOutput()
	if exit, ok := errors.AsType[*exec.ExitError](err); ok && exit.Exited() {
		return string(said), nil
	}
	return "", errors.Join(fmt.Errorf("%s should have refused its address, and says: %s", manager, said), err)
}
