package checks

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/rand"
	"sigs.k8s.io/controller-runtime/pkg/client"

	v1 "github.com/postgreswriter/postgres-writer-operator/api/v1"
)

const (
	createTable = "CREATE TABLE %s (id text PRIMARY KEY, name text, age integer, country text, " +
		"number integer GENERATED ALWAYS AS IDENTITY (START 7001))"
	// The application's own row is in every table, and must come through every scenario.
	insertBystander = "INSERT INTO %s (id, name, age, country) VALUES ('bystander', 'kim', 50, 'peru')"
	bystander       = "kim 50 peru"
	alex            = "alex 23 canada"
)

// A stage is what one scenario plays on. Its resources share one name, and its table has a like one.
type stage struct {
	Target
	name, table string
	database    *pgxpool.Pool
}

func newStage(ctx context.Context, test string, target Target) (*stage, error) {
	database, err := pgxpool.New(ctx, strings.TrimSpace(target.DatabaseURL))
	if err != nil { // Its text may quote the password.
		return nil, fmt.Errorf("the key %s of the Secret %s is not a PostgreSQL URI", DatabaseKey, DatabaseSecret)
	}
	name := "scorecard-" + test + "-" + rand.String(5)
	return &stage{Target: target, name: name, table: strings.ReplaceAll(name, "-", "_"), database: database}, nil
}

func (s *stage) setUp() []step {
	connection := &v1.PostgresConnection{
		ObjectMeta: s.meta(),
		Spec:       v1.PostgresConnectionSpec{SecretRef: v1.CredentialsReference{Name: DatabaseSecret}},
	}
	return []step{{
		claim: "the operator reaches the database",
		act:   all(s.sql(createTable), s.sql(insertBystander), s.create(connection)),
		holds: inspect(s, func(c *v1.PostgresConnection) error {
			return conditionIs(c.Status.Conditions, v1.ConditionReady, "True")
		}),
	}}
}

// clear waits for the finalizers, so that the namespace can go once the tests have ended.
func (s *stage) clear(ctx context.Context) error {
	defer s.database.Close()
	var errs []error
	for _, object := range []client.Object{&v1.PostgresWriter{ObjectMeta: s.meta()}, &v1.PostgresConnection{ObjectMeta: s.meta()}} {
		errs = append(errs, step{act: s.delete(object), holds: s.isGone(object)}.play(ctx, s.Patience))
	}
	ctx, cancel := context.WithTimeout(ctx, time.Minute)
	defer cancel()
	return errors.Join(append(errs, s.sql("DROP TABLE IF EXISTS %s")(ctx))...)
}

func (s *stage) meta() metav1.ObjectMeta {
	return metav1.ObjectMeta{Namespace: s.Namespace, Name: s.name}
}

func (s *stage) key() client.ObjectKey { return client.ObjectKey{Namespace: s.Namespace, Name: s.name} }

// writer declares the row [alex], in the shape that v1alpha1 can show.
func (s *stage) writer() *v1.PostgresWriter {
	return &v1.PostgresWriter{ObjectMeta: s.meta(), Spec: v1.PostgresWriterSpec{
		ConnectionRef: &v1.ConnectionReference{Name: s.name},
		Table:         s.table,
		Columns: []v1.Column{
			{Name: "id", ValueFrom: &v1.ValueSource{Identity: v1.IdentityNamespacedName}},
			{Name: "name", Value: new("alex")},
			{Name: "age", Value: new("23")},
			{Name: "country", Value: new("canada")},
		},
	}}
}

// synced is the step with which most scenarios begin.
func (s *stage) synced(writer *v1.PostgresWriter) step {
	return step{claim: "a new writer's row appears", act: s.create(writer), holds: all(s.rowsAre(alex), s.isReady())}
}

func (s *stage) create(object client.Object) action {
	return insist(func(ctx context.Context) error { return s.Client.Create(ctx, object) })
}

func (s *stage) patch(object client.Object, format string, args ...any) action {
	return insist(func(ctx context.Context) error {
		return s.Client.Patch(ctx, object, client.RawPatch(types.MergePatchType, fmt.Appendf(nil, format, args...)))
	})
}

func (s *stage) delete(object client.Object) action {
	return insist(func(ctx context.Context) error { return client.IgnoreNotFound(s.Client.Delete(ctx, object)) })
}

func (s *stage) isGone(object client.Object) action {
	return func(ctx context.Context) error {
		err := s.Client.Get(ctx, s.key(), object)
		if err == nil {
			return fmt.Errorf("the %T %s is still there, with the finalizers %v", object, s.name, object.GetFinalizers())
		}
		if apierrors.IsNotFound(err) {
			return nil
		}
		return err
	}
}

// inspect judges the stage's resource of one kind, freshly read.
func inspect[T any, P interface {
	*T
	client.Object
}](s *stage, judge func(P) error) action {
	return func(ctx context.Context) error {
		object := P(new(T))
		if err := s.Client.Get(ctx, s.key(), object); err != nil {
			return err
		}
		return judge(object)
	}
}

func (s *stage) isReady() action {
	return inspect(s, func(w *v1.PostgresWriter) error {
		return errors.Join(conditionIs(w.Status.Conditions, v1.ConditionReady, "True"),
			expect("status.observedGeneration", w.Status.ObservedGeneration, w.Generation))
	})
}

// conditionIs takes a status, a status and reason as "False/TableNotFound", or "absent".
func conditionIs(conditions []metav1.Condition, kind v1.ConditionType, want string) error {
	got, message := "absent", ""
	if found := meta.FindStatusCondition(conditions, string(kind)); found != nil {
		got, message = string(found.Status)+"/"+found.Reason, " ("+found.Message+")"
	}
	if got != want && !strings.HasPrefix(got, want+"/") {
		return fmt.Errorf("the condition %s is %s%s, not %s", kind, got, message, want)
	}
	return nil
}

// sql runs a statement in which %s stands for the table.
func (s *stage) sql(statement string) action {
	return func(ctx context.Context) error {
		_, err := s.database.Exec(ctx, fmt.Sprintf(statement, pgx.Identifier{s.table}.Sanitize()))
		return err
	}
}

// rowsAre holds when the table has the bystander and these rows, in the order of their ids.
func (s *stage) rowsAre(want ...string) action {
	return func(ctx context.Context) error {
		var got string
		err := s.database.QueryRow(ctx, "SELECT coalesce(string_agg(concat_ws(' ', name, age, country), ', ' "+
			"ORDER BY id <> 'bystander', id), '') FROM "+pgx.Identifier{s.table}.Sanitize()).Scan(&got)
		if err != nil {
			return err
		}
		return expect("the table's content", got, strings.Join(append([]string{bystander}, want...), ", "))
	}
}
