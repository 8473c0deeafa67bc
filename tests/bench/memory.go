package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	v1 "github.com/postgreswriter/postgres-writer-operator/api/v1"
	"github.com/postgreswriter/postgres-writer-operator/tests/sandbox"
)

// mostMemory leaves a fifth of the pod's 512 MiB unused.
const mostMemory = 400 << 20

// memoryScenario runs a case on a new manager with the pod's memory settings, and then removes the objects that it has made.
func memoryScenario(name string, run func(*memoryCase, context.Context) error) scenario {
	return scenario{"memory/" + name, func(ctx context.Context, r *rig) error {
		progress("memory: %s", name)
		variables, err := memoryVariables()
		if err != nil {
			return err
		}
		before, c := r.box.Operator.Options.Env, &memoryCase{rig: r}
		r.box.Operator.Options.Env = slices.Concat(before, variables)
		defer func() { r.box.Operator.Options.Env = before }()
		return inOrder(func() error { return r.restart(ctx) }, func() error { return run(c, ctx) }, func() error {
			slices.Reverse(c.made)
			return r.discard(ctx, c.made...)
		})
	}}
}

// memoryVariables are those that the kubelet would set from the container's memory limit.
func memoryVariables() (variables []string, err error) {
	path, err := sandbox.ProjectPath("config/manager/manager.yaml")
	if err != nil {
		return nil, err
	}
	var deployment appsv1.Deployment
	text, err := os.ReadFile(path)
	if err = errors.Join(err, yaml.Unmarshal(text, &deployment)); err != nil {
		return nil, err
	}
	container := deployment.Spec.Template.Spec.Containers[0]
	for _, variable := range container.Env {
		if from := variable.ValueFrom; from != nil && from.ResourceFieldRef != nil && from.ResourceFieldRef.Resource == "limits.memory" {
			variables = append(variables, fmt.Sprint(variable.Name, "=", container.Resources.Limits.Memory().Value()))
		}
	}
	return variables, nil
}

// memoryCase is one way to make the manager use much memory.
type memoryCase struct {
	*rig
	made []client.Object
}

func (c *memoryCase) create(ctx context.Context, objects ...client.Object) error {
	for _, object := range objects {
		if err := c.kube.Create(ctx, object); err != nil {
			return err
		}
		c.made = append(c.made, object)
	}
	return nil
}

// ownConnection lets a writer run beside all others, as those of different tenants do.
func (c *memoryCase) ownConnection(ctx context.Context, w *v1.PostgresWriter) error {
	w.Spec.ConnectionRef = &v1.ConnectionReference{Name: w.Name}
	spec := v1.PostgresConnectionSpec{SecretRef: v1.CredentialsReference{Name: connectionName}}
	return c.create(ctx, &v1.PostgresConnection{ObjectMeta: named(w.Name), Spec: spec})
}

// awaitReason waits until the writers' Ready conditions have the reason for their present specs.
func (c *memoryCase) awaitReason(ctx context.Context, reason v1.Reason, writers ...*v1.PostgresWriter) error {
	for _, w := range writers {
		err := sandbox.AwaitWithin(ctx, patience, func(ctx context.Context) error {
			err := c.kube.Get(ctx, client.ObjectKeyFromObject(w), w)
			ready := meta.FindStatusCondition(w.Status.Conditions, string(v1.ConditionReady))
			if err == nil && (ready == nil || ready.Reason != string(reason) || ready.ObservedGeneration != w.Generation) {
				err = fmt.Errorf("%s has %+v, not %s", w.Name, ready, reason)
			}
			return err
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// deleteAtOnce returns when all the writers are gone.
func (c *memoryCase) deleteAtOnce(ctx context.Context, writers ...*v1.PostgresWriter) (err error) {
	for _, w := range writers {
		err = errors.Join(err, c.kube.Delete(ctx, w))
	}
	for _, w := range writers {
		err = errors.Join(err, c.discard(ctx, w))
	}
	return err
}

// measure reports the peak of a manager that has been started just before the steps.
func (c *memoryCase) measure(ctx context.Context, work string, steps ...func() error) error {
	if err := inOrder(append([]func() error{func() error { return c.restart(ctx) }}, steps...)...); err != nil {
		return err
	}
	peak, err := c.peakMemory()
	c.report.figure("Peak memory, "+work, peak, mebibytes, mostMemory)
	return err
}
