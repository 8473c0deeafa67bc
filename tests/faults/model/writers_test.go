package model

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	v1 "github.com/postgreswriter/postgres-writer-operator/api/v1"
	"github.com/postgreswriter/postgres-writer-operator/api/v1alpha1"
)

// changeWriter plays a user's step.
func (w *world) changeWriter(ctx context.Context, s step) error {
	switch s.action {
	case create:
		if err := w.awaitGone(ctx, w.writer(s.writer)); err != nil {
			return err
		}
		w.specs[s.writer] = &s.spec
		w.oracle.create(s.writer, s.spec)
		return insist(ctx, func() error { return client.IgnoreAlreadyExists(w.kube.Create(ctx, w.manifest(s))) })
	case remove:
		w.specs[s.writer] = nil
		w.oracle.revise(s.writer, revision{spec: s.spec, deleting: true})
		return insist(ctx, func() error { return client.IgnoreNotFound(w.kube.Delete(ctx, w.manifest(s))) })
	default:
		// The annotation outlasts the edits.
		s.spec.approved = w.specs[s.writer].approved
		w.specs[s.writer] = &s.spec
		w.oracle.revise(s.writer, revision{spec: s.spec})
		patch, err := w.patch(s)
		if err != nil {
			return err
		}
		return insist(ctx, func() error { return w.kube.Patch(ctx, w.manifest(s), patch) })
	}
}

// insist repeats a request, as a user would after a conflict, or while the conversion webhook is down with the operator.
func insist(ctx context.Context, request func() error) error {
	for deadline := time.Now().Add(*patience); ; time.Sleep(100 * time.Millisecond) {
		err := request()
		if err == nil || ctx.Err() != nil || apierrors.IsNotFound(err) || time.Now().After(deadline) {
			return err
		}
	}
}

func (w *world) awaitGone(ctx context.Context, object client.Object) error {
	return await(ctx, func() (complaint, err error) {
		if err := w.kube.Get(ctx, client.ObjectKeyFromObject(object), object); err != nil {
			return client.IgnoreNotFound(err), nil
		}
		return fmt.Errorf("the deletion of %s is stuck: %+v", object.GetName(), object), nil
	})
}

func (w *world) requestSync(ctx context.Context, writer int) error {
	return w.annotate(ctx, writer, v1.SyncRequestedAtAnnotation, time.Now().Format(time.RFC3339Nano))
}

func (w *world) annotate(ctx context.Context, writer int, name, value string) error {
	patch := fmt.Appendf(nil, `{"metadata":{"annotations":{%q:%q}}}`, name, value)
	return insist(ctx, func() error { return w.kube.Patch(ctx, w.writer(writer), client.RawPatch(types.MergePatchType, patch)) })
}

// approve lets the first held prune go, and says whether there was one. The world has just settled, so the model knows which
// rows the token stands for.
func (w *world) approve(ctx context.Context) (bool, error) {
	for n, current := range w.specs {
		if current == nil {
			continue
		}
		ends := w.settled.syncs(n, *current)
		if slices.ContainsFunc(ends, func(o outcome) bool {
			return !slices.Equal(o.refusals, []v1.Reason{v1.ReasonPruneHeld}) || !slices.Equal(o.pruned, ends[0].pruned)
		}) {
			continue
		}
		token, err := w.currentToken(ctx, n)
		if err != nil {
			return false, err
		}
		approved := *current
		approved.approved = ends[0].pruneID(approved)
		w.specs[n], w.story = &approved, append(w.story, fmt.Sprintf("     %s: %s", writerNames[n], approved))
		w.oracle.revise(n, revision{spec: approved})
		return true, w.annotate(ctx, n, v1.ApprovePruneAnnotation, token)
	}
	return false, nil
}

// currentToken asks for a sync first, since the status may be from before the application's last write.
func (w *world) currentToken(ctx context.Context, n int) (string, error) {
	if err := w.requestSync(ctx, n); err != nil {
		return "", err
	}
	var token string
	err := await(ctx, func() (complaint, err error) {
		writer := w.writer(n)
		if err := w.kube.Get(ctx, client.ObjectKeyFromObject(writer), writer); err != nil {
			return err, nil
		}
		handled := writer.Status.LastHandledSyncRequest == writer.Annotations[v1.SyncRequestedAtAnnotation]
		if !handled || readyReason(writer) != v1.ReasonPruneHeld || writer.Status.Plan == nil {
			return fmt.Errorf("%s shows no token: %+v", writer.Name, writer.Status), nil
		}
		token = writer.Status.Plan.Approval
		return nil, nil
	})
	return token, err
}

