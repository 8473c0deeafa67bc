package postgres_test

import (
	"encoding/json"
	"flag"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/postgreswriter/postgres-writer-operator/internal/postgres/session"
)

var (
	orderSeed    = flag.Uint64("order.seed", 1, "the seed of the random changes to tables with unique indexes")
	orderChanges = flag.Int("order.changes", 25, "how many changes each of those tables gets")
)

// slot is a declared row of table slots.
type slot struct {
	Code   string  `json:"code"`
	Team   string  `json:"team"`
	Rank   *int    `json:"rank"`
	Name   string  `json:"name"`
	Main   bool    `json:"main"`
	Parent *string `json:"parent"`
}

// slots go by their codes.
type slots map[string]slot

const (
	slotColumns = "code, team, rank, name, main, parent"
	slotsTable  = "CREATE TABLE slots (code text NOT NULL, team text NOT NULL, rank int, name text, main bool, parent text, " +
		"tenant int DEFAULT 7, slug text"
	slotsDDL  = slotsTable + ", PRIMARY KEY (code));"
	slotTeams = slotsTable + `, PRIMARY KEY (code, team)) PARTITION BY LIST (team);
		CREATE TABLE slots_x PARTITION OF slots FOR VALUES IN ('x'); CREATE TABLE slots_y PARTITION OF slots FOR VALUES IN ('y');`
	uniqueRank = "CREATE UNIQUE INDEX ON slots (rank);"
	slotParent = "ALTER TABLE slots ADD FOREIGN KEY (parent) REFERENCES slots"
)

func slotTrigger(body string) string {
	return strings.Replace(trigger("BEFORE INSERT OR UPDATE", body), " ON items ", " ON slots ", 1)
}

var slotSchemas = map[string]struct {
	ddl   string
	since int
	// unforeseen says that a trigger computes the unique value, so that a swap looks like any clash.
	unforeseen bool
	// lookup has parents looked up, so that the sync takes rounds.
	lookup bool
}{
	"plain":       {ddl: slotsDDL + uniqueRank},
	"partial":     {ddl: slotsDDL + "CREATE UNIQUE INDEX ON slots (main) WHERE main; CREATE UNIQUE INDEX ON slots (rank) WHERE team = 'x'"},
	"expression":  {ddl: slotsDDL + "CREATE UNIQUE INDEX ON slots (lower(name)) INCLUDE (rank)"},
	"two indexes": {ddl: slotsDDL + "ALTER TABLE slots ADD UNIQUE (team, rank, tenant), ADD UNIQUE (name)"},
	"nulls":       {ddl: slotsDDL + "ALTER TABLE slots ADD UNIQUE NULLS NOT DISTINCT (rank, slug)", since: 15},
	"generated":   {ddl: slotsDDL + "ALTER TABLE slots ADD shout text GENERATED ALWAYS AS (upper(name)) STORED UNIQUE"},
	"exclusion":   {ddl: slotsDDL + "ALTER TABLE slots ADD EXCLUDE USING gist (int4range(rank, rank + 2) WITH &&) WHERE (rank IS NOT NULL)"},
	"partitions":  {ddl: slotTeams + "CREATE UNIQUE INDEX ON slots (team, rank); CREATE UNIQUE INDEX ON slots_x (lower(name))"},
	"a tree":      {ddl: slotsDDL + uniqueRank + slotParent},
	"lookups":     {ddl: slotsDDL + uniqueRank + slotParent, lookup: true},
	"a deferred tree": {
		ddl: slotsDDL + "ALTER TABLE slots ADD UNIQUE (parent, main, tenant);" + slotParent + " DEFERRABLE INITIALLY DEFERRED",
	},
	"a trigger":         {ddl: slotsDDL + uniqueRank + slotTrigger("NEW.slug = clock_timestamp()")},
	"a trigger's value": {ddl: slotsDDL + "ALTER TABLE slots ADD UNIQUE (slug);" + slotTrigger("NEW.slug = NEW.rank"), unforeseen: true},
}

// The oracle knows nothing of indexes. It has the server try the orders of a change, one row to a statement.
func TestASyncSucceedsWheneverSomeOrderOfItsRowsWould(t *testing.T) {
	t.Parallel()
	for name, schema := range slotSchemas {
		if server.Major < schema.since {
			continue
		}
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			db, random := newDatabase(t, schema.ddl), rand.New(rand.NewPCG(*orderSeed, uint64(len(schema.ddl))))
			db.exec("INSERT INTO slots (code, team, rank, name, main) VALUES ('theirs', 'y', 1, 'theirs', false)")
			w, stored, seen := db.writer("slots", "slots").key("code"), slots{}, map[string]int{}
			if schema.lookup {
				w.lookingUp("parent", "code")
			}
			for range *orderChanges {
				wanted, valid := db.drawSlots(random, stored)
				writes := slotWrites(stored, wanted)
				change := fmt.Sprintf("seed %d, from\n%s\nto\n%s", *orderSeed, stored.yaml(), wanted.yaml())
				possible := db.someOrderWorks(writes)
				_, err := w.yaml(wanted.yaml()).trySync()
				switch {
				case possible:
					require.NoError(t, err, change)
					seen["possible"]++
				case valid && err != nil && !schema.unforeseen:
					require.ErrorContains(t, err, "in two steps", change)
					seen["a cycle"]++
				case !valid:
					require.Error(t, err, change)
					seen["a clash"]++
				}
				if err == nil {
					stored = wanted
				}
				require.Equal(t, db.query("SELECT "+slotColumns+" FROM "+stored.relation()+" ORDER BY code"),
					db.query("SELECT "+slotColumns+" FROM slots WHERE code <> 'theirs' ORDER BY code"), change)
			}
			t.Log(seen)
			require.Greater(t, seen["possible"], *orderChanges/5)
		})
	}
}

