package cli

import (
	"context"
	"encoding/json"
	"flag"
	"fmt"
	"maps"
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5"
	"github.com/stretchr/testify/require"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	v1 "github.com/postgreswriter/postgres-writer-operator/api/v1"
	"github.com/postgreswriter/postgres-writer-operator/internal/lists"
	"github.com/postgreswriter/postgres-writer-operator/tests/clitest"
	"github.com/postgreswriter/postgres-writer-operator/tests/sandbox/sandboxtest"
)

var (
	firstSeed = flag.Uint64("seed", 1, "the first seed of TestThePlanIsWhatTheOperatorThenDoes")
	seeds     = flag.Uint64("seeds", 4, "how many seeds it runs")
)

// Each seed makes every edit and mistake, in an order and in groups of its own. Any four seeds in a row have all policies.
func TestThePlanIsWhatTheOperatorThenDoes(t *testing.T) {
	t.Parallel()
	for seed := *firstSeed; seed < *firstSeed+*seeds; seed++ {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			t.Parallel()
			m := &model{
				Rand: rand.New(rand.NewPCG(seed, 0)), token: "hush0", grantsWriter: "grants",
				deletion: []v1.DeletionPolicy{v1.DeletionDelete, v1.DeletionRetire, v1.DeletionRetain, v1.DeletionCascade}[seed%4],
				adoption: []v1.AdoptionPolicy{v1.AdoptionManage, v1.AdoptionTakeOver}[seed/2%2],
				maxPrune: []v1.PruneLimit{"0", "1", "15%"}[seed%3],
			}
			r := &run{scene: newScene(t, modelDDL), base: clitest.Manifest(t), seen: map[string]bool{}}
			r.play(m)
			want := []string{"Insert", "Update", "Delete", "Rename", "error", "hidden", "unknown"}
			if m.deletion == v1.DeletionRetire {
				want = append(want, "Retire")
			}
			if m.maxPrune == "0" {
				want = append(want, "approval")
			}
			require.Subset(t, slices.Collect(maps.Keys(r.seen)), want)
		})
	}
}

// run is one seed's way through the commits of a repository.
type run struct {
	*scene
	step int
	// base is the file of the commit before, and writers are the names in it.
	base    string
	writers []string
	// seen has the kinds of things that plans have said.
	seen map[string]bool
}

func (r *run) play(m *model) {
	for range 5 {
		m.addFamily()
	}
	r.commit(m, "create")
	names := slices.Sorted(maps.Keys(edits))
	names = slices.Concat(names, names, slices.Sorted(maps.Keys(soloEdits)), slices.Sorted(maps.Keys(mistakes)))
	m.Shuffle(len(names), func(i, j int) { names[i], names[j] = names[j], names[i] })
	for len(names) > 0 {
		m.insert, m.renames = "", nil
		stored, group := slices.Clone(m.plans), 1
		m.Shuffle(len(stored), func(i, j int) { stored[i], stored[j] = stored[j], stored[i] })
		switch name := names[0]; {
		case mistakes[name] != nil:
			wrong := *m
			wrong.plans = slices.Clip(wrong.plans)
			mistakes[name](&wrong)
			r.commit(&wrong, name)
			r.commit(m, "revert")
		case soloEdits[name] != nil:
			soloEdits[name](m, stored[0])
			r.commit(m, name)
		default:
			for most := 1 + m.IntN(4); group < min(most, len(names)) && edits[names[group]] != nil; {
				group++
			}
			for i, name := range names[:group] {
				edits[name](m, stored[i])
			}
			r.commit(m, strings.Join(names[:group], "; "))
		}
		names = names[group:]
	}
	m.insert, m.renames, m.grantsWriter = "", nil, ""
	r.commit(m, "delete a writer")
}

// commit plans the model, lets the operator carry it out, and compares.
func (r *run) commit(m *model, what string) {
	t := r.t
	r.step++
	t.Logf("step %d: %s", r.step, what)
	for _, sql := range m.applicationSQL {
		r.db.Exec(t, sql)
	}
	m.applicationSQL = nil
	objects := m.objects(r.namespace)
	file := clitest.Manifest(t, lists.Map(objects, func(object client.Object) string {
		text, err := json.Marshal(object)
		require.NoError(t, err)
		return string(text)
	})...)

	before := r.snapshot()
	result := r.pgw("plan", "-f", file, "--base", r.base, "-o", "json")
	plans := result.Writers(t)
	require.Equal(t, before, r.snapshot(), "planning changes nothing")
	r.deploy(objects)
	r.base = file
	for _, planned := range plans {
		r.follow(planned, before)
	}
	for _, planned := range plans {
		if planned.Error == "" && slices.Contains(r.writers, planned.Name) {
			r.await(planned.Name, isReady)
		}
	}
	r.compare(result, before, r.snapshot())
}

