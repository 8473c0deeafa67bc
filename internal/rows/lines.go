package rows

import "strings"

// lineBreaks counts LF, CRLF and CR.
func lineBreaks(text string) int {
	return strings.Count(text, "\n") + strings.Count(text, "\r") - strings.Count(text, "\r\n")
}

func lineAt(text string, offset int) int {
	return 1 + lineBreaks(text[:offset])
}

// skipBlankStart returns text from its first word on, and the line of that word.
func skipBlankStart(text string) (rest string, line int) {
	rest = strings.TrimLeft(text, " \t\r\n")
	return rest, lineAt(text, len(text)-len(rest))
}
