package postgres_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	v1 "github.com/postgreswriter/postgres-writer-operator/api/v1"
	"github.com/postgreswriter/postgres-writer-operator/internal/postgres/declared"
	"github.com/postgreswriter/postgres-writer-operator/internal/rows"
)

func (w *writer) overriding(text string) *writer {
	w.db.tb.Helper()
	var err error
	w.Document.Overrides, err = rows.Parse([]byte(text), rows.Options{Format: rows.YAML})
	require.NoError(w.db.tb, err)
	return w
}

const regionalOffersDDL = `CREATE TABLE offers (region text, starts date, price numeric(8,3) CHECK (price > 0), note text, extra jsonb,
	PRIMARY KEY (region, starts))`

func TestOverridesMergeByThePrimaryKeyIntoAFileWithItsOwnNotation(t *testing.T) {
	t.Parallel()
	db := newDatabase(t, regionalOffersDDL)
	w := db.writer("offers", "offers").oneRow("region", "eu", "note", "shared")
	w.parse(rows.CSV, "starts;price\n1.2.2030;9,90\n3.4.2030;1.500\n")
	w.Document.DateOrder, w.Document.Decimal = declared.DayFirst, declared.DecimalComma
	const stored = "SELECT starts, price, note, extra::text FROM offers ORDER BY 1"
	w.overriding("[{Starts: 2030-02-01, price: 1.500, note: ~, extra: [1]}]").sync()
	db.requireRows(stored, "(2030-02-01,1.500,,[1])", "(2030-04-03,1500.000,shared,)")

	require.Equal(t, [3]int{0, 2, 0}, counts(w.overriding("[{region: eu, starts: 2030-04-03, note: own}]").sync()))
	db.requireRows(stored, "(2030-02-01,9.900,shared,[1])", "(2030-04-03,1500.000,own,)")
}

func TestABadOverrideIsNamedByItsLine(t *testing.T) {
	t.Parallel()
	db := newDatabase(t, regionalOffersDDL)
	w := db.writer("offers", "offers").key("region").oneRow("starts", "2030-01-01").yaml("- {region: eu, price: 1}\n- {region: us, price: 2}")
	third := func(override string) *writer {
		return w.overriding("# production\n- {region: eu, price: 3}\n- " + override)
	}
	const at = "spec.rows.overrides: line 3"
	third("{region: US, price: 4}").refuses(v1.ReasonInvalidRows, at, "no row has the key region=US")
	third("{region: eu, note: x}").refuses(v1.ReasonInvalidRows, at, "the override on line 2 has the key region=eu too")
	third("{price: 4}").refuses(v1.ReasonInvalidRows, at+", column region", "by the key (region)")
	third("{region: us, cost: 4}").refuses(v1.ReasonColumnNotFound, at, `no column "cost"`)
	third("{region: us, price: n/a}").refuses(v1.ReasonInvalidValue, at+`, column price: "n/a" is not a valid`, "write null")
	third("{region: us, starts: today}").refuses(v1.ReasonInvalidValue, at+", column starts")
	third("{region: us, price: -1}").refuses(v1.ReasonConstraintViolation, "row 2 (line 2, and line 3 of spec.rows.overrides)")
	w.yaml("[{region: eu}, {region: eu}]").overriding("[{region: eu, price: 1}]").refuses(v1.ReasonInvalidKey, "both row 1", "row 2")
	db.requireRows("TABLE offers")
}

func TestAnOverrideOfALookupNamesAnotherParent(t *testing.T) {
	t.Parallel()
	db := newDatabase(t, placesDDL+twoLondons)
	const file = "name,rent,city_id\n" + `a,1,"[""London"", 1]"` + "\n"
	w := db.writer("shops", "shops").key("name").lookingUpBy("city_id", "name", "zone").parse(rows.CSV, file)
	w.overriding("[{name: a, city_id: [London, 2]}]").sync()
	db.requireRows(storedShops, "(a,2)")
	w.overriding("\n[{name: a, city_id: [London, 9]}]").refuses(v1.ReasonLookupFailed, "spec.rows.overrides: line 2, column city_id: no row")
	w.overriding("\n[{name: a, city_id: [London, x]}]").refuses(v1.ReasonInvalidValue, "spec.rows.overrides: line 2, column city_id")

	w.key("name", "city_id").overriding(`[{name: a, city_id: [London, "1"], rent: 5}]`).sync()
	db.requireRows("SELECT name, rent, city_id FROM shops", "(a,5,1)")
}

