package cli

import (
	"encoding/json"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	v1 "github.com/postgreswriter/postgres-writer-operator/api/v1"
)

const modelDDL = `
CREATE TABLE plans (id serial PRIMARY KEY, code text NOT NULL UNIQUE, price numeric(8,2), note text, settings jsonb, pin text, token text,
	rollout int, starts date, tags text[], active boolean NOT NULL DEFAULT true, retired_at timestamptz, updated_at timestamptz);
CREATE TABLE limits (id serial PRIMARY KEY, plan_id int NOT NULL REFERENCES plans, feature text NOT NULL, quota int,
	UNIQUE (plan_id, feature));
CREATE TABLE grants (id serial PRIMARY KEY, who text NOT NULL UNIQUE, limit_id int REFERENCES limits, boss_id int REFERENCES grants);`

// row maps columns to values as they are declared.
type row = map[string]any

// model is what a team keeps in Git: plans, their limits, and grants of those limits to people.
type model struct {
	*rand.Rand
	deletion v1.DeletionPolicy
	adoption v1.AdoptionPolicy
	maxPrune v1.PruneLimit

	plans, limits, grants []row
	// removed are plans that may be declared again.
	removed   []row
	renames   []v1.Rename
	overrides []row
	insert    v1.InsertPolicy
	token     string
	// grantsWriter is the name of that table's writer, and empty while there is none.
	grantsWriter string
	// applicationSQL is what the application does before the next plan.
	applicationSQL []string
	names          int
}

func (m *model) name(prefix string) string {
	m.names++
	return fmt.Sprint(prefix, m.names)
}

func pick[T any](m *model, among []T) T { return among[m.IntN(len(among))] }

// values are spelled otherwise than the server prints them, where the type allows.
var values = map[string][]any{
	"price":    {nil, "0", "9.9", "12", "049.50", "1e2"},
	"note":     {nil, "", "NULL", "a, b -> c", "two\nlines", "ünï \"q\" \\"},
	"settings": {row{}, row{"a": 1}, row{"a": 2, "b": row{"c": true}}, row{"a": nil, "b": row{"d": []int{1}}}},
	"pin":      {nil, "hush1", "hush2"},
	"rollout":  {"1", "50"},
	"starts":   {nil, "2024-3-5", "20251231"},
	"tags":     {nil, []string{}, []string{"a b", "c"}},
}

var valueColumns = slices.Sorted(maps.Keys(values))

func (m *model) newPlan() row {
	plan := row{"code": m.name("p")}
	for _, column := range valueColumns {
		if m.IntN(4) > 0 {
			plan[column] = pick(m, values[column])
		}
	}
	return plan
}

func (m *model) addLimit(plan row) {
	m.limits = append(m.limits, row{"plan_id": plan["code"], "feature": m.name("f"), "quota": m.IntN(100)})
}

func (m *model) anyLimit() []any {
	limit := pick(m, m.limits)
	return []any{limit["plan_id"], limit["feature"]}
}

func (m *model) addGrant() {
	grant := row{"who": m.name("w"), "limit_id": m.anyLimit()}
	if len(m.grants) > 0 {
		grant["boss_id"] = m.grants[len(m.grants)-1]["who"]
	}
	m.grants = append(m.grants, grant)
}

func (m *model) addFamily() {
	m.plans = append(m.plans, m.newPlan())
	m.addLimit(m.plans[len(m.plans)-1])
	m.addLimit(m.plans[len(m.plans)-1])
	m.addGrant()
}

// removeLimits moves their grants to other limits.
func (m *model) removeLimits(doomed func(row) bool) {
	m.limits = slices.DeleteFunc(m.limits, doomed)
	for _, grant := range m.grants {
		if limit, _ := grant["limit_id"].([]any); doomed(row{"plan_id": limit[0], "feature": limit[1]}) {
			grant["limit_id"] = m.anyLimit()
		}
	}
}

// edits each use a feature of the writer. Those of one step get different plans, all of which are stored.
var edits = map[string]func(m *model, plan row){
	"insert parent and children": func(m *model, _ row) { m.addFamily() },
	"update": func(m *model, plan row) {
		for _, column := range valueColumns {
			plan[column] = pick(m, values[column])
		}
	},
	"undeclare a column": func(m *model, plan row) { delete(plan, pick(m, valueColumns)) },
	"remove parent and children": func(m *model, plan row) {
		is := func(column string) func(row) bool { return func(r row) bool { return r[column] == plan["code"] } }
		m.plans, m.overrides = slices.DeleteFunc(m.plans, is("code")), slices.DeleteFunc(m.overrides, is("code"))
		m.removeLimits(is("plan_id"))
		m.removed = append(m.removed, plan)
		m.addFamily()
	},
	"declare again": func(m *model, _ row) { m.plans, m.removed = append(m.plans, m.removed...), nil },
	"remove a child": func(m *model, _ row) {
		feature := pick(m, m.limits)["feature"]
		m.removeLimits(func(r row) bool { return r["feature"] == feature })
	},
	"rename": func(m *model, plan row) {
		from, to := plan["code"], m.name("renamed")
		m.renames = append(m.renames, v1.Rename{From: []string{fmt.Sprint(from)}, To: []string{to}})
		for _, r := range slices.Concat(m.plans, m.overrides, m.limits) {
			for _, column := range []string{"code", "plan_id"} {
				if r[column] == from {
					r[column] = to
				}
			}
		}
		for _, grant := range m.grants {
			if limit, _ := grant["limit_id"].([]any); limit[0] == from {
				limit[0] = to
			}
		}
	},
	"move a child": func(m *model, _ row) { pick(m, m.grants)["limit_id"] = m.anyLimit() },
	"override": func(m *model, plan row) {
		m.overrides = []row{{"code": plan["code"], "price": 100 + m.IntN(100)}}
	},
	"rotate a Secret": func(m *model, _ row) { m.token = m.name("hush") },
	"adopt": func(m *model, _ row) {
		plan := m.newPlan()
		m.plans = append(m.plans, plan)
		m.application(`INSERT INTO plans (code, price, settings) VALUES ('%s', 1, '{"theirs": 1}')`, plan["code"])
	},
	"drift": func(m *model, plan row) {
		m.application(`UPDATE plans SET price = 7, rollout = 7, pin = 'x', settings = '{"a": 7, "theirs": 7}' WHERE code = '%s'`, plan["code"])
		m.application("DELETE FROM grants WHERE id = (SELECT max(id) FROM grants g WHERE NOT EXISTS (SELECT FROM grants WHERE boss_id = g.id))")
	},
	"undeclared row": func(m *model, plan row) {
		m.addLimit(plan)
		m.application("INSERT INTO limits (plan_id, feature) SELECT id, '%s' FROM plans WHERE code = '%s'", m.name("stray"), plan["code"])
	},
}

