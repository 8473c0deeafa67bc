package postgres_test

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/postgreswriter/postgres-writer-operator/internal/postgres"
)

// party is writers that share a pass. The first leads it.
type party []*writer

// party has a writer for each code, and named after it. A bystander holds the plan "kept".
func (db *database) party(codes ...string) (p party) {
	db.plansWriter("bystander", "[{code: kept}]").sync()
	for _, code := range codes {
		p = append(p, db.writer(code, "plans").key("code").oneRow("code", code))
	}
	return p
}

func (p party) withLease(pass func(*postgres.Lease, context.Context) postgres.Outcomes) postgres.Outcomes {
	db := p[0].db
	lease, err := db.leaseAs(p[0].login)
	require.NoError(db.tb, err)
	defer lease.Release()
	return pass(lease, db.tb.Context())
}

func (p party) sync() postgres.Outcomes {
	var requests []postgres.SyncRequest
	for _, w := range p {
		requests = append(requests, w.SyncRequest)
	}
	return p.withLease(func(l *postgres.Lease, ctx context.Context) postgres.Outcomes { return l.SyncJointly(ctx, requests) })
}

func (p party) cleanup() postgres.Outcomes {
	var others []postgres.Owner
	for _, w := range p[1:] {
		others = append(others, w.Owner)
	}
	return p.withLease(func(l *postgres.Lease, ctx context.Context) postgres.Outcomes {
		return l.CleanupJointly(ctx, p[0].Terms, others)
	})
}

func (p party) syncApart() party {
	for _, w := range p {
		w.sync()
	}
	p[0].writes = 0
	return p
}

// meanwhile has something happen between the pass's plan and its turn.
func (p party) meanwhile(event func()) {
	p[0].BeforeWrite = func(context.Context, bool) error {
		event()
		return nil
	}
}

// claimedRows is who holds which plan.
const claimedRows = `SELECT p.code, p.price, h.uid, c.origin
	FROM plans p FULL JOIN postgreswriter.claims c ON c.row_key = '{"' || p.id || '"}'
	FULL JOIN postgreswriter.holders h ON h.id = c.holder_id ORDER BY 1, 2, 3, 4`

// requireComesToNothing also shows that the pass did not ask for leave to write.
func (p party) requireComesToNothing(pass func() postgres.Outcomes) {
	db := p[0].db
	before := db.query(claimedRows)
	require.Empty(db.tb, pass())
	db.requireRows(claimedRows, before...)
	require.Zero(db.tb, p[0].writes)
}

func TestAJointSyncGivesEachWriterItsOwnRow(t *testing.T) {
	t.Parallel()
	db := newDatabase(t, plansDDL)
	p := db.party("c", "a", "b")
	p[1].oneRow("price", "7", "code", "a")
	outcomes := p.sync()
	db.requireRows(claimedRows, "(a,7,a-1,inserted)", "(b,,b-1,inserted)", "(c,,c-1,inserted)", "(kept,,bystander-1,inserted)")
	db.requireRows("SELECT count(DISTINCT xmin::text) FROM plans WHERE code <> 'kept'", "(1)")
	for _, w := range p {
		w.writes = 0
		idle := w.sync()
		require.Zero(t, w.writes)
		want := postgres.Outcome{Holding: true, Table: idle.Table, LedgerID: idle.LedgerID, Held: 1, Counts: postgres.Counts{Inserted: 1}}
		require.Equal(t, want, outcomes[w.Owner.UID])
	}
	require.Equal(t, 1, p[1].cleanup().Deleted)
	db.requireRows(storedCodes, "(b)", "(c)", "(kept)")
}

const (
	ownChildren = "ALTER TABLE plans ADD parent int REFERENCES plans"
	ordersDDL   = "CREATE TABLE orders (plan int REFERENCES plans ON DELETE CASCADE)"
)

const idleTrigger = `CREATE FUNCTION nothing() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN RETURN NULL; END';
	CREATE TRIGGER idle AFTER INSERT OR DELETE ON plans FOR EACH ROW EXECUTE FUNCTION nothing()`

