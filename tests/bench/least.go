package main

import (
	"context"
	"errors"

	"github.com/jackc/pgx/v5"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	v1 "github.com/postgreswriter/postgres-writer-operator/api/v1"
)

// least is what no operator that keeps these promises could leave out: a row and its claim in one transaction, under the
// table's lock, and an uncached read of a writer before its row is deleted. It reads no catalog and compares nothing.
// Its methods do nothing on nil.
type least struct {
	sessions chan *pgx.Conn
}

func (r *rig) newLeast(ctx context.Context) (*least, error) {
	l := &least{sessions: make(chan *pgx.Conn, v1.DefaultMaxConnections)}
	for range cap(l.sessions) {
		session, err := r.box.Database.Connect(ctx)
		if err != nil {
			return nil, err
		}
		l.sessions <- session
	}
	_, err := r.app.Exec(ctx, "CREATE TABLE least_claims (row_key text PRIMARY KEY, holder text); CREATE INDEX ON least_claims (holder)")
	return l, err
}

func (l *least) insert(ctx context.Context, table string, w *v1.PostgresWriter) error {
	if l == nil {
		return nil
	}
	return l.transact(ctx, w, "SELECT FROM "+table+" WHERE id = $1",
		"INSERT INTO "+table+" VALUES ($1, 'alex', 23, 'canada')", "INSERT INTO least_claims VALUES ($1, $1)")
}

func (l *least) remove(ctx context.Context, kube client.Reader, table string, w *v1.PostgresWriter) error {
	if l == nil {
		return nil
	}
	current := &metav1.PartialObjectMetadata{}
	current.SetGroupVersionKind(v1.GroupVersion.WithKind(v1.PostgresWriterKind))
	return errors.Join(kube.Get(ctx, client.ObjectKeyFromObject(w), current),
		l.transact(ctx, w, "DELETE FROM least_claims WHERE holder = $1", "DELETE FROM "+table+" WHERE id = $1"))
}

func (l *least) transact(ctx context.Context, w *v1.PostgresWriter, statements ...string) error {
	session := <-l.sessions
	defer func() { l.sessions <- session }()
	return pgx.BeginFunc(ctx, session, func(tx pgx.Tx) error {
		_, err := tx.Exec(ctx, "SELECT pg_advisory_xact_lock(1)")
		for i := 0; i < len(statements) && err == nil; i++ {
			_, err = tx.Exec(ctx, statements[i], w.Namespace+"/"+w.Name)
		}
		return err
	})
}
