package rows

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestAListHasOneSpelling(t *testing.T) {
	for text, want := range map[string]string{
		"[]": "[]",
		" [ 1.50, true , \"1.50\", null, \"null\" ]\r\n": `["1.50","true","1.50",null,"null"]`,
		`["\u0061\"\\", [1, "b"], {"k": null}]`:          `["a\"\\",[1,"b"],{"k":null}]`,
	} {
		values, isList := ListOfJSON(text)
		assert.True(t, isList, text)
		assert.Equal(t, want, JSONOfList(values))
	}
	for _, text := range []string{"", "a", `"a"`, "{}", "[a]", "[1] 2", `["\ud800"]`, "[\"\xff\"]"} {
		_, isList := ListOfJSON(text)
		assert.False(t, isList, text)
	}
}
