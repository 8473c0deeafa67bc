package main

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/jackc/pgx/v5"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	v1 "github.com/postgreswriter/postgres-writer-operator/api/v1"
	"github.com/postgreswriter/postgres-writer-operator/tests/sandbox"
)

const (
	connectionName = "db"
	patience       = 30 * time.Minute
)

// rig is a sandbox whose writers use a PostgresConnection with its defaults.
type rig struct {
	options
	box    *sandbox.Sandbox
	kube   client.WithWatch
	app    *pgx.Conn
	tables int
	findings
}

func startRig(ctx context.Context, o options) (_ *rig, err error) {
	r := &rig{options: o}
	// At a higher level, the server writes WAL of its own for standbys.
	server := sandbox.PostgresOptions{Settings: map[string]string{"wal_level": "minimal", "max_wal_senders": "0"}}
	if r.box, err = sandbox.Start(ctx, sandbox.Options{Postgres: server}); err != nil {
		return nil, err
	}
	if r.kube, err = r.box.Cluster.NewClient(v1.AddToScheme); err == nil {
		r.app, err = r.box.Database.Connect(ctx)
	}
	if err == nil {
		spec := v1.PostgresConnectionSpec{SecretRef: v1.CredentialsReference{Name: connectionName}}
		err = errors.Join(
			r.kube.Create(ctx, &corev1.Secret{ObjectMeta: named(connectionName), StringData: map[string]string{"uri": r.box.Database.URL()}}),
			r.kube.Create(ctx, &v1.PostgresConnection{ObjectMeta: named(connectionName), Spec: spec}))
	}
	if err != nil {
		return nil, errors.Join(err, r.close())
	}
	return r, nil
}

func (r *rig) close() error { return r.box.Close() }

func (r *rig) restart(ctx context.Context) error {
	return errors.Join(r.box.Operator.Stop(), r.box.Operator.Start(ctx))
}

func named(name string) metav1.ObjectMeta {
	return metav1.ObjectMeta{Namespace: metav1.NamespaceDefault, Name: name}
}

func (r *rig) newTable(ctx context.Context, columns string) (string, error) {
	r.tables++
	name := fmt.Sprint("table_", r.tables)
	_, err := r.app.Exec(ctx, fmt.Sprintf("CREATE TABLE %s (%s)", name, columns))
	return name, err
}

// expect fails unless a query gives a number: a figure for work that was not done is worth nothing.
func (r *rig) expect(ctx context.Context, want int, query string) error {
	var got int
	if err := r.app.QueryRow(ctx, query).Scan(&got); err != nil || got == want {
		return err
	}
	return fmt.Errorf("%s gives %d, not %d", query, got, want)
}

func mergePatch(format string, args ...any) client.Patch {
	return client.RawPatch(types.MergePatchType, fmt.Appendf(nil, format, args...))
}

func pause(ctx context.Context, d time.Duration) {
	select {
	case <-ctx.Done():
	case <-time.After(d):
	}
}

func inOrder(steps ...func() error) error {
	for _, step := range steps {
		if err := step(); err != nil {
			return err
		}
	}
	return nil
}