func (r *run) deploy(objects []client.Object) {
	ctx, old := r.t.Context(), r.writers
	r.writers = nil
	for _, object := range objects {
		w, isWriter := object.(*v1.PostgresWriter)
		if !isWriter {
			require.NoError(r.t, client.IgnoreAlreadyExists(r.Kube.Create(ctx, object)))
			continue
		}
		r.writers = append(r.writers, w.Name)
		w.Annotations = map[string]string{v1.SyncRequestedAtAnnotation: fmt.Sprint(r.step)}
		if !slices.Contains(old, w.Name) {
			r.create(w)
			continue
		}
		patch, err := json.Marshal([]row{
			{"op": "replace", "path": "/spec", "value": w.Spec}, {"op": "replace", "path": "/metadata/annotations", "value": w.Annotations},
		})
		require.NoError(r.t, err)
		require.NoError(r.t, r.Kube.Patch(ctx, w, client.RawPatch("application/json-patch+json", patch)))
	}
	for _, name := range lists.Filter(old, func(name string) bool { return !slices.Contains(r.writers, name) }) {
		sandboxtest.Await(r.t, patience, func(ctx context.Context) error {
			if err := r.Kube.Delete(ctx, &v1.PostgresWriter{ObjectMeta: r.named(name)}); !apierrors.IsNotFound(err) {
				return fmt.Errorf("writer %s is still there: %w", name, err)
			}
			return nil
		})
	}
}

var place = regexp.MustCompile(`^\S+:\d+: `)

// follow sees the operator fail or wait as the plan said, and gives the plan's approval.
func (r *run) follow(planned clitest.PlannedWriter, before snapshot) {
	switch {
	case planned.Error != "":
		r.seen["error"] = true
		r.await(planned.Name, func(ready *metav1.Condition) bool { return ready.Message == place.ReplaceAllString(planned.Error, "") })
	case planned.Approval != "":
		r.seen["approval"] = true
		w := r.await(planned.Name, func(ready *metav1.Condition) bool {
			return isReady(ready) || ready.Reason == string(v1.ReasonPruneHeld)
		})
		held := w.Status.Plan
		require.NotNil(r.t, held, "the operator did not hold the prune")
		require.Equal(r.t, planned.Approval, held.Approval, "%+v\n%+v", planned, held)
		require.Equal(r.t, []int{planned.Insert, planned.Update, planned.Delete},
			[]int{int(held.Insert), int(held.Update), int(held.Delete + held.Retire)})
		require.Equal(r.t, before[planned.Table].columns(), r.snapshot()[planned.Table].columns())
		patch := fmt.Appendf(nil, `{"metadata": {"annotations": {%q: %q}}}`, v1.ApprovePruneAnnotation, planned.Approval)
		require.NoError(r.t, r.Kube.Patch(r.t.Context(), w, client.RawPatch("application/merge-patch+json", patch)))
	}
}

// storedRow has each value as the server prints it, and nil for NULL.
type storedRow struct {
	Key     string
	Held    bool
	Columns map[string]*string
}

type (
	// table has rows by their ids.
	table    map[string]storedRow
	snapshot map[string]table
)

func (rows table) columns() map[string]map[string]*string {
	all := map[string]map[string]*string{}
	for id, r := range rows {
		all[id] = r.Columns
	}
	return all
}

var keys = map[string]string{
	"plans":  "'code=' || code",
	"limits": "'plan_id=' || (SELECT code FROM plans WHERE id = plan_id) || ', feature=' || feature",
	"grants": "'who=' || who",
}

func (r *run) snapshot() snapshot {
	all := snapshot{}
	for name, key := range keys {
		held := "false"
		if r.db.Query(r.t, "SELECT to_regclass('postgreswriter.claims')")[0] != "()" {
			held = "EXISTS (SELECT FROM postgreswriter.claims JOIN postgreswriter.targets g ON g.id = target_id " +
				"WHERE table_name = '" + name + "' AND row_key::int[] = ARRAY[t.id])"
		}
		result, err := r.db.App.Query(r.t.Context(), fmt.Sprintf("SELECT %s, %s, * FROM %s t", key, held, name), pgx.QueryExecModeSimpleProtocol)
		require.NoError(r.t, err)
		all[name] = table{}
		for result.Next() {
			raw := result.RawValues()
			stored := storedRow{Key: string(raw[0]), Held: string(raw[1]) == "t", Columns: map[string]*string{}}
			for i, field := range result.FieldDescriptions()[2:] {
				text := raw[i+2]
				if field.Name == "active" {
					text = fmt.Append(nil, string(text) == "t")
				}
				if stored.Columns[field.Name] = nil; text != nil {
					stored.Columns[field.Name] = new(string(text))
				}
			}
			all[name][*stored.Columns["id"]] = stored
		}
		require.NoError(r.t, result.Err())
	}
	return all
}

// difference is what became of one row. One side has no columns if the row was inserted or deleted.
type difference struct{ before, after storedRow }

