package main

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	coordinationv1 "k8s.io/api/coordination/v1"
	corev1 "k8s.io/api/core/v1"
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
	// createRequests and removeRequests are the manager's, to the API server.
	createRequests, removeRequests float64
}

func newSide(name string, f fleet) *side {
	return &side{name: name, fleet: f}
}

func (r *rig) measureFleet(ctx context.Context, s *side) (err error) {
	if s.table, err = r.newTable(ctx, studentColumns); err != nil {
		return err
	}
	stage := func(work func(context.Context) (float64, error), into *samples, cpu *cpuTimes, requests *float64, rows int) error {
		before, beforeErr := r.apiRequests(ctx)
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
		after, afterErr := r.apiRequests(ctx)
		*requests += after - before
		return errors.Join(beforeErr, afterErr, r.expect(ctx, rows, "SELECT count(*) FROM "+s.table))
	}
	if err := stage(s.fleet.create, &s.create, &s.createCPU, &s.createRequests, s.size); err != nil {
		return err
	}
	err = stage(s.fleet.remove, &s.remove, &s.removeCPU, &s.removeRequests, 0)
	progress("%d writers, %s: created in %.1f s, deleted in %.1f s", s.size, s.name, s.create, s.remove)
	return err
}

// compareFleets takes the two sides in turn, and changes their order each round.
func (r *rig) compareFleets(ctx context.Context, kind string, limit, measured *side) error {
	sides := []*side{limit, measured}
	for round := range r.fleetRounds {
		for _, s := range []*side{sides[round%2], sides[1-round%2]} {
			if err := r.measureFleet(ctx, s); err != nil {
				return err
			}
		}
	}
	all, mostCreate, mostRemove := measured.size*r.fleetRounds, 1.6, 1.8
	if measured.bare != nil {
		mostCreate, mostRemove = unbounded, unbounded
	}
	work := fmt.Sprintf(" %d %s: %s, against %s", measured.size, kind, measured.name, limit.name)
	r.report.ratio("Create"+work, measured.create.median(), limit.create.median(), seconds, mostCreate)
	r.report.ratio("Delete"+work, measured.remove.median(), limit.remove.median(), seconds, mostRemove)
	if measured.bare == nil {
		r.report.figure("API requests to create each of the "+kind, measured.createRequests/float64(all), number, unbounded)
		r.report.figure("API requests to delete each of the "+kind, measured.removeRequests/float64(all), number, unbounded)
	}
	for _, s := range sides {
		r.cpu.add("Create one of the "+kind+": "+s.name, s.createCPU, all)
	}
	for _, s := range sides {
		r.cpu.add("Delete one of the "+kind+": "+s.name, s.removeCPU, all)
	}
	return nil
}

// benchWriters has bursts of plain writers in the connection's namespace, and of tenants' writers that share it.
func benchWriters(ctx context.Context, r *rig) (err error) {
	plain := &comparison{}
	defer func() { err = errors.Join(err, plain.close()) }()
	if err := plain.start(ctx, plain.dropWebhooks); err != nil {
		return err
	}
	bare, operated := plain.fleet(r.burst), fleet{kube: r.kube, size: r.burst}
	return inOrder(
		func() error { return r.admitTenants(ctx, plain.kube) },
		func() error {
			return r.compareFleets(ctx, fmt.Sprintf("writers with a Secret, in %d namespaces", tenants),
				newSide("bare clients", ofTenants(bare)), newSide("the operator", ofTenants(operated)))
		},
		func() error {
			return r.compareFleets(ctx, "plain writers", newSide("bare clients", bare), newSide("the operator", operated))
		})
}

// benchWebhooks has bare clients call the webhooks, which shows what no reconciler could save.
func benchWebhooks(ctx context.Context, r *rig) (err error) {
	plain, hooked := &comparison{}, &comparison{}
	defer func() { err = errors.Join(err, plain.close(), hooked.close()) }()
	return inOrder(
		func() error { return plain.start(ctx, plain.dropWebhooks) },
		func() error { return hooked.start(ctx, hooked.serveWebhooks) },
		func() error {
			return r.compareFleets(ctx, "plain writers",
				newSide("bare clients", plain.fleet(r.burst)), newSide("bare clients with the webhooks", hooked.fleet(r.burst)))
		})
}

const tenants = 50

func tenant(n int) string { return fmt.Sprint("tenant-", n%tenants) }

// admitTenants creates their namespaces in both clusters, and shares the connection with them.
func (r *rig) admitTenants(ctx context.Context, other client.Client) error {
	err := r.kube.Patch(ctx, &v1.PostgresConnection{ObjectMeta: named(connectionName)},
		mergePatch(`{"spec":{"allow":{"namespaceSelector":{},"tables":["*"]}}}`))
	for n := 0; n < tenants && err == nil; n++ {
		name := metav1.ObjectMeta{Name: tenant(n)}
		err = errors.Join(r.kube.Create(ctx, &corev1.Namespace{ObjectMeta: name}), other.Create(ctx, &corev1.Namespace{ObjectMeta: name}))
	}
	return err
}

// ofTenants spreads a fleet over the tenants' namespaces, and has each writer read a value from a Secret of its own.
func ofTenants(f fleet) fleet {
	f.adjust = func(n int, w *v1.PostgresWriter) {
		w.Namespace, w.Spec.ConnectionRef.Namespace = tenant(n), metav1.NamespaceDefault
		// Each round has a new table, and so new Secrets.
		secret := &v1.KeyReference{Name: w.Name + "-" + strings.ReplaceAll(w.Spec.Table, "_", "-"), Key: "name"}
		w.Spec.Columns[1] = v1.Column{Name: "name", ValueFrom: &v1.ValueSource{SecretKeyRef: secret}}
	}
	return f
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
