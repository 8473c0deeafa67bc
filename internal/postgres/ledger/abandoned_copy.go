package ledger

import (
	"context"
	"slices"
)

// Copy is what a count must know of a database that is a copy. Its zero value says that it is none.
type Copy struct {
	CopyOf
	// Namespaces are those whose writers may use the database.
	Namespaces []string
	// Expected are the writers that are due to take over their namesakes' claims.
	Expected []Owner
}

// addOriginals counts the claims that came with the copy. Those of a writer's namesake count only once that writer has
// synced, or every refresh would raise an alarm. holding has the owners with claims here.
func (c *abandonedCount) addOriginals(ctx context.Context, cluster string, holding map[Owner]bool) error {
	copied := c.counter.Copy
	c.TreatAsCopy(copied.CopyOf, cluster)
	awaited := map[Owner]bool{}
	for _, w := range copied.Expected {
		if !holding[w] {
			awaited[copied.Namesake(w)] = true
		}
	}
	var places []Owner
	for _, namespace := range copied.Namespaces {
		here := Owner{Cluster: cluster, Namespace: namespace}
		if !copied.NamesOwn(here) && !slices.Contains(places, copied.Namesake(here)) {
			places = append(places, copied.Namesake(here))
		}
	}
	for _, place := range places {
		err := c.addEach(func(h *holder) (bool, error) {
			original := Owner{Cluster: h.Cluster, Namespace: h.Namespace, Name: h.Name}
			return !awaited[original], c.VerifyCopy(ctx, original)
		}, "cluster = ? AND namespace = ?", place.Cluster, place.Namespace)
		if err != nil {
			return err
		}
	}
	return nil
}
