package e2e

import (
	"fmt"
	"slices"
	"strings"

	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	v1 "github.com/postgreswriter/postgres-writer-operator/api/v1"
	"github.com/postgreswriter/postgres-writer-operator/tests/canary"
	"github.com/postgreswriter/postgres-writer-operator/tests/sandbox"
)

// pgConnection is a PostgresConnection that a test acts on, as a user would.
type pgConnection struct {
	*scene
	name string
}

// pgConnection creates a Secret and a connection of one name. spec is YAML, and need not name the Secret.
func (s *scene) pgConnection(name string, secret map[string]string, spec string) pgConnection {
	s.t.Helper()
	if secret != nil {
		s.secret(name, secret)
	}
	object := &v1.PostgresConnection{ObjectMeta: s.meta(name), Spec: v1.PostgresConnectionSpec{SecretRef: v1.CredentialsReference{Name: name}}}
	require.NoError(s.t, yaml.UnmarshalStrict([]byte(s.expand(spec)), &object.Spec))
	s.create(object)
	return pgConnection{s, name}
}

// ownConnection is the one that newConnectedScene made.
func (s *scene) ownConnection() pgConnection { return pgConnection{s, "db"} }

// ref is the line by which a writer in any namespace uses the connection.
func (c pgConnection) ref() string {
	return fmt.Sprintf("connectionRef: {name: %s, namespace: %s}", c.name, c.namespace)
}

func (c pgConnection) object() *v1.PostgresConnection {
	return &v1.PostgresConnection{ObjectMeta: c.meta(c.name)}
}

func (c pgConnection) get() *v1.PostgresConnection {
	c.t.Helper()
	object := c.object()
	require.NoError(c.t, kube(c.t).Get(c.t.Context(), c.key(c.name), object))
	require.NoError(c.t, canary.SearchJSON("a status", object.Status))
	return object
}

func (c pgConnection) patch(change string) pgConnection {
	c.t.Helper()
	c.mergeInto(c.object(), change)
	return c
}

func (c pgConnection) delete(options ...client.DeleteOption) pgConnection {
	c.t.Helper()
	require.NoError(c.t, kube(c.t).Delete(c.t.Context(), c.object(), options...))
	return c
}

// gone also waits for the saved credentials to go.
func (c pgConnection) gone() {
	c.t.Helper()
	c.awaitGone(c.object())
	c.await(func() error {
		if saved := c.savedSecrets(); len(saved) > 0 {
			return fmt.Errorf("the saved credentials are still there: %+v", saved[0].ObjectMeta)
		}
		return nil
	})
}

func (c pgConnection) reaches(kind v1.ConditionType, reason v1.Reason, parts ...string) (object *v1.PostgresConnection) {
	c.t.Helper()
	c.await(func() error {
		object = c.get()
		return c.hasCondition(object, object.Status.Conditions, kind, reason, parts)
	})
	return object
}

func (c pgConnection) connected() *v1.PostgresConnection {
	c.t.Helper()
	return c.reaches(v1.ConditionReady, v1.ReasonConnected)
}

func (c pgConnection) inUse(parts ...string) *v1.PostgresConnection {
	c.t.Helper()
	return c.reaches(v1.ConditionDeletionBlocked, v1.ReasonInUse, parts...)
}

func (c pgConnection) runWayOut() {
	c.t.Helper()
	c.pasteWayOut(c.get().Status.Conditions)
}

func (c pgConnection) serves(writers int32) {
	c.t.Helper()
	c.await(func() error {
		if got := c.get().Status.Writers; got != writers {
			return fmt.Errorf("%s has %d writers, want %d", c.name, got, writers)
		}
		return nil
	})
}

// listsAbandoned waits until the status and the metric show exactly these rows.
func (c pgConnection) listsAbandoned(want ...v1.AbandonedRows) {
	c.t.Helper()
	var total int64
	for _, left := range want {
		total += left.Rows
	}
	c.await(func() error {
		if status := c.get().Status; !slices.Equal(status.Abandoned, want) || status.AbandonedRows != total {
			return fmt.Errorf("%d rows are abandoned: %v, want %v", status.AbandonedRows, status.Abandoned, want)
		}
		if got, served := c.series()[c.abandonedSeries()]; !served || got != float64(total) {
			return fmt.Errorf("%s is %v (served: %t), want %d", c.abandonedSeries(), got, served, total)
		}
		return nil
	})
}

func (c pgConnection) abandonedSeries() string {
	return fmt.Sprintf("postgreswriter_abandoned_rows{connection=%q}", c.key(c.name))
}

// abandonedStudents is how a connection lists the rows that a writer left in students.
func (w writer) abandonedStudents(rows int64) v1.AbandonedRows {
	return v1.AbandonedRows{Owner: w.key(w.name).String(), Table: "public.students", Rows: rows}
}

func (c pgConnection) savedSecrets() []corev1.Secret {
	c.t.Helper()
	var list corev1.SecretList
	require.NoError(c.t, kube(c.t).List(c.t.Context(), &list, client.InNamespace(c.namespace)))
	return slices.DeleteFunc(list.Items, func(s corev1.Secret) bool { return !strings.HasPrefix(s.Name, c.name+"-cleanup-") })
}

// saves waits until the connection has saved the login, and no other.
func (c pgConnection) saves(db sandbox.Database) (secret *corev1.Secret) {
	c.t.Helper()
	c.await(func() error {
		saved := c.savedSecrets()
		if len(saved) != 1 {
			return fmt.Errorf("%d Secrets are saved, want 1", len(saved))
		}
		secret = &saved[0]
		if string(secret.Data["username"]) != db.User || string(secret.Data["password"]) != db.Password {
			return fmt.Errorf("%s has another login", secret.Name)
		}
		return nil
	})
	return secret
}
