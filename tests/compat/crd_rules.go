package compat

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/google/cel-go/cel"
	"github.com/google/cel-go/common/types"
	"github.com/google/cel-go/common/types/ref"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/utils/ptr"
)

var (
	// anyValue makes CEL give no answer wherever the answer depends on it.
	anyValue = types.NewUnknown(0, nil)
	// wholeSelf matches a use of self other than to select a field.
	wholeSelf = regexp.MustCompile(`\bself\b\s*([^.\s]|$)`)
)

// tighterRules reports each new or changed CEL rule, unless it provably holds for all that the earlier schema could store.
// That is so for a rule that concerns only new fields or new values of an enum.
func tighterRules(old, now *schema) []string {
	var changes []string
	for _, rule := range now.XValidations {
		kept := slices.ContainsFunc(old.XValidations, func(was apiextensionsv1.ValidationRule) bool {
			return was.Rule == rule.Rule && ptr.Deref(was.OptionalOldSelf, false) == ptr.Deref(rule.OptionalOldSelf, false)
		})
		if !kept && !alwaysHolds(rule.Rule, old) {
			changes = append(changes, fmt.Sprintf("the new rule %q may refuse what was accepted; begin it with !has(self.NEW_FIELD) ||", rule.Rule))
		}
	}
	return changes
}

func alwaysHolds(rule string, old *schema) bool {
	env, err := cel.NewEnv(cel.OptionalTypes())
	if err != nil {
		return false
	}
	parsed, issues := env.Parse(rule)
	if issues.Err() != nil {
		return false
	}
	program, err := env.Program(parsed)
	if err != nil {
		return false
	}
	selves := possibleValues(old, rule)
	if len(old.Properties) > 0 && wholeSelf.MatchString(rule) {
		selves = []ref.Val{anyValue} // The possible objects lack the fields that the rule does not name.
	}
	return !slices.ContainsFunc(selves, func(self ref.Val) bool {
		result, _, _ := program.Eval(map[string]any{"self": self, "oldSelf": anyValue})
		return result != types.True
	})
}

// possibleValues stand for all that a schema allows: each string of an enum, an object with each combination of the
// fields that the rule names, and otherwise anyValue.
func possibleValues(s *schema, rule string) []ref.Val {
	var values []ref.Val
	switch {
	case s.Type == "string" && len(s.Enum) > 0:
		for _, value := range s.Enum {
			values = append(values, types.String(strings.Trim(string(value.Raw), `"`)))
		}
	case len(s.Properties) > 0:
		for _, object := range possibleObjects(s, rule) {
			values = append(values, types.NewRefValMap(types.DefaultTypeAdapter, object))
		}
	default:
		values = append(values, anyValue)
	}
	return values
}

func possibleObjects(s *schema, rule string) []map[ref.Val]ref.Val {
	objects := []map[ref.Val]ref.Val{{}}
	for name, field := range s.Properties {
		// Kubernetes spells a field such as namespace as __namespace__.
		mentions := len(regexp.MustCompile(`\b(__)?`+regexp.QuoteMeta(name)+`(__)?\b`).FindAllString(rule, -1))
		if mentions == 0 {
			continue
		}
		values := possibleValues(&field, rule)
		if mentions == strings.Count(rule, "has(self."+name+")") {
			values = []ref.Val{types.True} // The rule never reads the value, and with anyValue even has() gives no answer.
		}
		var extended []map[ref.Val]ref.Val
		if field.Default == nil && !slices.Contains(s.Required, name) {
			extended = slices.Clone(objects)
		}
		for _, value := range values {
			for _, object := range objects {
				with := maps.Clone(object)
				with[types.String(name)], with[types.String("__"+name+"__")] = value, value
				extended = append(extended, with)
			}
		}
		objects = extended
	}
	return objects
}
