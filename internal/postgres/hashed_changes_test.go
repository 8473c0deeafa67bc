package postgres_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	v1 "github.com/postgreswriter/postgres-writer-operator/api/v1"
	"github.com/postgreswriter/postgres-writer-operator/internal/postgres"
	"github.com/postgreswriter/postgres-writer-operator/internal/postgres/declared"
)

func TestHashesAndMergedKeysOutliveARetirementAndARename(t *testing.T) {
	t.Parallel()
	const stored = "SELECT id, password, settings FROM users"
	db := newDatabase(t, usersDDL+"ALTER TABLE users ADD settings jsonb")
	w := db.usersWriter("[{name: ann, password: a, settings: {ours: 1}}]").merging("settings")
	w.Columns = []declared.Column{textColumn("role", "staff")}
	w.retiring(textColumn("role", "none")).requireHashing(1, [3]int{1, 0, 0})
	db.exec(`UPDATE users SET settings = settings || '{"theirs": 1}'`)
	before := db.query(stored)

	require.Equal(t, 1, w.yaml("[]").requireHashing(0, [3]int{}).Retired)
	w.yaml("[{name: anna, password: a, settings: {ours: 1}}]").renaming("ann", "anna").requireHashing(1, [3]int{0, 1, 0})
	db.requireRows(stored, before...)

	w.yaml("[{name: hanna, password: b, settings: {ours: 2}}]").renaming("anna", "hanna").requireHashing(1, [3]int{0, 1, 0})
	db.requireLogins("b", "hanna")
	db.requireRows(`SELECT id, role, settings = '{"ours": 2, "theirs": 1}' FROM users`, "(1,staff,t)")

	for _, column := range []string{"password", "settings"} {
		w.retiring(textColumn(column, "{}")).fails(v1.ReasonInvalidSpec, "spec.retire", "hashed or mergeJSON")
		w.retiring(textColumn("role", "none")).minding(postgres.ReportUndeclared, column).fails(v1.ReasonInvalidSpec, "within", column)
		w.minding(postgres.IgnoreUndeclared)
	}
}

func TestAHeldPruneHashesNothingTwice(t *testing.T) {
	t.Parallel()
	db := newDatabase(t, usersDDL)
	w := db.usersWriter("[{name: ann, password: a}]").limitedTo(0, false)
	w.requireHashing(1, [3]int{1, 0, 0})
	_, hashed, err := w.yaml("[{name: bob, password: b}]").syncWithMemory()
	_ = requireFailure(t, err, v1.ReasonPruneHeld)
	require.Equal(t, 1, hashed)
	w.limitedTo(1, false).requireHashing(0, [3]int{1, 0, 1})
	db.requireLogins("b", "bob")
}
