package rows

import "go.yaml.in/yaml/v3"

// yamlSource shows what the tree has forgotten about the text.
type yamlSource struct {
	text string
	// The library counts columns in characters. Both are filled on first use.
	runes      []rune
	lineStarts []int
}

// from returns the text from the start of a node on. A tree read from JSON has
// no columns, and no need of them.
func (s *yamlSource) from(n *yaml.Node) []rune {
	if s.runes == nil {
		s.runes, s.lineStarts = []rune(s.text), []int{0}
		for i, r := range s.runes {
			if r == '\n' || r == '\r' && (i+1 == len(s.runes) || s.runes[i+1] != '\n') {
				s.lineStarts = append(s.lineStarts, i+1)
			}
		}
	}
	if n.Column == 0 || n.Line > len(s.lineStarts) {
		return nil
	}
	return s.runes[min(s.lineStarts[n.Line-1]+n.Column-1, len(s.runes)):]
}

// afterColon returns the text after a key and its colon, if it has one.
func (s *yamlSource) afterColon(key *yaml.Node) ([]rune, bool) {
	rest := s.from(key)
	end := len([]rune(key.Value))
	if len(rest) > 0 && (rest[0] == '"' || rest[0] == '\'') {
		end = quotedLength(rest)
	}
	rest = skipBlanks(rest[min(end, len(rest)):])
	if len(rest) == 0 || rest[0] != ':' {
		return nil, false
	}
	return rest[1:], true
}

func quotedLength(text []rune) int {
	quote := text[0]
	for i := 1; i < len(text); i++ {
		switch {
		case quote == '"' && text[i] == '\\', quote == '\'' && text[i] == quote && i+1 < len(text) && text[i+1] == quote:
			i++
		case text[i] == quote:
			return i + 1
		}
	}
	return len(text)
}

func skipBlanks(text []rune) []rune {
	for len(text) > 0 && (text[0] == ' ' || text[0] == '\t') {
		text = text[1:]
	}
	return text
}
