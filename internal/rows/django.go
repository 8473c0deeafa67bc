package rows

import "slices"

// DjangoFixtureAdvice explains a document for which IsDjangoFixture is true, and whose fields are not the wanted ones.
const DjangoFixtureAdvice = "the document is a Django fixture, which keeps the columns under fields; " +
	"move them up into each row, remove model, rename pk to its column, and add _id to the names of foreign keys"

// IsDjangoFixture reports whether names are the fields of a row from Django's dumpdata. A table may have such columns too.
func IsDjangoFixture(names []string) bool {
	return slices.Contains(names, "model") && slices.Contains(names, "fields") &&
		!slices.ContainsFunc(names, func(name string) bool { return name != "model" && name != "pk" && name != "fields" })
}
