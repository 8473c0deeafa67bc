package e2e

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	v1 "github.com/postgreswriter/postgres-writer-operator/api/v1"
)

// outputMark is spelt out because backups keep it: it can never change.
const outputMark = "db.postgreswriter.io/output-of"

// awaitControlled waits until the object out is the writer's, and has its mark.
func (w writer) awaitControlled(field string) client.Object {
	w.t.Helper()
	object, owner := outputKinds[field](w.meta("out")), w.get()
	require.EventuallyWithT(w.t, func(t *assert.CollectT) {
		require.NoError(t, kube(w.t).Get(w.t.Context(), w.key("out"), object))
		require.True(t, metav1.IsControlledBy(object, owner), "owners: %+v", object.GetOwnerReferences())
		require.Equal(t, w.key(w.name).String(), object.GetAnnotations()[outputMark])
	}, patience, 50*time.Millisecond)
	return object
}

// restoreOutput creates the object out as a restore would. $NS in the mark stands for the namespace.
func (s *scene) restoreOutput(field, mark string, owners ...metav1.OwnerReference) client.Object {
	s.t.Helper()
	object := outputKinds[field](s.meta("out"))
	object.SetAnnotations(map[string]string{outputMark: s.expand(mark)})
	object.SetOwnerReferences(owners)
	s.create(object)
	return object
}

// livingOwner is a reference to a new ConfigMap.
func (s *scene) livingOwner(controller bool) metav1.OwnerReference {
	s.t.Helper()
	owner := &corev1.ConfigMap{ObjectMeta: s.meta("owner")}
	s.create(owner)
	return metav1.OwnerReference{APIVersion: "v1", Kind: "ConfigMap", Name: owner.Name, UID: owner.UID, Controller: &controller}
}

func TestAnOutputThatLostItsOwnerIsTakenBack(t *testing.T) {
	forEachOutputKind(t, func(s *scene, field string) {
		spec, content := oneApp+"output: {"+field+": out, columns: [name]}", map[string]string{"name": "web"}
		w := s.writer("web", spec)
		w.synced()
		output := s.awaitOutput(field, "out", content)
		for _, loss := range []string{
			`{"metadata": {"ownerReferences": null, "labels": {"team": "a"}}}`,
			`{"metadata": {"ownerReferences": null}, "data": {"name": "AAAA"}}`,
			`{"metadata": {"annotations": null}}`,
			`{"metadata": {"ownerReferences": null}, "immutable": true}`,
		} {
			s.mergeInto(outputKinds[field](s.meta("out")), loss)
			require.Equal(s.t, output.GetUID(), w.awaitControlled(field).GetUID(), "after %s", loss)
			require.Equal(s.t, "a", s.awaitOutput(field, "out", content).GetLabels()["team"])
		}

		// A restored writer has another UID.
		w.delete(client.PropagationPolicy(metav1.DeletePropagationOrphan)).gone()
		require.Empty(s.t, s.awaitOutput(field, "out", content).GetOwnerReferences())
		w = s.writer("web", spec)
		w.synced()
		require.Equal(s.t, output.GetUID(), w.awaitControlled(field).GetUID())

		s.mergeInto(outputKinds[field](s.meta("out")), `{"metadata": {"ownerReferences": null}}`)
		s.exec("UPDATE apps SET token = 'new'")
		w.patch("spec: {output: {columns: [token]}}")
		s.awaitOutput(field, "out", map[string]string{"token": "new"})
		w.awaitControlled(field)
	})
}

// The garbage collector deletes an object whose only owner is gone. With a finalizer, it leaves the object to be seen.
func TestAnOutputThatNamesItsWritersFormerUIDIsTakenBack(t *testing.T) {
	forEachOutputKind(t, func(s *scene, field string) {
		former := metav1.NewControllerRef(&metav1.ObjectMeta{Name: "web", UID: "former"}, v1.GroupVersion.WithKind(v1.PostgresWriterKind))
		output := s.restoreOutput(field, "$NS/web")
		output.SetFinalizers([]string{"example.com/hold"})
		output.SetOwnerReferences([]metav1.OwnerReference{*former})
		require.NoError(s.t, kube(t).Update(s.t.Context(), output))

		w := s.writer("web", oneApp+"output: {"+field+": out, columns: [name]}")
		w.synced()
		require.Len(s.t, w.awaitControlled(field).GetOwnerReferences(), 1)
		s.mergeInto(outputKinds[field](s.meta("out")), `{"metadata": {"finalizers": null}}`)
		s.awaitOutput(field, "out", map[string]string{"name": "web"})
	})
}

func TestAnOutputThatIsTakenBackKeepsItsOtherOwners(t *testing.T) {
	forEachOutputKind(t, func(s *scene, field string) {
		other := s.livingOwner(false)
		s.restoreOutput(field, "$NS/web", other)
		w := s.writer("web", oneApp+"output: {"+field+": out, columns: [name]}")
		w.synced()
		require.Contains(s.t, w.awaitControlled(field).GetOwnerReferences(), other)
	})
}

func TestAnotherWritersMarkOrAnotherControllerKeepsAWriterOff(t *testing.T) {
	t.Parallel()
	for name, restore := range map[string]func(s *scene, field string) client.Object{
		"another writer":                  func(s *scene, field string) client.Object { return s.restoreOutput(field, "$NS/api") },
		"a namesake in another namespace": func(s *scene, field string) client.Object { return s.restoreOutput(field, "prod/web") },
		"another controller": func(s *scene, field string) client.Object {
			return s.restoreOutput(field, "$NS/web", s.livingOwner(true))
		},
	} {
		t.Run(name, func(t *testing.T) {
			forEachOutputKind(t, func(s *scene, field string) {
				stranger := restore(s, field)
				s.writer("web", oneApp+"output: {"+field+": out, columns: [name]}").keepsTrying(v1.ReasonOutputConflict, "does not belong")
				require.Equal(s.t, stranger.GetResourceVersion(), s.awaitOutput(field, "out", nil).GetResourceVersion())
			})
		})
	}
}

// The sync waits in a trigger, past its last look at the writer, while the garbage collector orphans the output.
func TestASyncUnderWayDoesNotTakeBackAnOrphanedOutput(t *testing.T) {
	t.Parallel()
	s := newScene(t, appsTable+`
		CREATE TABLE hold ();
		CREATE FUNCTION hold() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN
		  WHILE EXISTS (TABLE $SCHEMA.hold) LOOP PERFORM pg_sleep(0.02); END LOOP;
		  RETURN NULL;
		END $$;
		CREATE TRIGGER hold AFTER UPDATE ON apps EXECUTE FUNCTION hold();`)
	w := s.writer("web", oneApp+"output: {secretName: out, columns: [name]}")
	w.synced()
	s.exec("INSERT INTO hold DEFAULT VALUES")
	w.patch("spec: {columns: [{name: name, value: web}, {name: token, value: new}]}")
	s.awaitRows("SELECT count(*) FROM pg_locks JOIN pg_stat_activity USING (pid) "+
		"WHERE relation = 'hold'::regclass AND wait_event = 'PgSleep'", "(1)")

	w.delete(client.PropagationPolicy(metav1.DeletePropagationOrphan))
	s.await(func() error {
		if finalizers := w.get().Finalizers; slices.Contains(finalizers, metav1.FinalizerOrphanDependents) {
			return fmt.Errorf("the output is not orphaned yet: %q", finalizers)
		}
		return nil
	})
	s.exec("DELETE FROM hold")
	w.gone()
	require.Empty(t, s.awaitOutput("secretName", "out", map[string]string{"name": "web"}).GetOwnerReferences())
}