func (w *world) writer(writer int) *v1.PostgresWriter {
	return &v1.PostgresWriter{ObjectMeta: w.meta(writerNames[writer])}
}

func (w *world) manifest(s step) client.Object {
	if s.legacy {
		return &v1alpha1.PostgresWriter{ObjectMeta: w.meta(writerNames[s.writer]), Spec: w.legacySpec(s)}
	}
	return &v1.PostgresWriter{ObjectMeta: w.meta(writerNames[s.writer]), Spec: w.fullSpec(s)}
}

// patch sends only what its version can say, so an edit through v1alpha1 has to keep all the rest.
func (w *world) patch(s step) (client.Patch, error) {
	if s.legacy {
		text, err := json.Marshal(w.legacySpec(s))
		return client.RawPatch(types.MergePatchType, fmt.Appendf(nil, `{"spec":%s}`, text)), err
	}
	text, err := json.Marshal(w.fullSpec(s))
	return client.RawPatch(types.JSONPatchType, fmt.Appendf(nil, `[{"op":"replace","path":"/spec","value":%s}]`, text)), err
}

func (w *world) legacySpec(s step) v1alpha1.PostgresWriterSpec {
	legacy := v1alpha1.PostgresWriterSpec{Table: w.name + "." + tableNames[s.spec.table]}
	if s.writer < oneRowWriters {
		row := s.spec.rows[s.writer]
		legacy.Name, legacy.Age, legacy.Country = &row.name, &row.age, &row.country
	}
	return legacy
}

func (w *world) fullSpec(s step) v1.PostgresWriterSpec {
	full := v1.PostgresWriterSpec{
		Table: w.name + "." + tableNames[s.spec.table], Key: []string{"id"},
		AdoptionPolicy: s.spec.adoption, DeletionPolicy: s.spec.deletion, MaxPrune: s.spec.maxPrune,
	}
	if s.spec.deletion == v1.DeletionRetire {
		full.Retire = []v1.RetireColumn{{Name: "age", Value: new(strconv.Itoa(retiredAge))}}
	}
	if s.spec.undeclared != "" {
		full.Undeclared = &v1.Undeclared{Policy: s.spec.undeclared}
		if s.spec.withinCountry {
			full.Undeclared.Within = []string{"country"}
		}
	}
	if s.spec.isChild() {
		full.Lookups = []v1.Lookup{{Column: "mentor", By: "id"}}
	}
	if s.spec.connected {
		full.ConnectionRef = &v1.ConnectionReference{Name: connectionName}
	}
	if s.spec.wideKey {
		full.Key = append(full.Key, "country")
	}
	if r := s.spec.rename; r != nil {
		key := func(id int) []string { return []string{w.id(id), r.country}[:len(full.Key)] }
		full.Renames = []v1.Rename{{From: key(r.from), To: key(r.to)}}
	}
	if s.writer >= oneRowWriters {
		full.Rows = w.document(s)
		return full
	}
	row := s.spec.rows[s.writer]
	full.Columns = []v1.Column{
		{Name: "id", ValueFrom: &v1.ValueSource{Identity: v1.IdentityNamespacedName}},
		{Name: "name", Value: &row.name},
		{Name: "age", Value: new(strconv.Itoa(int(row.age)))},
		{Name: "country", Value: &row.country},
	}
	return full
}

// document is CSV for the last of the rivals, and YAML for the others. Only YAML can say that there are no rows.
func (w *world) document(s step) *v1.RowSource {
	var csv, yaml []string
	for id, row := range s.spec.rows {
		if !row.exists() {
			continue
		}
		fields := fmt.Sprintf("id: %s, name: %s, age: %d, country: %s", w.id(id), row.name, row.age, row.country)
		switch {
		case row.mentor != "":
			fields += ", mentor: " + w.name + "/" + row.mentor
		case s.spec.isChild():
			fields += ", mentor: null"
		}
		csv, yaml = append(csv, fmt.Sprintf("%s,%s,%d,%s\n", w.id(id), row.name, row.age, row.country)), append(yaml, "{"+fields+"}")
	}
	if s.writer == writerCount-1 && len(csv) > 0 && !s.spec.isChild() {
		return &v1.RowSource{CSV: "id,name,age,country\n" + strings.Join(csv, "")}
	}
	return &v1.RowSource{YAML: "[" + strings.Join(yaml, ", ") + "]"}
}
