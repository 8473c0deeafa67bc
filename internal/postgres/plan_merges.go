package postgres

import (
	"database/sql"
	"encoding/json"
	"strings"

	"github.com/postgreswriter/postgres-writer-operator/internal/postgres/catalog"
	"github.com/postgreswriter/postgres-writer-operator/internal/postgres/declared"
	"github.com/postgreswriter/postgres-writer-operator/internal/postgres/recordset"
	"github.com/postgreswriter/postgres-writer-operator/internal/postgres/sqltext"
)

// readMerges gives the updates of a merged column their values before and after, with only the members that the patch names.
// The others are the application's, and may be secret.
func readMerges(s *snapshot, c *catalog.Column, patches recordset.Batch, steps []*step) error {
	for _, b := range recordset.Batches(patches, nil) {
		rows := recordset.Located{Table: s.Table, By: s.index.By, Records: b}
		reads := []string{sqltext.AsText(c.Stored()), sqltext.AsText(b[0].Cells[0].Value())}
		err := rows.Read(s.db, reads, func(n int, stored *recordset.Stored) {
			st, old := steps[n], stored.Values[0]
			patch, i := declared.FindCell(st.row.Cells, c).Text, st.placeOf(c)
			st.old[i] = cutOff(sql.NullString{String: namedMembers(old.String, patch), Valid: old.Valid})
			st.printed[i] = sql.NullString{String: namedMembers(stored.Values[1].String, patch), Valid: true}
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// namedMembers returns a JSON value whole if the patch replaces it whole.
func namedMembers(value, patch string) string {
	var named map[string]json.RawMessage
	decoder := json.NewDecoder(strings.NewReader(value))
	if first, _ := decoder.Token(); first != json.Delim('{') || json.Unmarshal([]byte(patch), &named) != nil || named == nil {
		return value
	}
	var kept []string
	for decoder.More() {
		start := decoder.InputOffset()
		token, _ := decoder.Token()
		name, _ := token.(string)
		quotedName := strings.TrimLeft(value[start:decoder.InputOffset()], ", \t\r\n")
		var member json.RawMessage
		if decoder.Decode(&member) != nil {
			break
		}
		if named[name] != nil {
			kept = append(kept, quotedName+": "+namedMembers(string(member), string(named[name])))
		}
	}
	return "{" + strings.Join(kept, ", ") + "}"
}