// soloEdits take a step of their own.
var soloEdits = map[string]func(m *model, plan row){
	"update only": func(m *model, plan row) { m.insert, plan["price"] = v1.InsertNever, 200+m.IntN(100) },
	"rename a writer": func(m *model, _ row) {
		m.grantsWriter = m.name("grants-")
	},
}

// mistakes each make the writer plans fail. They touch no row that the model shares with its copies.
var mistakes = map[string]func(m *model){
	"missing row": func(m *model) { m.insert, m.plans = v1.InsertNever, append(m.plans, row{"code": "absent"}) },
	"bad value":   func(m *model) { m.plans = append(m.plans, row{"code": "dear", "price": "much"}) },
	"existing row": func(m *model) {
		m.adoption, m.plans = v1.AdoptionNever, append(m.plans, row{"code": "theirs"})
		m.application("INSERT INTO plans (code) VALUES ('theirs')")
	},
	"override of no row": func(m *model) { m.overrides = []row{{"code": "absent", "price": 1}} },
}

func (m *model) application(format string, args ...any) {
	m.applicationSQL = append(m.applicationSQL, fmt.Sprintf(format, args...))
}

// asYAML has a row on each line.
func asYAML(rows []row) string {
	lines := []string{}
	for _, r := range rows {
		text, _ := json.Marshal(r) // It holds only texts, numbers, lists and maps.
		lines = append(lines, string(text))
	}
	return "[" + strings.Join(lines, ",\n") + "]\n"
}

// objects are the manifests, children first.
func (m *model) objects(namespace string) (all []client.Object) {
	writer := func(name string, rows []row, spec v1.PostgresWriterSpec) *v1.PostgresWriter {
		spec.ConnectionRef, spec.Interval, spec.Rows = &v1.ConnectionReference{Name: "app"}, "1h", &v1.RowSource{YAML: asYAML(rows)}
		w := &v1.PostgresWriter{
			TypeMeta:   metav1.TypeMeta{APIVersion: v1.GroupVersion.String(), Kind: v1.PostgresWriterKind},
			ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: name}, Spec: spec,
		}
		all = append(all, w)
		return w
	}
	// A new value goes in a new Secret, as with kustomize, so that each writer changes in one write.
	secret := "s-" + strings.TrimPrefix(m.token, "hush")
	all = append(all, &corev1.Secret{
		TypeMeta:   metav1.TypeMeta{APIVersion: "v1", Kind: "Secret"},
		ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: secret}, StringData: map[string]string{"token": m.token},
	})
	if m.grantsWriter != "" {
		writer(m.grantsWriter, m.grants, v1.PostgresWriterSpec{Table: "grants", Key: []string{"who"}, Lookups: []v1.Lookup{
			{Column: "limit_id", ByColumns: &[]string{"plan_id.code", "feature"}}, {Column: "boss_id", By: "who"},
		}})
	}
	writer("limits", m.limits, v1.PostgresWriterSpec{
		Table: "limits", Key: []string{"plan_id", "feature"}, Lookups: []v1.Lookup{{Column: "plan_id", By: "code"}},
		MaxPrune: m.maxPrune, Undeclared: &v1.Undeclared{Policy: v1.UndeclaredPrune, Within: []string{"plan_id"}},
	})
	plans := writer("plans", m.plans, v1.PostgresWriterSpec{
		Table: "plans", Key: []string{"code"}, AdoptionPolicy: m.adoption, DeletionPolicy: m.deletion, MaxPrune: m.maxPrune,
		InsertPolicy: m.insert, Renames: m.renames, InsertOnly: []string{"rollout"}, MergeJSON: []string{"settings"},
		Hashed: []v1.HashedColumn{{Column: "pin", Algorithm: v1.HashBcrypt, Cost: 4}},
		Columns: []v1.Column{
			{Name: "active", Value: new("yes")}, {Name: "retired_at", IsNull: true},
			{Name: "updated_at", ValueFrom: &v1.ValueSource{Generated: v1.GeneratedWriteTime}},
			{Name: "token", ValueFrom: &v1.ValueSource{SecretKeyRef: &v1.KeyReference{Name: secret, Key: "token"}}},
		},
	})
	if len(m.overrides) > 0 {
		plans.Spec.Rows.Overrides = asYAML(m.overrides)
	}
	if m.deletion == v1.DeletionRetire {
		plans.Spec.Retire = []v1.RetireColumn{
			{Name: "active", Value: new("false")}, {Name: "retired_at", ValueFrom: &v1.RetireSource{Generated: v1.RetireWriteTime}},
		}
	}
	return all
}
