package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os/exec"
	"path/filepath"
	"strings"
	"time"

	"github.com/postgreswriter/postgres-writer-operator/tests/sandbox"
)

// patience is how long the operator gets for a step.
const patience = time.Minute

type action func(context.Context) error

// A terminal runs real commands and shows them with their output.
type terminal struct {
	sandbox *sandbox.Sandbox
	dir     string
	out     io.Writer
}

func (t terminal) cat(path string) action {
	return func(ctx context.Context) error { return t.show(exec.CommandContext(ctx, "cat", path), "") }
}

func (t terminal) kubectl(args ...string) action { return t.kubectlPrinting("", args...) }

func (t terminal) kubectlPrinting(want string, args ...string) action {
	return func(ctx context.Context) error { return t.show(t.sandbox.Cluster.KubectlCommand(ctx, args...), want) }
}

func (t terminal) psql(want, sql string) action {
	return func(ctx context.Context) error {
		cmd := exec.CommandContext(ctx, t.sandbox.Postgres.Program("psql"), "-X", "-c", sql)
		cmd.Env = append(sandbox.ClientEnv(), t.sandbox.Database.Env()...)
		return t.show(cmd, want)
	}
}

// students waits until the table holds exactly want, written as PostgreSQL prints a record, and shows it.
func (t terminal) students(want string) action {
	return func(ctx context.Context) error {
		ctx, cancel := context.WithTimeout(ctx, patience)
		defer cancel()
		conn, err := t.sandbox.Database.Connect(ctx)
		if err != nil {
			return err
		}
		defer conn.Close(ctx)
		err = sandbox.Await(ctx, func(ctx context.Context) error {
			var got string
			err := conn.QueryRow(ctx, "SELECT coalesce(string_agg(s::text, ' '), '') FROM students s").Scan(&got)
			if err == nil && got != want {
				return fmt.Errorf("students holds %q, not %q", got, want)
			}
			return err
		})
		if err != nil {
			return err
		}
		return t.psql("", "SELECT * FROM students")(ctx)
	}
}

// show fails unless the command succeeds and prints want.
func (t terminal) show(cmd *exec.Cmd, want string) error { return t.showExiting(cmd, 0, want) }

func (t terminal) showExiting(cmd *exec.Cmd, code int, want string) error {
	name := filepath.Base(cmd.Path)
	fmt.Fprintf(t.out, "\n$ %s %s\n", name, sandbox.ShellLine(cmd.Args[1:]...))
	cmd.Dir = t.dir
	output, err := cmd.CombinedOutput()
	fmt.Fprintln(t.out, strings.TrimRight(string(output), "\n"))
	if cmd.ProcessState.ExitCode() != code {
		return errors.Join(fmt.Errorf("%s did not exit with code %d", name, code), err)
	}
	if !strings.Contains(string(output), want) {
		return fmt.Errorf("%s did not print %q", name, want)
	}
	return nil
}
