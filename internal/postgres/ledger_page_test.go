package postgres_test

import (
	"os"
	"regexp"
	"testing"

	"github.com/stretchr/testify/require"
)

// sqlFromThePage is the first block of SQL in docs/ledger.md after some words.
func sqlFromThePage(t *testing.T, after string) string {
	t.Helper()
	page, err := os.ReadFile("../../docs/ledger.md")
	require.NoError(t, err)
	found := regexp.MustCompile("(?s)" + regexp.QuoteMeta(after) + ".*?```sql\n(.*?);\n```").FindSubmatch(page)
	require.NotNil(t, found, after)
	return string(found[1])
}

func TestTheManualsQueryFindsWhoHoldsARow(t *testing.T) {
	t.Parallel()
	db := newDatabase(t, `CREATE TABLE plans (id serial PRIMARY KEY, code text, region text, active bool DEFAULT true);
		INSERT INTO plans (code) VALUES ('theirs')`)
	db.writer("one", "plans").key("code").yaml("[{code: free}]").sync()
	db.writer("two", "plans").key("region", "code").yaml("[{code: pro, region: eu}, {code: pro, region: null}]").sync()
	db.writer("three", "plans").key("code", "active").yaml(`[{code: 'a "b", c', active: true}]`).sync()
	db.requireRows("SELECT id, name, key FROM ("+sqlFromThePage(t, "Who holds the rows")+") AS held ORDER BY id",
		`(2,one,"{""code"": ""free""}")`, `(3,two,"{""code"": ""pro"", ""region"": ""eu""}")`,
		`(4,two,"{""code"": ""pro"", ""region"": null}")`, `(5,three,"{""code"": ""a \\""b\\"", c"", ""active"": ""true""}")`)
}