func TestAnOverrideShowsNothingOfARowFileInASecret(t *testing.T) {
	t.Parallel()
	db := newDatabase(t, regionalOffersDDL)
	w := db.writer("offers", "offers").key("region").oneRow("starts", "2030-01-01").parse(rows.CSV, "region,note\nhidden,hunter2\n")
	w.Document.Secret = true
	w.sync()
	require.NotContains(t, w.overriding("[{region: eu, note: x}]").refuses(v1.ReasonInvalidRows, "region=eu").Message, "hidden")

	plan := w.overriding("[{region: hidden, note: open}]").planAfter()
	for change := range plan.Changes() {
		require.NotContains(t, change.Key, "hidden")
		require.False(t, change.Values[0].Old.Valid)
	}
	require.Equal(t, 1, plan.Counts().Updated)
	w.sync()
	db.requireRows("SELECT region, note FROM offers", "(hidden,open)")
}

func TestAMappingThatNamesASourceIsReported(t *testing.T) {
	t.Parallel()
	db := newDatabase(t, regionalOffersDDL)
	w := db.writer("offers", "offers").oneRow("region", "eu", "starts", "2030-01-01")
	const source = "{secretKeyRef: {name: a, key: b}}"
	requireWarning := func(subject string) {
		t.Helper()
		notices := w.sync().Notices
		require.Len(t, notices, 1)
		require.Equal(t, v1.ReasonAmbiguousValue, notices[0].Reason)
		require.Contains(t, notices[0].Message, subject)
		require.Contains(t, notices[0].Message, "spec.columns")
	}
	for _, mapping := range []string{source, "{valueFrom: " + source + "}", "{generated: UUID}", "{configMapKeyRef: x, optional: true}"} {
		w.yaml("[{note: " + mapping + "}]")
		requireWarning("row 1 (line 1), column note")
	}
	w.yaml("[{note: x}]").overriding("\n[{note: " + source + "}]")
	requireWarning("spec.rows.overrides: line 2, column note")

	for _, fields := range []string{"extra: " + source, "note: '" + source + "'", "note: {theme: dark, value: 1}"} {
		require.Empty(t, w.yaml("[{"+fields+"}]").sync().Notices, fields)
	}
	require.Empty(t, w.yaml("[{note: "+source+"}]").overriding("[{note: x}]").sync().Notices)
	w.yaml("[{price: "+source+"}]").refuses(v1.ReasonInvalidValue, "spec.columns")
}

func TestAnOverrideOfAHashedValueFromASecretIsHashedAndNeverShown(t *testing.T) {
	t.Parallel()
	db := newDatabase(t, usersDDL)
	w := db.usersWriter("[]").parse(rows.CSV, "name,password\nann,hunter2\nbob,hunter2\n")
	w.Document.Secret = true
	w.requireHashing(2, [3]int{2, 0, 0})
	w.overriding("[{name: bob, password: letmein}]").requireHashing(1, [3]int{0, 1, 0})
	db.requireLogins("hunter2", "ann")
	db.requireLogins("letmein", "bob")
	w.requireHashing(0, [3]int{})

	const at = "spec.rows.overrides: line 1"
	for override, reason := range map[string]v1.Reason{
		`[{name: bob, password: "letmein\n"}]`:   v1.ReasonInvalidValue,
		"[{name: bob, password: x, letmein: y}]": v1.ReasonColumnNotFound,
		"[{name: eve, password: letmein}]":       v1.ReasonInvalidRows,
	} {
		require.NotContains(t, w.overriding(override).refuses(reason, at).Message, "letmein")
	}
	w.overriding("[]").requireHashing(1, [3]int{0, 1, 0})
	db.requireLogins("hunter2", "ann", "bob")
}
