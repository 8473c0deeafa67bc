package e2e

import (
	"errors"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	v1 "github.com/postgreswriter/postgres-writer-operator/api/v1"
)

// teardown removes a Secret (s), its connection (c) and their writers (w) in one order.
type teardown struct {
	order      string
	connection pgConnection
	writers    []writer
}

func (s *scene) newTeardown(order, when string) teardown {
	s.t.Helper()
	name := order + "-" + when
	d := teardown{order: order, connection: s.pgConnection(name, login(s.db), "")}
	for _, id := range []string{name + "-1", name + "-2"} {
		d.writers = append(d.writers, s.writer(id, student(id, "ann", d.connection.ref())))
	}
	return d
}

func (d teardown) take(step int) {
	switch d.order[step] {
	case 's':
		d.connection.removeSecret(d.connection.name)
	case 'c':
		d.connection.delete()
	case 'w':
		for _, w := range d.writers {
			w.delete()
		}
	}
}

// settles waits until all that can be gone after a step is gone, and the rest says why it is not.
func (d teardown) settles(step int) {
	removed := func(what string) bool { return strings.Contains(d.order[:step+1], what) }
	for _, w := range d.writers {
		switch {
		case removed("w"):
			w.gone()
			w.requireRows("SELECT FROM students WHERE id = '" + w.name + "'")
		case removed("s"):
			w.fails(v1.ReasonSourceNotFound)
		default:
			w.synced()
		}
	}
	switch {
	case removed("c") && removed("w"):
		d.connection.gone()
	case removed("c"):
		d.connection.inUse(d.writers[0].name, d.writers[1].name)
	}
}

func TestSecretConnectionAndWritersGoInEveryOrder(t *testing.T) {
	suite.Alone(t)
	s := newConnectedScene(t, students)
	var whileUp, whileDown []teardown
	for _, order := range []string{"scw", "swc", "csw", "cws", "wsc", "wcs"} {
		whileUp, whileDown = append(whileUp, s.newTeardown(order, "up")), append(whileDown, s.newTeardown(order, "down"))
	}
	// Each step also has a namespace that is deleted whole, with nobody there to see it.
	var namespaces []*scene
	for _, id := range []string{"first", "second", "third"} {
		n := s.neighbour()
		n.writer(id, student(id, "ann", n.pgConnection("db", login(s.db), "").ref())).synced()
		namespaces = append(namespaces, n)
	}
	s.awaitWriters(2*len(whileUp)+2*len(whileDown), v1.ReasonSynced)

	for step, n := range namespaces {
		for _, d := range whileUp {
			d.take(step)
		}
		start := stopOperator(t)
		for _, d := range whileDown {
			d.take(step)
		}
		n.removeNamespace()
		n.awaitGone(&corev1.Secret{ObjectMeta: n.meta("db")})
		start()
		for _, d := range slices.Concat(whileUp, whileDown) {
			d.settles(step)
		}
	}
	s.removeNamespace()
	for _, n := range append(namespaces, s) {
		n.namespaceGone()
	}
	s.requireRows(allStudents)
	s.requireRows("TABLE postgreswriter.holders")
}

func TestNamespacesDeletedInMidFlightLeaveNothing(t *testing.T) {
	t.Parallel()
	s := newConnectedScene(t, students)
	for id := range strings.SplitSeq("abcdefgh", "") {
		s.writer(id, student(id, "ann", ownDatabase))
	}
	s.awaitWriters(8, v1.ReasonSynced)

	// These writers meet their connection's deletion somewhere on the way to their first row.
	hasty := s.neighbour()
	for name := range strings.SplitSeq("ijklmn", "") {
		c := hasty.pgConnection(name, login(s.db), "")
		c.connected()
		hasty.writer(name, student(name, "bob", c.ref()))
		c.delete()
	}
	for _, n := range []*scene{s, hasty} {
		n.removeNamespace()
	}
	s.namespaceGone()
	hasty.namespaceGone()
	s.requireRows(allStudents)
}

func TestADeletedConnectionWaitsForItsWritersHoweverItIsDeleted(t *testing.T) {
	t.Parallel()
	s := newConnectedScene(t, students)
	policies := map[string]metav1.DeletionPropagation{
		"background": metav1.DeletePropagationBackground,
		"foreground": metav1.DeletePropagationForeground,
		"orphan":     metav1.DeletePropagationOrphan,
	}
	for name := range policies {
		s.writer(name, student(name, "ann", s.pgConnection(name, login(s.db), "").ref()))
	}
	for name, policy := range policies {
		c, w := pgConnection{s, name}, writer{s, name}
		w.synced()
		c.delete(client.PropagationPolicy(policy)).inUse("$NS/"+name, "kubectl delete")

		late := s.writer("late-"+name, student("late", "bob", c.ref()))
		require.Empty(t, late.fails(v1.ReasonConnectionNotFound, "is being deleted").Finalizers)
		w.patch(renamedStudent(name, "anna")).synced()

		s.removeSecret(name)
		w.fails(v1.ReasonSourceNotFound)
		c.runWayOut()
		w.gone()
		c.gone()
		late.delete().gone()
	}
	s.requireRows(allStudents)
}

