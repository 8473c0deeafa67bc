package compat

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"slices"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
)

type (
	definition = apiextensionsv1.CustomResourceDefinition
	version    = apiextensionsv1.CustomResourceDefinitionVersion
	schema     = apiextensionsv1.JSONSchemaProps
)

// CRDs reports whatever could make the later CRDs refuse, drop or change something that the earlier ones stored.
// A change that it does not know to be harmless counts as a break.
func CRDs(before, after []*apiextensionsv1.CustomResourceDefinition) []string {
	old, now := versionSchemas(before), versionSchemas(after)
	breaks := gone("CRD", crdOffers(before), crdOffers(after))
	for _, name := range slices.Sorted(maps.Keys(old)) {
		if now[name] != nil {
			breaks = append(breaks, compareSchemas(name+" ", old[name], now[name])...)
		}
	}
	return breaks
}

// crdOffers is all that clients can rely on outside the schemas.
func crdOffers(crds []*definition) map[string]bool {
	offers := map[string]bool{}
	for _, crd := range crds {
		names := crd.Spec.Names
		for _, name := range slices.Concat([]string{names.Kind, names.ListKind, names.Singular}, names.ShortNames, names.Categories) {
			offers[crd.Name+" name "+name] = true
		}
		offers[crd.Name+" scope "+string(crd.Spec.Scope)] = true
		for _, v := range crd.Spec.Versions {
			for _, offer := range versionOffers(v) {
				offers[crd.Name+" "+offer] = true
			}
		}
	}
	return offers
}

func versionOffers(v version) []string {
	if !v.Served {
		return nil
	}
	offers := []string{v.Name}
	if v.Subresources != nil && v.Subresources.Status != nil {
		offers = append(offers, v.Name+" subresource status")
	}
	for _, column := range v.AdditionalPrinterColumns {
		offers = append(offers, v.Name+" column "+column.Name)
	}
	for _, field := range v.SelectableFields {
		offers = append(offers, v.Name+" selectable field "+field.JSONPath)
	}
	return offers
}

func versionSchemas(crds []*definition) map[string]*schema {
	schemas := map[string]*schema{}
	for _, crd := range crds {
		for _, v := range crd.Spec.Versions {
			schemas[crd.Name+" "+v.Name] = v.Schema.OpenAPIV3Schema
		}
	}
	return schemas
}

func compareSchemas(path string, old, now *schema) []string {
	var breaks []string
	for _, change := range slices.Concat(tighterBounds(old, now), tighterChoices(old, now), tighterRules(old, now), otherChanges(old, now)) {
		breaks = append(breaks, path+": "+change)
	}
	oldParts, parts := partsOf(old), partsOf(now)
	for _, name := range slices.Sorted(maps.Keys(oldParts)) {
		if parts[name] == nil {
			breaks = append(breaks, path+name+": the field is gone")
		} else {
			breaks = append(breaks, compareSchemas(path+name, oldParts[name], parts[name])...)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(parts)) {
		if oldParts[name] == nil && parts[name].Default != nil {
			breaks = append(breaks, path+name+": the new field has a default, which would change stored objects")
		}
	}
	return breaks
}

// partsOf are the schemas of an object's fields, a list's items or a map's values, by what each adds to the path.
func partsOf(s *schema) map[string]*schema {
	parts := map[string]*schema{}
	for name, field := range s.Properties {
		parts["."+name] = &field
	}
	if s.Items != nil && s.Items.Schema != nil {
		parts["[]"] = s.Items.Schema
	}
	if s.AdditionalProperties != nil && s.AdditionalProperties.Schema != nil {
		parts[".*"] = s.AdditionalProperties.Schema
	}
	return parts
}

func tighterBounds(old, now *schema) []string {
	const lower, upper = 1, -1
	return slices.Concat(
		tighter("minimum", lower, old.Minimum, now.Minimum), tighter("maximum", upper, old.Maximum, now.Maximum),
		tighter("minLength", lower, old.MinLength, now.MinLength), tighter("maxLength", upper, old.MaxLength, now.MaxLength),
		tighter("minItems", lower, old.MinItems, now.MinItems), tighter("maxItems", upper, old.MaxItems, now.MaxItems),
		tighter("minProperties", lower, old.MinProperties, now.MinProperties),
		tighter("maxProperties", upper, old.MaxProperties, now.MaxProperties),
	)
}

// tighter reports a bound that is new, or has moved inward: up if inward is 1, down if it is -1.
func tighter[T cmp.Ordered](name string, inward int, old, now *T) []string {
	switch {
	case now == nil:
		return nil
	case old == nil:
		return []string{fmt.Sprintf("%s %v is new", name, *now)}
	case cmp.Compare(*now, *old) == inward:
		return []string{fmt.Sprintf("%s went from %v to %v", name, *old, *now)}
	}
	return nil
}

func tighterChoices(old, now *schema) []string {
	var changes []string
	text := func(value apiextensionsv1.JSON) string { return string(value.Raw) }
	if len(now.Enum) > 0 {
		if changes = gone("the value", setOf(old.Enum, text), setOf(now.Enum, text)); len(old.Enum) == 0 {
			changes = append(changes, "the enum is new")
		}
	}
	for _, name := range now.Required {
		if !slices.Contains(old.Required, name) {
			changes = append(changes, name+" is now required")
		}
	}
	if now.Pattern != "" && now.Pattern != old.Pattern {
		changes = append(changes, fmt.Sprintf("the pattern went from %q to %q", old.Pattern, now.Pattern))
	}
	return changes
}

// comparedElsewhere are the keywords that may differ: those that the functions above judge, and those that only explain.
var comparedElsewhere = []string{
	"properties", "items", "additionalProperties", "enum", "required", "pattern", "x-kubernetes-validations",
	"minimum", "maximum", "minLength", "maxLength", "minItems", "maxItems", "minProperties", "maxProperties",
	"description", "title", "example", "externalDocs",
}

// otherChanges holds every other keyword to its value: default, type, format, nullable, the kind of a list, and so on.
func otherChanges(old, now *schema) []string {
	was, is := keywords(old), keywords(now)
	all := maps.Clone(was)
	maps.Copy(all, is)
	var changes []string
	for _, name := range slices.Sorted(maps.Keys(all)) {
		if from, to := string(was[name]), string(is[name]); from != to && !slices.Contains(comparedElsewhere, name) {
			changes = append(changes, fmt.Sprintf("%s went from %s to %s", name, cmp.Or(from, "none"), cmp.Or(to, "none")))
		}
	}
	return changes
}

func keywords(s *schema) map[string]json.RawMessage {
	var all map[string]json.RawMessage
	text, err := json.Marshal(s)
	if err == nil {
		err = json.Unmarshal(text, &all)
	}
	if err != nil {
		panic(err) // A schema that was read from JSON can be written as JSON.
	}
	return all
}
