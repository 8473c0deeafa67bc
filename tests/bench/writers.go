package main

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	coordinationv1 "k8s.io/api/coordination/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	v1 "github.com/postgreswriter/postgres-writer-operator/api/v1"
	"github.com/postgreswriter/postgres-writer-operator/tests/sandbox"
)

// side is one way to bring fleets up and down, and what that has cost.
type side struct {
	name string
	fleet
	create, remove       samples
	createCPU, removeCPU cpuTimes
}

func newSide(name string, f fleet) *side {
	return &side{name: name, fleet: f}
}

func (r *rig) measureFleet(ctx context.Context, s *side) (err error) {
	if s.table, err = r.newTable(ctx, studentColumns); err != nil {
		return err
	}
	stage := func(work func(context.Context) (float64, error), into *samples, cpu *cpuTimes, rows int) error {
		err := cpu.charge(func() error {
			took, err := work(ctx)
			*into = append(*into, took)
			// The API server's cache of v1alpha1 falls behind, and must not catch up in the next measurement's time.
			awaitQuiet(ctx)
			return err
		})
		if err != nil || s.bare != nil {
			return err
		}
		return r.expect(ctx, rows, "SELECT count(*) FROM "+s.table)
	}
	if err := stage(s.fleet.create, &s.create, &s.createCPU, s.size); err != nil {
		return err
	}
	err = stage(s.fleet.remove, &s.remove, &s.removeCPU, 0)
	progress("%d writers, %s: created in %.1f s, deleted in %.1f s", s.size, s.name, s.create, s.remove)
	return err
}

// compareFleets takes the sides in turn, each round in another order. The first is the limit.
func (r *rig) compareFleets(ctx context.Context, rounds int, sides ...*side) error {
	for round := range rounds {
		for _, s := range slices.Concat(sides[round%len(sides):], sides[:round%len(sides)]) {
			if err := r.measureFleet(ctx, s); err != nil {
				return err
			}
		}
	}
	limit := sides[0]
	for _, s := range sides[1:] {
		most := 1.5
		if s.bare != nil {
			most = unbounded
		}
		work := fmt.Sprintf(" %d writers: %s, against %s", s.size, s.name, limit.name)
		r.report.ratio("Create"+work, s.create.median(), limit.create.median(), seconds, most)
		r.report.ratio("Delete"+work, s.remove.median(), limit.remove.median(), seconds, most)
	}
	return nil
}

// benchWriters also has bare clients call the webhooks, which shows what no reconciler could save.
func benchWriters(ctx context.Context, r *rig) (err error) {
	plain, hooked := &comparison{}, &comparison{}
	defer func() { err = errors.Join(err, plain.close(), hooked.close()) }()
	if err := inOrder(func() error { return plain.start(ctx, plain.dropWebhooks) },
		func() error { return hooked.start(ctx, hooked.serveWebhooks) }); err != nil {
		return err
	}
	limit := func(size int) *side { return newSide("bare clients", plain.fleet(size)) }
	operated := func(size int) *side { return newSide("the operator", fleet{kube: r.kube, size: size}) }
	few := r.writers / 10
	fewer := []*side{limit(few), newSide("bare clients with the webhooks", hooked.fleet(few)), operated(few)}
	if err := r.compareFleets(ctx, r.rounds, fewer...); err != nil {
		return err
	}
	for _, s := range fewer {
		r.cpu.add("Create a writer: "+s.name, s.createCPU, few*r.rounds)
	}
	for _, s := range fewer {
		r.cpu.add("Delete a writer: "+s.name, s.removeCPU, few*r.rounds)
	}
	more := operated(r.writers)
	if err := r.compareFleets(ctx, r.fleetRounds, limit(r.writers), more); err != nil {
		return err
	}
	r.report.ratio(fmt.Sprintf("Create %d writers, against %d", r.writers, few), more.create.median(), fewer[2].create.median(), seconds, 11)
	return nil
}

// comparison is a cluster with the same CRDs, in which nothing reconciles.
type comparison struct {
	cluster    *sandbox.Cluster
	replica    *sandbox.Operator
	kube, bare client.WithWatch
}

func (c *comparison) fleet(size int) fleet { return fleet{kube: c.kube, bare: c.bare, size: size} }

func (c *comparison) start(ctx context.Context, prepare func(context.Context) error) (err error) {
	if c.cluster, err = sandbox.StartCluster(ctx); err != nil {
		return err
	}
	if c.kube, err = c.cluster.NewClient(v1.AddToScheme); err != nil {
		return err
	}
	if c.bare, err = c.cluster.NewOperatorClient(ctx, v1.AddToScheme); err != nil {
		return err
	}
	return prepare(ctx)
}

func (c *comparison) dropWebhooks(ctx context.Context) error {
	crd := &apiextensionsv1.CustomResourceDefinition{ObjectMeta: metav1.ObjectMeta{Name: v1.PostgresWriterCRD}}
	return errors.Join(c.kube.DeleteAllOf(ctx, &admissionv1.ValidatingWebhookConfiguration{}),
		c.kube.Patch(ctx, crd, mergePatch(`{"spec":{"conversion":{"strategy":"None","webhook":null}}}`)))
}

// serveWebhooks runs a manager that never gets the lease.
func (c *comparison) serveWebhooks(ctx context.Context) (err error) {
	lease := &coordinationv1.Lease{
		ObjectMeta: metav1.ObjectMeta{Namespace: sandbox.OperatorNamespace, Name: "postgres-writer-operator." + v1.GroupVersion.Group},
		Spec:       coordinationv1.LeaseSpec{HolderIdentity: new("bench"), LeaseDurationSeconds: new(int32(24 * time.Hour / time.Second))},
	}
	if c.replica, err = c.cluster.StartOperator(ctx, sandbox.OperatorOptions{}); err != nil {
		return err
	}
	c.replica.Options.Flags = []string{"--leader-elect"}
	return inOrder(c.replica.Stop, func() error { return c.kube.Create(ctx, lease) }, func() error { return c.replica.Start(ctx) })
}

func (c *comparison) close() (err error) {
	if c.replica != nil {
		err = c.replica.Close()
	}
	if c.cluster != nil {
		err = errors.Join(err, c.cluster.Close())
	}
	return err
}
