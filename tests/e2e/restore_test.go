package e2e

import (
	"fmt"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	v1 "github.com/postgreswriter/postgres-writer-operator/api/v1"
	"github.com/postgreswriter/postgres-writer-operator/tests/sandbox"
	"github.com/postgreswriter/postgres-writer-operator/tests/sandbox/sandboxtest"
)

const (
	restoredFlags = ownDatabase + `
table: flags
key: [name]
columns: [{name: touched, valueFrom: {generated: WriteTime}}]
rows: {yaml: "[{name: dark, enabled: true}, {name: beta, enabled: false}]"}`
	// flagWrites changes with any statement that writes to flags.
	flagWrites = "SELECT xmin::text, f::text FROM flags f UNION ALL SELECT n::text, kind FROM statements ORDER BY 1, 2"
)

func TestADumpAndRestoreResumesWithoutRewritingARow(t *testing.T) {
	t.Parallel()
	s := newConnectedScene(t, audited)
	w := s.writer("flags", restoredFlags)
	before := w.synced().Status
	s.exec("INSERT INTO flags (name) VALUES ('theirs')")
	run := func(program string, args ...string) {
		command := exec.CommandContext(t.Context(), box(t).Postgres.Program(program), args...)
		command.Env = append(sandbox.ClientEnv(), s.db.Env()...)
		out, err := command.CombinedOutput()
		require.NoError(t, err, "%s", out)
	}

	dump := filepath.Join(t.TempDir(), "dump")
	run("pg_dump", "--format=custom", "--file="+dump)
	s.asSuperuser("DROP DATABASE " + s.db.Name + " WITH (FORCE)")
	w.requestSync().fails(v1.ReasonDatabaseUnavailable)
	s.asSuperuser("CREATE DATABASE restored_" + s.db.Name + " TEMPLATE template0 OWNER " + s.db.User)
	s.db.Name = "restored_" + s.db.Name
	run("pg_restore", "--exit-on-error", "--dbname="+s.db.Name, dump)
	written := s.query(flagWrites)
	s.secret("db", login(s.db))

	after := w.synced().Status
	require.Equal(t, before.LastChange, after.LastChange)
	require.Equal(t, before.LedgerID, after.LedgerID)
	s.requireRows(flagWrites, written...)
	w.delete().gone()
	s.requireRows("SELECT name FROM flags", "(theirs)")
	require.Empty(t, s.events("flags", v1.ReasonRowsAbandoned))
}

// secondCluster has an operator of its own, and a namespace of the same name as the scene's.
type secondCluster struct {
	*scene
	cluster  *sandbox.Cluster
	operator *sandbox.Operator
	kube     client.Client
}

func (s *scene) startSecondCluster() secondCluster {
	s.t.Helper()
	cluster := sandboxtest.StartCluster(s.t)
	operator, admin := sandboxtest.StartOperator(s.t, cluster, sandbox.OperatorOptions{}), sandboxtest.NewClient(s.t, cluster)
	require.NoError(s.t, admin.Create(s.t.Context(), s.namespaceObject()))
	return secondCluster{s, cluster, operator, admin}
}

// restore creates an object as a backup tool does: with a new identity and no status, but with its finalizers.
func (c secondCluster) restore(object client.Object) {
	c.t.Helper()
	object.SetUID("")
	object.SetResourceVersion("")
	require.NoError(c.t, c.kube.Create(c.t.Context(), object))
}

func (c secondCluster) reaches(name string, reason v1.Reason, parts ...string) (object *v1.PostgresWriter) {
	c.t.Helper()
	c.await(func() error {
		object = &v1.PostgresWriter{}
		require.NoError(c.t, c.kube.Get(c.t.Context(), c.key(name), object))
		return c.hasCondition(object, object.Status.Conditions, v1.ConditionReady, reason, parts)
	})
	return object
}

