// Command bench measures the real manager against what the API server and PostgreSQL allow, in one run.
// docs/performance.md has the method. It reads /proc, and so needs Linux.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/signal"
	"slices"
	"strings"
)

type options struct {
	// rounds is how often each side of a comparison is measured; fleetRounds replaces it for bursts of writers.
	rounds, fleetRounds int
	// burst is the number of writers that are created at once, and writers that of a large installation.
	burst, writers int
	// rows is the larger size. The smaller is a tenth of it.
	rows  int
	edits int
}

type scenario struct {
	name string
	run  func(context.Context, *rig) error
}

var scenarios = append(
	[]scenario{
		{"rows", benchRows},
		{"order", benchOrder},
		{"distant", benchDistant},
		{"chain", benchChain},
		{"tables", benchTables},
		{"plan", benchPlan},
		{"unrelated", benchUnrelated},
		{"writers", benchWriters},
		{"webhooks", benchWebhooks},
		{"watch", benchWatch},
		{"busy", benchBusyTable},
		{"crowd", benchCrowd},
		{"scale", benchScale},
		{"history", benchHistory},
		{"hashed", benchHashed},
		{"lookups", benchLookups},
	},
	memoryScenarios...)

// byDefault are the scenarios behind the headline figures. The others take minutes each, and run when they are named.
const byDefault = "rows,distant,chain,tables,writers"

func main() {
	var o options
	flag.IntVar(&o.rounds, "rounds", 3, "measurements of each side of a comparison")
	flag.IntVar(&o.fleetRounds, "fleet-rounds", 1, "the same for bursts of writers")
	flag.IntVar(&o.burst, "burst", 1000, "the number of writers in the scenarios writers, webhooks, watch and busy")
	flag.IntVar(&o.writers, "writers", 10_000, "the number of writers in the scenarios crowd and scale")
	flag.IntVar(&o.rows, "rows", 100_000, "the larger number of rows")
	flag.IntVar(&o.edits, "edits", 300, "edits for each percentile")
	var all []string
	for _, s := range scenarios {
		all = append(all, s.name)
	}
	only := flag.String("only", byDefault,
		"the scenarios to run, of "+strings.Join(all, ", ")+"; memory stands for all that start with memory/")
	flag.Parse()

	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	figures, err := run(ctx, o, strings.Split(*only, ","))
	stop()
	fmt.Print(figures)
	if err != nil {
		fmt.Fprintln(os.Stderr, "bench:", err)
		os.Exit(1)
	}
}

// run returns the figures that it got, even if a later scenario fails.
func run(ctx context.Context, o options, names []string) (_ findings, err error) {
	if min(o.rounds, o.fleetRounds, o.edits) < 1 || min(o.burst, o.writers) < 100 || o.rows < 1000 {
		return findings{}, errors.New("rounds and edits must be at least 1, -burst and -writers at least 100, and -rows at least 1000")
	}
	var chosen []scenario
	for _, name := range names {
		meant := slices.DeleteFunc(slices.Clone(scenarios), func(s scenario) bool { return !strings.HasPrefix(s.name+"/", name+"/") })
		if len(meant) == 0 {
			return findings{}, fmt.Errorf("there is no scenario %q; see -help", name)
		}
		chosen = append(chosen, meant...)
	}
	if slices.Contains(names[:len(names)-1], "scale") {
		return findings{}, errors.New("the scenario scale leaves its writers behind: name it last")
	}
	r, err := startRig(ctx, o)
	if err != nil {
		return findings{}, err
	}
	defer func() { err = errors.Join(err, r.close()) }()
	for _, s := range chosen {
		if err := inOrder(func() error { return r.restart(ctx) }, func() error { return s.run(ctx, r) }); err != nil {
			return r.findings, fmt.Errorf("%s: %w", s.name, err)
		}
	}
	return r.findings, nil
}

func progress(format string, args ...any) { fmt.Fprintf(os.Stderr, format+"\n", args...) }