func TestAJointSyncLeavesAllButPlainCasesToTheWriters(t *testing.T) {
	t.Parallel()
	for name, complicate := range map[string]func(db *database, last *writer){
		"a row that exists": func(db *database, _ *writer) { db.exec("INSERT INTO plans (code) VALUES ('b')") },
		"a row to adopt": func(db *database, w *writer) {
			db.exec("INSERT INTO plans (code) VALUES ('b')")
			w.adopting(postgres.AdoptTakeOver)
		},
		"a held row":             func(_ *database, w *writer) { w.oneRow("code", "kept") },
		"one key twice":          func(_ *database, w *writer) { w.oneRow("code", "a") },
		"a bad value":            func(_ *database, w *writer) { w.oneRow("code", "b", "price", "dear") },
		"a missing column":       func(_ *database, w *writer) { w.oneRow("code", "b", "colour", "red") },
		"another key":            func(_ *database, w *writer) { w.oneRow("code", "b", "price", "1").key("price") },
		"another table":          func(_ *database, w *writer) { w.table("others") },
		"a forbidden table":      func(_ *database, w *writer) { w.Tables = postgres.AllowList{} },
		"a forbidden adoption":   func(_ *database, w *writer) { w.adopting(postgres.AdoptManage).AdoptOnlyBy = []string{"id"} },
		"a sequence behind":      func(_ *database, w *writer) { w.oneRow("code", "b", "id", "100") },
		"a document":             func(_ *database, w *writer) { w.yaml("[{price: 1}]") },
		"an output":              func(_ *database, w *writer) { w.Output = &postgres.Output{Columns: []string{"id"}} },
		"a value from a Secret":  func(_ *database, w *writer) { w.Columns[0].Secret = true },
		"an observer":            func(_ *database, w *writer) { w.Observe = true },
		"a predecessor":          func(_ *database, w *writer) { w.oneRow("code", "old").sync(); *w = *w.vanish().oneRow("code", "b") },
		"a trigger":              func(db *database, _ *writer) { db.exec(idleTrigger) },
		"a table's own children": func(db *database, _ *writer) { db.exec(ownChildren) },
		"no ledger yet":          func(db *database, _ *writer) { db.exec("DROP SCHEMA postgreswriter CASCADE") },
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			db := newDatabase(t, plansDDL)
			p := db.party("a", "b")
			complicate(db, p[1])
			before := db.query(storedCodes)
			require.Empty(t, p.sync())
			require.Zero(t, p[0].writes, "it asked for leave to write")
			db.requireRows(storedCodes, before...)
		})
	}
}

func TestAJointSyncSeesARowTakenWhileItIsConfirmed(t *testing.T) {
	t.Parallel()
	db := newDatabase(t, plansDDL)
	p := db.party("a", "b")
	p.meanwhile(func() { db.plansWriter("rival", "[{code: b}]").sync() })
	require.Empty(t, p.sync())
	db.requireRows(claimedRows, "(b,,rival-1,inserted)", "(kept,,bystander-1,inserted)")
}

func TestAJointSyncEndsTheClaimsThatWereLeftAtItsAddresses(t *testing.T) {
	t.Parallel()
	db := newDatabase(t, "CREATE TABLE plans (code text PRIMARY KEY)")
	p := db.party("a", "b")
	former := db.plansWriter("former", "[{code: b}]")
	former.sync()
	db.exec("DELETE FROM plans WHERE code = 'b'")
	require.Len(t, p.sync(), 2)
	require.Zero(t, former.cleanup().Deleted)
	db.requireRows(storedCodes, "(a)", "(b)", "(kept)")
	db.requireRows("SELECT name FROM postgreswriter.holders ORDER BY 1", "(a)", "(b)", "(bystander)")
}

// jointPasses start from writers that are ready for them.
var jointPasses = map[string]func(party) func() postgres.Outcomes{
	"sync":    func(p party) func() postgres.Outcomes { return p.sync },
	"cleanup": func(p party) func() postgres.Outcomes { return p.syncApart().cleanup },
}

func forEachJointPass(t *testing.T, codes []string, scenario func(t *testing.T, db *database, p party, pass func() postgres.Outcomes)) {
	t.Helper()
	for name, prepare := range jointPasses {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			db := newDatabase(t, plansDDL)
			p := db.party(codes...)
			scenario(t, db, p, prepare(p))
		})
	}
}

func TestAJointPassIsConfirmedUnderEveryWritersLock(t *testing.T) {
	t.Parallel()
	forEachJointPass(t, []string{"a", "b", "c"}, func(t *testing.T, db *database, p party, pass func() postgres.Outcomes) {
		t.Helper()
		var locks []string
		p[0].BeforeWrite = func(context.Context, bool) error {
			locks = db.query("SELECT count(*) FROM pg_locks WHERE locktype = 'advisory' AND pid IN (" + operatorSessions + ")")
			return errors.New("a writer has changed")
		}
		p.requireComesToNothing(pass)
		require.Equal(t, []string{"(3)"}, locks)
	})
}

func TestAJointPassDoesNotWaitForAWriterThatIsAtWork(t *testing.T) {
	t.Parallel()
	forEachJointPass(t, []string{"a", "b"}, func(t *testing.T, db *database, p party, pass func() postgres.Outcomes) {
		t.Helper()
		busy, stop := db.plansWriter("b", "[{code: other}]"), errors.New("far enough")
		busy.BeforeWrite = func(context.Context, bool) error {
			p.requireComesToNothing(pass)
			return stop
		}
		_, err := busy.trySync()
		require.ErrorIs(t, err, stop)
	})
}

