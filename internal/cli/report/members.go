package report

import (
	"encoding/json"
	"maps"
	"slices"
	"strings"
)

// omitted stands for the members of a JSON object that stay as they are.
const omitted = "..."

// changedMembers cuts two JSON objects down to the members that differ. Those that stay would hide the change, and with
// mergeJSON they are the application's, and may be secret. Other values are returned as they are.
func changedMembers(old, updated string) (string, string) {
	var before, after map[string]json.RawMessage
	if !strings.HasPrefix(old, "{") || json.Unmarshal([]byte(old), &before) != nil || json.Unmarshal([]byte(updated), &after) != nil {
		return old, updated
	}
	members, same := len(before), 0
	for name, value := range before {
		switch {
		case after[name] == nil:
		case string(value) == string(after[name]):
			delete(before, name)
			delete(after, name)
			same++
		default:
			was, is := changedMembers(string(value), string(after[name]))
			before[name], after[name] = []byte(was), []byte(is)
		}
	}
	if after == nil || same == members && len(after) == 0 {
		return old, updated // Only the spelling changes, as it can in a json column.
	}
	return spellObject(before, same > 0), spellObject(after, same > 0)
}

func spellObject(members map[string]json.RawMessage, more bool) string {
	var parts []string
	for _, name := range slices.Sorted(maps.Keys(members)) {
		quoted, _ := json.Marshal(name) // It takes any string.
		parts = append(parts, string(quoted)+": "+string(members[name]))
	}
	if more {
		parts = append(parts, omitted)
	}
	return "{" + strings.Join(parts, ", ") + "}"
}
