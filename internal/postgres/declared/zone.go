package declared

import (
	"regexp"
	"strings"
)

var (
	// posixZone is a word and an offset, as in GMT+02:00, whose sign the server takes the other way round, as POSIX does.
	// A name with a slash, such as Etc/GMT-2, is defined that way.
	posixZone = regexp.MustCompile(`(?i)(?:^|[^a-z/_])([a-z]+)([+-])(\d[\d:]*)`)
	// guessedZone stands for widely used zones that are hours apart.
	guessedZone = abbreviations("CST|IST")
	// sharedZone has one usual meaning, which the server takes, and another in Arabia, Bangladesh, Cuba or the Philippines.
	sharedZone = abbreviations("AST|BST|CDT|PST")
	wholeMonth = regexp.MustCompile(`(?i)^` + monthNames + `$`)
)

// abbreviations matches one of them alone or right after a time, but not as part of a name such as CST6CDT.
func abbreviations(alternatives string) *regexp.Regexp {
	return regexp.MustCompile(`(?i)(?:^|[^a-z\d/_]|[\d:.]\d)(?:` + alternatives + `)(?:$|[^a-z\d/_])`)
}

const zoneAdvice = "write an offset such as +05:30, or a name such as America/Chicago"

// misreadZone refuses the zones that the server would read otherwise than people do.
func misreadZone(scalar string) string {
	if isoTime.MatchString(scalar) {
		return ""
	}
	for _, match := range posixZone.FindAllStringSubmatch(scalar, -1) {
		name, sign, shift := strings.ToLower(match[1]), match[2], match[3]
		halfOfDay := (name == "am" || name == "pm") && sign == "+"
		if !wholeMonth.MatchString(name) && !halfOfDay && strings.Trim(shift, "0:") != "" {
			return "has letters before its offset, so PostgreSQL would take the sign the other way round; " +
				"write the offset alone after a space: +02:00, not GMT+02:00"
		}
	}
	return textIf(guessedZone.MatchString(scalar), "has an abbreviation that stands for several time zones; "+zoneAdvice)
}