// changed leaves out the time of the write, which a plan does not list.
func (d difference) changed() (columns []string) {
	for name, value := range d.after.Columns {
		old := d.before.Columns[name]
		if name != "updated_at" && ((old == nil) != (value == nil) || old != nil && *old != *value) {
			columns = append(columns, name)
		}
	}
	return columns
}

// name is the action and the key under which a plan must list it, or empty if nothing happened.
func (d difference) name(after snapshot) string {
	switch changed := d.changed(); {
	case d.after.Columns == nil:
		return "Delete " + keyOfDeleted(d.before, after)
	case d.before.Columns == nil:
		return "Insert " + d.after.Key
	case slices.Contains(changed, "code"):
		return "Rename " + d.after.Key
	case slices.Contains(changed, "retired_at") && d.after.Columns["retired_at"] != nil:
		return "Retire " + d.after.Key
	case len(changed) > 0:
		return "Update " + d.after.Key
	case d.after.Held && !d.before.Held:
		return "Claim " + d.after.Key
	case d.before.Held && !d.after.Held:
		return "Release " + d.after.Key
	}
	return ""
}

// compare requires a change in the plan for each difference in the database, and no other.
func (r *run) compare(result clitest.Result, before, after snapshot) {
	done := map[string]difference{}
	for name := range keys {
		for _, id := range slices.Concat(slices.Collect(maps.Keys(before[name])), slices.Collect(maps.Keys(after[name]))) {
			d := difference{before[name][id], after[name][id]}
			if what := d.name(after); what != "" {
				done[name+" "+what] = d
			}
		}
	}
	var planned []string
	code := 0
	for _, w := range result.Writers(r.t) {
		counts := map[string]int{}
		for _, change := range w.Changes {
			what := w.Table + " " + change.Action + " " + change.Key
			planned, r.seen[change.Action] = append(planned, what), true
			counts[change.Action]++
			if d, found := done[what]; found {
				r.compareColumns(what, change, d)
			}
		}
		require.Equal(r.t, []int{counts["Insert"], counts["Update"] + counts["Rename"], counts["Delete"] + counts["Retire"]},
			[]int{w.Insert, w.Update, w.Delete})
		code = max(code, min(w.Insert+w.Update+w.Delete, 1), 2*min(len(w.Error), 1))
	}
	require.ElementsMatch(r.t, planned, slices.Collect(maps.Keys(done)))
	result.Require(r.t, code)
}

// keyOfDeleted has the parent's name as of the delete, which follows the parent's rename.
func keyOfDeleted(deleted storedRow, after snapshot) string {
	if id := deleted.Columns["plan_id"]; id != nil && after["plans"][*id].Columns != nil {
		return "plan_id=" + *after["plans"][*id].Columns["code"] + ", feature=" + *deleted.Columns["feature"]
	}
	return deleted.Key
}

func (r *run) compareColumns(what string, change clitest.PlannedChange, d difference) {
	t, listed := r.t, slices.Collect(maps.Keys(change.Columns))
	switch change.Action {
	case "Insert":
		require.Subset(t, append(listed, "id"), d.changed(), what)
	case "Update", "Rename", "Retire":
		require.ElementsMatch(t, d.changed(), listed, what)
	default:
		require.Empty(t, listed, what)
	}
	for name, sides := range change.Columns {
		from, hasFrom := sides["from"]
		to, hasTo := sides["to"]
		if name == "pin" || name == "token" {
			r.seen["hidden"] = true
			require.Empty(t, sides, "%s: %s", what, name)
			continue
		}
		if name == "settings" && hasFrom {
			// It has only the declared members, which are all that change.
			require.Equal(t, without(t, d.before.Columns[name], from), without(t, d.after.Columns[name], to), what)
			continue
		}
		if require.Equal(t, change.Action == "Update" || change.Action == "Rename", hasFrom, "%s: %s", what, name); hasFrom {
			require.Equal(t, d.before.Columns[name], from, "%s: %s", what, name)
		}
		if hasTo {
			require.Equal(t, d.after.Columns[name], to, "%s: %s", what, name)
			continue
		}
		r.seen["unknown"] = true
		require.Regexp(t, "_(id|at)$", name, "only a time and a new parent's id may be unknown: %s", what)
		require.NotNil(t, d.after.Columns[name], "%s: %s", what, name)
	}
}

// without requires a JSON object to have all values of a part of it, and returns its other values by their paths.
func without(t *testing.T, whole, part *string) map[string]string {
	rest := leaves(t, whole)
	for path, value := range leaves(t, part) {
		require.Equal(t, rest[path], value, path)
		delete(rest, path)
	}
	return rest
}

func leaves(t *testing.T, object *string) map[string]string {
	var members map[string]json.RawMessage
	if object != nil {
		require.NoError(t, json.Unmarshal([]byte(*object), &members))
	}
	all := map[string]string{}
	for name, value := range members {
		if value[0] != '{' {
			all[name] = string(value)
			continue
		}
		for path, leaf := range leaves(t, new(string(value))) {
			all[name+"."+path] = leaf
		}
	}
	return all
}
