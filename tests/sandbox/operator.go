package sandbox

import (
	"context"
	"errors"
	"net/http"
	"path/filepath"
	"strings"
	"syscall"
)

// OperatorOptions changes how the manager is run.
type OperatorOptions struct {
	// Env is the manager's environment besides KUBECONFIG, as NAME=value. Nothing is inherited.
	Env []string
	// Flags follow the sandbox's own, and so override them.
	Flags []string
	// Replica gives the manager a webhook port that the API server does not call, so that it can run beside another.
	Replica bool
	// Race builds the manager with the race detector, which on Linux needs a C compiler. A data race ends the manager.
	Race bool
}

// An Operator is the real manager, run as a process. Its methods that start or end it must not be called concurrently.
type Operator struct {
	// Options may be changed while the manager is stopped; Env and Flags apply from the next Start.
	Options OperatorOptions
	// MetricsURL serves the metrics over plain HTTP.
	MetricsURL string
	// WebhookURL is where this manager serves its webhooks, without a path.
	WebhookURL string

	cluster *Cluster
	dir     *scratchDir
	manager *process

	webhookPort                          *port
	metricsPort, healthPort, replicaPort port
}

// StartOperator builds the cluster's manager, runs it with only its generated RBAC, and waits until it is ready.
func (c *Cluster) StartOperator(ctx context.Context, options OperatorOptions) (*Operator, error) {
	dir, err := newScratchDir("", "operator")
	if err != nil {
		return nil, err
	}
	o := &Operator{Options: options, cluster: c, dir: dir, webhookPort: &c.webhookPort}
	if err = o.prepare(ctx); err == nil {
		err = o.Start(ctx)
	}
	if err != nil {
		return nil, errors.Join(err, o.Close())
	}
	return o, nil
}

func (o *Operator) prepare(ctx context.Context) error {
	if err := reservePorts(&o.metricsPort, &o.healthPort, &o.replicaPort); err != nil {
		return err
	}
	if o.Options.Replica {
		o.webhookPort = &o.replicaPort
	}
	o.MetricsURL = "http://" + o.metricsPort.address() + "/metrics"
	o.WebhookURL = "https://" + o.webhookPort.address()
	if err := o.cluster.authority.writeServerFiles(o.dir.path); err != nil {
		return err
	}
	if err := o.cluster.writeOperatorKubeconfig(ctx, o.file("kubeconfig")); err != nil {
		return err
	}
	return placeManager(ctx, o.cluster.source, o.file("manager"), o.Options.Race)
}

// Start runs a stopped manager again, on the same ports, and waits until it is ready.
func (o *Operator) Start(ctx context.Context) (err error) {
	if o.manager.running() {
		return nil
	}
	o.manager, err = launch{
		path: o.file("manager"),
		log:  o.LogFile(),
		// A home of its own keeps the developer's .pgpass and .postgresql out. A data race ends the manager at once.
		env: append([]string{"KUBECONFIG=" + o.file("kubeconfig"), "HOME=" + o.dir.path, "GORACE=halt_on_error=1"},
			o.Options.Env...),
		args: append([]string{
			"--metrics-bind-address=" + o.metricsPort.address(),
			"--metrics-secure=false",
			"--health-probe-bind-address=" + o.healthPort.address(),
			"--leader-election-namespace=" + OperatorNamespace,
			"--webhook-cert-path=" + o.dir.path,
			"--webhook-host=" + loopback,
			"--webhook-port=" + o.webhookPort.String(),
		}, o.Options.Flags...),
	}.serve(ctx, answersOK(http.DefaultClient, "http://"+o.healthPort.address()+"/readyz"))
	return err
}

// Stop sends SIGTERM and waits. It fails unless the manager ends with status 0.
func (o *Operator) Stop() error {
	defer func() { o.manager = nil }()
	return o.manager.stop(syscall.SIGTERM)
}

// Kill sends SIGKILL and waits.
func (o *Operator) Kill() {
	if o.manager.running() {
		o.manager.kill()
		o.manager = nil
	}
}

// Signal sends a signal, such as SIGSTOP or SIGCONT, to a running manager.
func (o *Operator) Signal(sig syscall.Signal) { o.manager.signal(sig) }

// PID is the manager's process id, or 0 while it is not running.
func (o *Operator) PID() int {
	if !o.manager.running() {
		return 0
	}
	return o.manager.pid
}

// Close ends the manager and removes its files. It fails if the manager had crashed.
func (o *Operator) Close() error {
	o.Kill()
	crash := o.Stop()
	releasePorts(&o.metricsPort, &o.healthPort, &o.replicaPort)
	return errors.Join(crash, o.dir.remove())
}

// Logs is the manager's output, over all its starts.
func (o *Operator) Logs() string { return readLog(o.LogFile()) }

// LogsAbout is the lines of [Operator.Logs] that hold text.
func (o *Operator) LogsAbout(text string) string {
	var about strings.Builder
	for line := range strings.Lines(o.Logs()) {
		if strings.Contains(line, text) {
			about.WriteString(line)
		}
	}
	return about.String()
}

// LogFile is the path of the file that holds [Operator.Logs].
func (o *Operator) LogFile() string { return o.file("manager.log") }

func (o *Operator) file(name string) string { return filepath.Join(o.dir.path, name) }