func (all slots) yaml() string {
	list := []slot{}
	for _, code := range slices.Sorted(maps.Keys(all)) {
		list = append(list, all[code])
	}
	text, _ := json.Marshal(list)
	return strings.ReplaceAll(string(text), "},", "},\n")
}

func (all slots) relation() string {
	return "json_populate_recordset(NULL::slots, '" + all.yaml() + "')"
}

func (s slot) insert() string {
	return "INSERT INTO slots (" + slotColumns + ") SELECT " + slotColumns + " FROM " + slots{s.Code: s}.relation()
}

// attempt keeps what the statement did if the server takes it.
func (db *database) attempt(sql string) bool {
	_, err := db.app.Exec(db.tb.Context(), "SAVEPOINT attempt; "+sql+"; RELEASE attempt")
	if err != nil {
		require.True(db.tb, strings.HasPrefix(session.SQLState(err), "23"), "%s: %v", sql, err)
		db.exec("ROLLBACK TO attempt; RELEASE attempt")
	}
	return err == nil
}

// drawSlots draws from so few values that most new ones are another row's old ones. valid says that the table can hold the rows.
func (db *database) drawSlots(random *rand.Rand, stored slots) (drawn slots, valid bool) {
	db.exec("BEGIN; DELETE FROM slots WHERE code <> 'theirs'")
	defer db.exec("ROLLBACK")
	codes, careless := strings.Split("abcdefgh", ""), random.IntN(8) == 0
	random.Shuffle(len(codes), func(i, j int) { codes[i], codes[j] = codes[j], codes[i] })
	drawn, valid = slots{}, true
	for _, code := range codes[:6] {
		for range 4 {
			s := drawSlot(random, code, slices.Sorted(maps.Keys(drawn)))
			old, was := stored[code]
			if was && random.IntN(5) == 0 && (old.Parent == nil || drawn[*old.Parent].Code != "") {
				s = old
			}
			fits := db.attempt(s.insert())
			if fits || careless {
				drawn[code], valid = s, valid && fits
				break
			}
		}
	}
	return drawn, valid
}

func drawSlot(random *rand.Rand, code string, parents []string) slot {
	letter := func(of string) string { return string(of[random.IntN(len(of))]) }
	s := slot{Code: code, Team: letter("xxy"), Name: letter("klmnopqKLMNOPQ"), Main: random.IntN(3) == 0}
	rank := random.IntN(10)
	if rank > 0 {
		s.Rank = &rank
	}
	if len(parents) > 0 && random.IntN(3) > 0 {
		s.Parent = &parents[random.IntN(len(parents))]
	}
	return s
}

// slotWrites has a statement for each row of either state.
func slotWrites(from, to slots) (writes []string) {
	for code := range from {
		if to[code].Code == "" {
			writes = append(writes, "DELETE FROM slots WHERE code = '"+code+"'")
		}
	}
	for code, s := range to {
		if from[code].Code == "" {
			writes = append(writes, s.insert())
			continue
		}
		writes = append(writes, fmt.Sprintf("UPDATE slots SET (%s) = (SELECT %[1]s FROM %s) WHERE code = '%s'",
			slotColumns, slots{code: s}.relation(), code))
	}
	return writes
}

// someOrderWorks searches all orders. The table's state depends only on which writes are done, so each set is visited once.
func (db *database) someOrderWorks(writes []string) bool {
	db.exec("BEGIN")
	defer db.exec("ROLLBACK")
	visited := map[int]bool{}
	var finish func(done int) bool
	finish = func(done int) bool {
		if done == 1<<len(writes)-1 {
			return db.attempt("SET CONSTRAINTS ALL IMMEDIATE")
		}
		visited[done] = true
		db.exec("SAVEPOINT step")
		for i, write := range writes {
			if visited[done|1<<i] || !db.attempt(write) {
				continue
			}
			if finish(done | 1<<i) {
				return true
			}
			db.exec("ROLLBACK TO step")
		}
		db.exec("RELEASE step")
		return false
	}
	return finish(0)
}