func TestAConnectionsCommandSkipsAWriterThatIsAlreadyDeleted(t *testing.T) {
	t.Parallel()
	s := newConnectedScene(t, students)
	ann, bob := s.writer("ann", student("a", "ann", ownDatabase)), s.writer("bob", student("b", "bob", ownDatabase))
	ann.synced()
	bob.synced()
	ann.patch("spec: {suspend: true}").delete().blocked(v1.ReasonSuspended)

	c := s.ownConnection().delete()
	c.inUse("$NS/ann, $NS/bob", "kubectl delete postgreswriters.v1.db.postgreswriter.io bob")
	c.runWayOut()
	c.inUse("kubectl describe postgreswriters.v1.db.postgreswriter.io ann")
	ann.patch("spec: {suspend: false}").gone()
	c.gone()
	s.requireRows(allStudents)
}

func TestAWriterAndItsConnectionInTwoNamespaces(t *testing.T) {
	t.Parallel()
	s := newConnectedScene(t, students)
	c, early := s.share("tables: [students]")
	late := s.neighbour("team=a")
	ann, bob := early.writer("ann", student("a", "ann", c.ref())), late.writer("bob", student("b", "bob", c.ref()))
	ann.synced()
	bob.synced()

	early.removeNamespace()
	early.namespaceGone()
	s.requireRows(allStudents, "(b,bob,,)")

	s.removeNamespace()
	c.inUse(late.namespace + "/bob")
	bob.fails(v1.ReasonSourceNotFound)
	s.requireRows(allStudents, "(b,bob,,)")

	late.removeNamespace()
	late.namespaceGone()
	s.namespaceGone()
	s.requireRows(allStudents)
}

func TestSavedCredentialsServeOnlyTheCleanup(t *testing.T) {
	t.Parallel()
	s := newConnectedScene(t, students)
	c, w := s.ownConnection(), s.writer("ann", student("a", "ann", ownDatabase))
	w.synced()
	saved := c.saves(s.db)
	require.True(t, metav1.IsControlledBy(saved, c.get()))
	require.Empty(t, s.kubectl("get", "secret", "db", "--output=jsonpath={.metadata.finalizers}"))

	s.secret("db", loginWith(s.db, "password", "mistyped"))
	c.reaches(v1.ConditionReady, v1.ReasonAuthenticationFailed)
	w.patch(renamedStudent("a", "anna")).fails(v1.ReasonAuthenticationFailed)
	s.requireRows(allStudents, "(a,ann,,)")
	c.saves(s.db)

	// A copy, made to get the old password back, is the user's own.
	duplicate := &corev1.Secret{ObjectMeta: s.meta("copy"), Data: saved.Data}
	duplicate.Annotations, duplicate.Finalizers = saved.Annotations, saved.Finalizers
	s.create(duplicate)

	require.NoError(t, kube(t).Delete(t.Context(), saved))
	w.delete().gone()
	s.requireRows(allStudents)
	c.delete().gone()
	s.await(func() error {
		require.NoError(t, kube(t).Get(t.Context(), s.key("copy"), duplicate))
		if len(duplicate.Finalizers) > 0 {
			return errors.New("the copy keeps its finalizer")
		}
		return nil
	})
	require.Nil(t, duplicate.DeletionTimestamp)
}

func TestAWriterWhoseCredentialsCannotBeSavedWritesNothingAndBlocksNothing(t *testing.T) {
	t.Parallel()
	s := newConnectedScene(t, students).neighbour()
	s.secret("db", login(s.db))
	one := corev1.ResourceList{corev1.ResourceSecrets: resource.MustParse("1")}
	quota := &corev1.ResourceQuota{ObjectMeta: s.meta("secrets"), Spec: corev1.ResourceQuotaSpec{Hard: one}}
	s.create(quota)
	// The sandbox runs no quota controller.
	quota.Status = corev1.ResourceQuotaStatus{Hard: one, Used: one}
	require.NoError(t, kube(t).Status().Update(t.Context(), quota))
	s.await(func() error {
		if kube(t).Create(t.Context(), &corev1.Secret{ObjectMeta: s.meta("probe")}, client.DryRunAll) == nil {
			return errors.New("the quota is not enforced yet")
		}
		return nil
	})

	c := s.pgConnection("db", nil, "")
	w := s.writer("ann", student("a", "ann", ownDatabase))
	c.reaches(v1.ConditionReady, v1.ReasonKubernetesError, "quota")
	require.Empty(t, w.fails(v1.ReasonKubernetesError, "quota").Finalizers)
	s.removeSecret("db")
	w.delete().gone()
	c.delete().gone()
	s.requireRows(allStudents)
}
