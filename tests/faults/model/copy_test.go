package model

import "context"

// production is the cluster whose writers wrote the dumps.
const production = "production"

// The worlds share a database, so a refresh replaces only one world's tables and its share of the ledger. A dump is the world's
// own state of some time ago, under the names of the writers' namesakes in production.
const (
	dumpSQL = `
DROP TABLE IF EXISTS $SCHEMA.old_students, $SCHEMA.old_members, $SCHEMA.old_accounts, $SCHEMA.old_visits,
	$SCHEMA.old_targets, $SCHEMA.old_holders, $SCHEMA.old_claims;
CREATE TABLE $SCHEMA.old_students AS TABLE $SCHEMA.students;
CREATE TABLE $SCHEMA.old_members AS TABLE $SCHEMA.members;
CREATE TABLE $SCHEMA.old_accounts AS TABLE $SCHEMA.accounts;
CREATE TABLE $SCHEMA.old_visits AS TABLE $SCHEMA.visits;
CREATE TABLE $SCHEMA.old_targets AS SELECT * FROM postgreswriter.targets WHERE table_schema = '$SCHEMA';
CREATE TABLE $SCHEMA.old_holders AS SELECT * FROM postgreswriter.holders WHERE namespace = '$SCHEMA';
CREATE TABLE $SCHEMA.old_claims AS SELECT * FROM postgreswriter.claims WHERE holder_id IN (SELECT id FROM $SCHEMA.old_holders);
UPDATE $SCHEMA.old_holders SET cluster = '` + production + `', uid = 'original-' || id;`

	// A real refresh ends all sessions. The lock does as well: every sync and cleanup starts by reading the holders.
	refreshSQL = `
LOCK TABLE postgreswriter.holders;
DELETE FROM postgreswriter.claims WHERE holder_id IN (SELECT id FROM postgreswriter.holders WHERE namespace = '$SCHEMA');
DELETE FROM postgreswriter.holders WHERE namespace = '$SCHEMA';
DELETE FROM postgreswriter.targets WHERE table_schema = '$SCHEMA';
DELETE FROM $SCHEMA.visits; DELETE FROM $SCHEMA.students; DELETE FROM $SCHEMA.members; DELETE FROM $SCHEMA.accounts;
INSERT INTO $SCHEMA.accounts TABLE $SCHEMA.old_accounts;
INSERT INTO $SCHEMA.members TABLE $SCHEMA.old_members;
INSERT INTO $SCHEMA.students TABLE $SCHEMA.old_students;
INSERT INTO $SCHEMA.visits TABLE $SCHEMA.old_visits;
INSERT INTO postgreswriter.targets OVERRIDING SYSTEM VALUE TABLE $SCHEMA.old_targets;
INSERT INTO postgreswriter.holders OVERRIDING SYSTEM VALUE TABLE $SCHEMA.old_holders;
INSERT INTO postgreswriter.claims TABLE $SCHEMA.old_claims;`
)

// dump comes just after the world has settled. It does nothing if no row is held, since there may be no ledger yet.
func (w *world) dump(ctx context.Context) (bool, error) {
	copied := w.settled
	for at := range copied {
		if c := &copied[at].claim; c.origin != "" {
			c.abandoned, c.copied = true, true
		}
	}
	if copied == w.settled {
		return false, nil
	}
	w.dumped = &copied
	_, err := w.exec(ctx, byApplication+dumpSQL)
	return true, err
}

func (w *world) refresh(ctx context.Context) (bool, error) {
	if w.dumped == nil {
		return false, nil
	}
	w.drifted, w.story = true, append(w.story, w.dumped.String())
	w.oracle.advance(func(st *state) bool {
		st.db = *w.dumped
		return true
	})
	_, err := w.exec(ctx, byApplication+refreshSQL)
	return true, err
}
