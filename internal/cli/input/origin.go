package input

import (
	"regexp"
	"slices"
	"strconv"

	"go.yaml.in/yaml/v3"
)

// origin finds the parts of one object in files.
type origin interface {
	// find returns where the field at a path is, or else the nearest field around it. The empty path is the object.
	find(path []string) place
	// findText returns where a field's text is, which may be a file of its own.
	findText(path []string, text []byte) place
}

// place is where a field is.
type place struct {
	Position
	// textLine is the line of the file on which the field's text begins, if each of its lines is a line of the file. Else it is 0.
	textLine int
	// depth is how many steps of the path were found, and value the scalar at its end.
	depth int
	value string
}

var pathStep = regexp.MustCompile(`[^.\[\]]+`)

// steps splits a path such as spec.columns[0].name.
func steps(path string) []string { return pathStep.FindAllString(path, -1) }

// inDocument is an object that is written in a document: as all of it, or as an item of a List.
type inDocument struct {
	*document
	prefix []string
}

func (o inDocument) find(path []string) place {
	node := o.tree()
	if node == nil {
		return place{Position: o.start}
	}
	found := place{Position: o.at(node.Line), depth: -len(o.prefix)}
	for _, step := range slices.Concat(o.prefix, path) {
		var line int
		if node, line = child(node, step); node == nil {
			return found
		}
		found.Position, found.depth = o.at(line), found.depth+1
	}
	if found.value = node.Value; node.Style&yaml.LiteralStyle != 0 {
		found.textLine = o.at(node.Line + 1).Line
	}
	return found
}

func (o inDocument) findText(path []string, _ []byte) place { return o.find(path) }

// child returns the value of a key or an index, and the line of that key or item.
func child(parent *yaml.Node, step string) (value *yaml.Node, line int) {
	index, err := strconv.Atoi(step)
	if parent.Kind == yaml.SequenceNode && err == nil && index >= 0 && index < len(parent.Content) {
		value, line = parent.Content[index], parent.Content[index].Line
	}
	for i := 0; parent.Kind == yaml.MappingNode && i < len(parent.Content); i += 2 {
		if parent.Content[i].Value == step {
			value, line = parent.Content[i+1], parent.Content[i].Line
		}
	}
	if value != nil && value.Alias != nil {
		value = value.Alias
	}
	return value, line
}