func TestAJointCleanupDeletesWhatEachWriterWould(t *testing.T) {
	t.Parallel()
	db := newDatabase(t, plansDDL+"INSERT INTO plans (code) VALUES ('adopted'), ('theirs')")
	p := db.party("one", "several", "adopted", "vanished", "unwritten")
	p[1].oneRow().yaml("[{code: x}, {code: y}]")
	p[2].adopting(postgres.AdoptManage)
	p[:4].syncApart()
	db.exec("UPDATE plans SET code = 'reused' WHERE code = 'vanished'")

	outcomes := p.cleanup()
	require.Len(t, outcomes, len(p))
	for i, deleted := range []int{1, 2, 0, 0, 0} {
		want := postgres.Outcome{LedgerID: db.texts("SELECT id::text FROM postgreswriter.format")[0], Counts: postgres.Counts{Deleted: deleted}}
		require.Equal(t, want, outcomes[p[i].Owner.UID], p[i].Owner.Name)
	}
	db.requireRows(claimedRows, "(adopted,,,)", "(kept,,bystander-1,inserted)", "(reused,,,)", "(theirs,,,)")
}

func TestAJointCleanupLeavesAllButPlainCasesToTheWriters(t *testing.T) {
	t.Parallel()
	for name, complicate := range map[string]func(*database, party){
		"two targets":            func(_ *database, p party) { p[1].oneRow("code", "b", "price", "1").key("price").sync() },
		"a predecessor":          func(_ *database, p party) { p[1] = p[1].vanish() },
		"a forbidden table":      func(_ *database, p party) { p[0].Tables = postgres.AllowList{} },
		"a trigger":              func(db *database, _ party) { db.exec(idleTrigger) },
		"a table's own children": func(db *database, _ party) { db.exec(ownChildren) },
		"a cascade":              func(db *database, p party) { db.exec(ordersDDL); p[0].deleting(postgres.Cascade) },
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			db := newDatabase(t, plansDDL)
			p := db.party("a", "b").syncApart()
			complicate(db, p)
			p.requireComesToNothing(p.cleanup)
		})
	}
}

func TestAJointCleanupSparesARowAdoptedWhileItIsConfirmed(t *testing.T) {
	t.Parallel()
	db := newDatabase(t, plansDDL)
	p := db.party("a", "b").syncApart()
	p.meanwhile(func() {
		p[1].vanish()
		db.plansWriter("heir", "[{code: b}]").adopting(postgres.AdoptTakeOver).sync()
	})
	require.Zero(t, p.cleanup()["b-1"].Deleted)
	db.requireRows(claimedRows, "(b,,heir-1,taken)", "(kept,,bystander-1,inserted)")
}

func drawKey[K cmp.Ordered](random *rand.Rand, from map[K]string) K {
	return slices.Sorted(maps.Keys(from))[random.IntN(len(from))]
}

// Twin databases take the same random steps. In one, a joint pass is tried before the writers' own.
func TestJointPassesEndAsTheWritersOwnWould(t *testing.T) {
	t.Parallel()
	const rounds = 60
	const ddl = plansDDL + "ALTER TABLE plans ADD CHECK (price < 29);" + ordersDDL
	type twin struct {
		db     *database
		random *rand.Rand
		joint  bool
	}
	shared := map[string]int{}
	play := func(tw twin, round int) (story []string) {
		random, code := tw.random, func() string { return fmt.Sprint(round, "-", tw.random.IntN(40)) }
		stage := func(name string, p party, jointly func() postgres.Outcomes, alone func(*writer) (postgres.Outcome, error)) {
			var outcomes postgres.Outcomes
			if tw.joint {
				outcomes = jointly()
				shared[name] += min(1, len(outcomes))
			}
			for _, w := range p {
				outcome, done := outcomes[w.Owner.UID]
				var err error
				if !done {
					outcome, err = alone(w)
				}
				story = append(story, fmt.Sprint(name, w.Owner.Name, counts(outcome), outcome.Held, outcome.Abandoned, err))
			}
			story = append(append(story, tw.db.query(claimedRows)...), tw.db.query("SELECT count(*) FROM orders")...)
		}
		p, adoption, deletion := party{}, drawKey(random, adoptionNames), drawKey(random, deletionNames)
		for n := range 2 + random.IntN(5) {
			w := tw.db.writer(fmt.Sprint("w", round, "-", n), "plans").key("code").oneRow("code", code(), "price", fmt.Sprint(random.IntN(30)))
			p = append(p, w.adopting(adoption).deleting(deletion))
		}
		tw.db.exec("INSERT INTO plans (code) VALUES ($1)", code())
		stage("sync", p, p.sync, (*writer).trySync)
		tw.db.exec("INSERT INTO orders SELECT id FROM plans WHERE code IN ($1, $2, $3)", code(), code(), code())
		tw.db.exec("UPDATE plans SET code = code || '!' WHERE code IN ($1, $2)", code(), code())
		stage("cleanup", p, p.cleanup, (*writer).tryCleanup)
		return story
	}
	apart := twin{newDatabase(t, ddl), rand.New(rand.NewPCG(1, 1)), false}
	joint := twin{newDatabase(t, ddl), rand.New(rand.NewPCG(1, 1)), true}
	for round := range rounds {
		require.Equal(t, play(apart, round), play(joint, round), "round %d", round)
	}
	for name := range jointPasses {
		require.True(t, rounds/4 < shared[name] && shared[name] < rounds, "%d rounds had a joint %s", shared[name], name)
	}
}
