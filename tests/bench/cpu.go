package main

import (
	"bytes"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"time"
)

// programs are those whose CPU time is told apart, by the names that Linux has for them.
var programs = []string{"kube-apiserver", "etcd", "manager", "postgres", "bench"}

// cpuTimes are seconds, by program.
type cpuTimes map[string]float64

// readCPU adds up this process, its children and theirs. It includes PostgreSQL's sessions that have ended.
func readCPU() cpuTimes {
	const ticksPerSecond = 100
	type process struct {
		name, parent string
		fields       []string
	}
	all := map[string]process{}
	files, _ := filepath.Glob("/proc/[0-9]*/stat")
	for _, file := range files {
		if stat, err := os.ReadFile(file); err == nil && len(stat) > 0 {
			end := bytes.LastIndexByte(stat, ')')
			id, name, _ := strings.Cut(string(stat[:end]), " (")
			fields := strings.Fields(string(stat[end+1:]))
			all[id] = process{name, fields[1], fields}
		}
	}
	used, self := cpuTimes{}, strconv.Itoa(os.Getpid())
	for id, p := range all {
		if id != self && p.parent != self && all[p.parent].parent != self {
			continue
		}
		for _, field := range p.fields[11:15] {
			ticks, _ := strconv.ParseFloat(field, 64)
			used[p.name] += ticks / ticksPerSecond
		}
	}
	return used
}

func (c cpuTimes) total() (sum float64) {
	for _, used := range c {
		sum += used
	}
	return sum
}

// awaitQuiet waits until the programs use less than a quarter of a core, or for two minutes.
func awaitQuiet(ctx context.Context) {
	const step = 500 * time.Millisecond
	ctx, cancel := context.WithTimeout(ctx, 2*time.Minute)
	defer cancel()
	for ctx.Err() == nil {
		before := readCPU().total()
		if pause(ctx, step); readCPU().total()-before < step.Seconds()/4 {
			return
		}
	}
}

// cpuProfile is the rows of a Markdown table of CPU time.
type cpuProfile [][]string

// add records what was used for each of so many units of work.
func (p *cpuProfile) add(work string, used cpuTimes, units int) {
	row, total := []string{work}, 0.
	for _, program := range programs {
		each := 1000 * used[program] / float64(units)
		row, total = append(row, fmt.Sprintf("%.1f", each)), total+each
	}
	*p = append(*p, append(row, fmt.Sprintf("%.1f", total)))
}

// charge adds what work uses.
func (c *cpuTimes) charge(work func() error) error {
	if *c == nil {
		*c = cpuTimes{}
	}
	before := readCPU()
	err := work()
	for program, after := range readCPU() {
		(*c)[program] += after - before[program]
	}
	return err
}
