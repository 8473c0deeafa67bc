package model

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	v1 "github.com/postgreswriter/postgres-writer-operator/api/v1"
	"github.com/postgreswriter/postgres-writer-operator/tests/sandbox"
)

const (
	connectionName = "db"
	// roundLength is the most steps between two checks. The oracle's states grow fast with it.
	roundLength = 8
)

// A world is a namespace and a schema of the same name. Worlds share the operator, the ledger and the faults.
type world struct {
	*rig
	name string
	// triggers is true in half of the worlds, because the operator writes to a table with triggers in another way.
	triggers bool
	// family says that its writers are a parent and a child, and not rivals.
	family bool

	specs  [writerCount]*spec
	oracle *oracle
	// settled is the database as the last round left it, and dumped as a refresh brings it back.
	settled database
	dumped  *database
	// story is the state in which the world last settled, and the steps since.
	story []string
	// drifted says that the application has written in this round, and overlapped that a sync may have seen half of it.
	drifted, overlapped bool
	requested           [writerCount]time.Time

	session    *pgx.Conn
	sessionEra int
}

func (w *world) play(ctx context.Context, script []step) error {
	defer w.closeSession(ctx)
	if err := w.open(ctx); err != nil {
		return fmt.Errorf("set up %s: %w", w.name, err)
	}
	number := 0
	for _, round := range rounds(script) {
		for _, s := range round {
			number++
			time.Sleep(s.pause)
			if err := w.take(ctx, s, number); err != nil {
				return w.failure(number, err)
			}
			w.faults.stepTaken(ctx)
		}
		if err := w.settle(ctx); err != nil {
			return w.failure(number, err)
		}
	}
	if err := w.close(ctx); err != nil {
		return w.failure(number, err)
	}
	return nil
}

// rounds splits a script where the world is to settle.
func rounds(script []step) (all [][]step) {
	for n, s := range script {
		if n == 0 || s.startsRound || len(all[len(all)-1]) == roundLength {
			all = append(all, nil)
		}
		all[len(all)-1] = append(all[len(all)-1], s)
	}
	return all
}

func (w *world) take(ctx context.Context, s step, number int) (err error) {
	special := map[action]func(context.Context) (bool, error){approve: w.approve, dump: w.dump, refresh: w.refresh}[s.action]
	if special != nil {
		w.story = append(w.story, fmt.Sprintf("  %d. %s", number, s.action))
		done, err := special(ctx)
		if done {
			w.tally.add("step: " + string(s.action))
		}
		return err
	}
	if s.byApplication() {
		if s, err = w.retarget(ctx, s); err != nil {
			return err
		}
	}
	w.story = append(w.story, fmt.Sprintf("  %d. %s", number, s))
	if !s.byApplication() {
		if w.tally.add("step: " + string(s.action)); s.legacy {
			w.tally.add("steps through v1alpha1")
		}
		return w.changeWriter(ctx, s)
	}
	changed, err := w.runStatement(ctx, s, number)
	if changed {
		w.tally.add("step: " + string(s.action))
	} else {
		w.tally.add("step: application's statement changes no row")
		w.story[len(w.story)-1] += " (no row changed)"
	}
	return err
}

func (w *world) open(ctx context.Context) error {
	w.oracle = newOracle(database{}, w.specs)
	ddl := tablesDDL
	if w.family {
		ddl += familyDDL
	}
	for _, table := range tableNames {
		ddl += fmt.Sprintf(auditDDL, table)
		if w.triggers {
			ddl += fmt.Sprintf(triggerDDL, table)
		}
	}
	if _, err := w.exec(ctx, ddl); err != nil {
		return err
	}
	for _, object := range []client.Object{
		&corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: w.name}},
		&corev1.Secret{ObjectMeta: w.meta(connectionName), StringData: map[string]string{"uri": w.box.Database.URL()}},
		w.connection(),
	} {
		if err := w.kube.Create(ctx, object); err != nil {
			return err
		}
	}
	return nil
}

// close deletes everything, the connection first, as one more round.
func (w *world) close(ctx context.Context) error {
	for _, s := range endReferences {
		if _, err := w.runStatement(ctx, s, 0); err != nil {
			return err
		}
	}
	if err := w.kube.Delete(ctx, w.connection()); err != nil {
		return err
	}
	for writer, current := range w.specs {
		if current == nil {
			continue
		}
		s := step{action: remove, writer: writer, spec: *current}
		w.story = append(w.story, "  at the end: "+s.String())
		if err := w.changeWriter(ctx, s); err != nil {
			return err
		}
	}
	if err := w.settle(ctx); err != nil {
		return err
	}
	return w.awaitGone(ctx, w.connection())
}

func (w *world) connection() *v1.PostgresConnection {
	return &v1.PostgresConnection{
		ObjectMeta: w.meta(connectionName),
		Spec:       v1.PostgresConnectionSpec{SecretRef: v1.CredentialsReference{Name: connectionName}, CopyOf: &v1.CopyOf{Cluster: production}},
	}
}

func (w *world) meta(name string) metav1.ObjectMeta {
	return metav1.ObjectMeta{Namespace: w.name, Name: name}
}

// id is spelt as identity NamespacedName spells it, so that any writer can be the rival of a one-row writer.
func (w *world) id(n int) string { return w.name + "/" + idNames[n] }

// idNumber is the reverse of id, or -1.
func (w *world) idNumber(id string) int {
	return slices.IndexFunc(idNames[:], func(name string) bool { return id == w.name+"/"+name })
}

func (w *world) opening(db database) []string {
	story := []string{strings.TrimSuffix(db.String(), "\n")}
	for writer, s := range w.specs {
		if s != nil {
			story = append(story, fmt.Sprintf("    writer %s: %s", writerNames[writer], s))
		}
	}
	return story
}

func (w *world) failure(number int, cause error) error {
	logged := sandbox.Tail(w.box.Operator.LogsAbout(`"`+w.name+`"`), 15)
	return fmt.Errorf("%s, at its step %d and step %d of the run: %w\nSince it last settled:\n%s\nThe operator's log:\n%s",
		w.name, number, w.faults.steps.Load(), cause, strings.Join(w.story, "\n"), logged)
}
