package controllers

import (
	"context"
	"fmt"
	"math"
	"strings"

	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"

	v1 "github.com/postgreswriter/postgres-writer-operator/api/v1"
)

// storeStatus writes a status that differs from the present one, and says whether the object has it now.
func storeStatus[S v1.PostgresWriterStatus | v1.PostgresConnectionStatus](
	ctx context.Context, c cluster, object client.Object, present, next S,
) bool {
	if equality.Semantic.DeepEqual(present, next) {
		return true
	}
	ctx, cancel := context.WithTimeout(ctx, reportTimeout)
	defer cancel()
	type operation struct {
		Op    string `json:"op"`
		Path  string `json:"path"`
		Value any    `json:"value"`
	}
	// It is for this very object, not for a namesake, but does not mind other changes: it says which generation it describes.
	patch := []operation{{"test", "/metadata/uid", object.GetUID()}, {"add", "/status", next}}
	err := c.patch(ctx, object, "status", types.JSONPatchType, patch)
	if client.IgnoreNotFound(err) != nil {
		log.FromContext(ctx).Error(err, "Cannot write the status")
	}
	return err == nil
}

func count(n int) int32 { return int32(min(n, math.MaxInt32)) } //nolint:gosec // Bounded.

// cut keeps text within a bound of the API, in bytes.
func cut(text string, most int) string {
	const ellipsis = "..."
	if len(text) <= most {
		return text
	}
	return strings.ToValidUTF8(text[:most-len(ellipsis)], "") + ellipsis
}

func plural(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}