func (c secondCluster) remove(what ...string) {
	c.t.Helper()
	args := append([]string{"delete", "--namespace=" + c.namespace, "--timeout=" + patience.String()}, what...)
	sandboxtest.Kubectl(c.t, c.cluster, args...)
}

// The parts share a second cluster, which is slow to start.
func TestASecondClusterRivalsRestoresAndUninstalls(t *testing.T) {
	t.Parallel()
	s := newConnectedScene(t, audited+students)
	flags, ann := s.writer("flags", restoredFlags), s.writer("ann", student("a", "ann", ownDatabase, "adoptionPolicy: TakeOver"))
	flagsBackup, annBackup := flags.synced(), ann.synced()
	system := &corev1.Namespace{}
	require.NoError(t, kube(t).Get(t.Context(), client.ObjectKey{Name: metav1.NamespaceSystem}, system))
	written, annVersion := s.query(flagWrites), s.query("SELECT xmin FROM students")

	second := s.startSecondCluster()
	saved := s.ownConnection().saves(s.db)
	for _, object := range []client.Object{
		&corev1.Secret{ObjectMeta: s.meta("db"), StringData: login(s.db)}, saved, s.ownConnection().get(), flagsBackup, annBackup.DeepCopy(),
	} {
		second.restore(object)
	}

	t.Log("under an id of its own, the second cluster takes and deletes nothing of the first's")
	second.reaches("flags", v1.ReasonRowConflict, string(system.UID))
	second.reaches("ann", v1.ReasonRowConflict, string(system.UID))
	second.remove("pgw/ann")
	bob := &v1.PostgresWriter{ObjectMeta: s.meta("bob"), Spec: *annBackup.Spec.DeepCopy()}
	bob.Spec.Columns[0].Value = new("b")
	second.restore(bob)
	second.reaches("bob", v1.ReasonSynced)
	rival := s.writer("bob", student("b", "rival", ownDatabase, "adoptionPolicy: TakeOver"))
	rival.fails(v1.ReasonRowConflict)
	s.ownConnection().serves(3)
	s.ownConnection().listsAbandoned()
	rival.delete().gone()
	s.requireRows(allStudents, "(a,ann,,)", "(b,ann,,)")
	second.remove("pgw/bob")
	s.requireRows("SELECT xmin FROM students", annVersion...)

	t.Log("under the first cluster's id, it resumes")
	for _, w := range []writer{flags, ann} {
		w.patch("spec: {suspend: true}").reaches(v1.ConditionReady, v1.ReasonSuspended)
	}
	require.NoError(t, second.operator.Stop())
	second.operator.Options.Env = []string{"CLUSTER_ID=" + string(system.UID)}
	require.NoError(t, second.operator.Start(t.Context()))
	second.restore(annBackup)
	for _, name := range []string{"flags", "ann"} {
		require.Nil(t, second.reaches(name, v1.ReasonSynced).Status.LastChange)
	}
	s.requireRows(flagWrites, written...)
	s.requireRows("SELECT xmin FROM students", annVersion...)
	second.remove("pgw/ann")
	s.requireRows(allStudents)

	t.Log("deleting its CRDs deletes no rows, and leaves nothing stuck")
	second.remove("crd/postgresconnections.db.postgreswriter.io", "crd/postgreswriters.db.postgreswriter.io")
	s.requireRows(flagWrites, written...)
	s.requireRows("TABLE postgreswriter.claims")
	second.awaitOnlySecret("db")
}

func (c secondCluster) awaitOnlySecret(name string) {
	c.t.Helper()
	c.await(func() error {
		var list corev1.SecretList
		require.NoError(c.t, c.kube.List(c.t.Context(), &list, client.InNamespace(c.namespace)))
		for _, secret := range list.Items {
			if secret.Name != name {
				return fmt.Errorf("%s is still there: %+v", secret.Name, secret.ObjectMeta)
			}
		}
		return nil
	})
}
