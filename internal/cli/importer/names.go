package importer

import (
	"crypto/sha256"
	"fmt"
	"regexp"
	"strings"

	"github.com/postgreswriter/postgres-writer-operator/internal/postgres/sqltext"
)

var (
	notInObjectName = regexp.MustCompile(`[^a-z0-9]+`)
	// unfitName would clash with the kustomization or with a part of another table, or cannot be a file on Windows.
	unfitName = regexp.MustCompile(`^(?:|kustomization|con|prn|aux|nul|(?:com|lpt)\d|.*` + partInfix + `\d+)$`)
)

// partInfix is in the names of a large table's further writers, as in tracks-part-2.
const partInfix = "-part-"

// objectName makes a name for Kubernetes. It is empty if the text has no ASCII letter or digit.
func objectName(text string) string {
	return strings.Trim(notInObjectName.ReplaceAllString(strings.ToLower(text), "-"), "-")
}

// nameParts leave the schema out only where every role is likely to find the table without it.
func (t *table) nameParts() []string {
	if t.Schema == "public" && t.Visible {
		return []string{t.Name}
	}
	return []string{t.Schema, t.Name}
}

// shortName is the table as spec.table spells it.
func (t *table) shortName() string { return sqltext.Display(t.nameParts()...) }

// writerName is also that of the file. Where the table's name does not give one of its own, a hash sets it apart.
func (im *importer) writerName(t *table) string {
	plain := func(t *table) string { return objectName(strings.Join(t.nameParts(), "-")) }
	name := plain(t)
	unfit := unfitName.MatchString(name)
	for _, other := range im.imported {
		unfit = unfit || other != t && plain(other) == name
	}
	if !unfit {
		return name
	}
	hash := sha256.Sum256([]byte(t.String()))
	return objectName(fmt.Sprintf("%s-table-%x", name, hash[:4]))
}
