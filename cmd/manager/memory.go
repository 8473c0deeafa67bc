package main

import (
	"errors"
	"flag"
	"math"
	"os"
	"runtime/debug"

	"k8s.io/apimachinery/pkg/api/resource"
)

// leastMemory is far below what the manager needs. A smaller limit is a number without its unit.
const leastMemory = 16 << 20

// memoryLimit is the container's, in bytes, or 0 if it is not known.
type memoryLimit int64

func (m *memoryLimit) bind(flags *flag.FlagSet) {
	usage := "The container's memory limit, a `quantity` such as 512Mi. Go's heap gets two thirds of it, unless GOMEMLIMIT is set, " +
		"and syncs share half; default: Go has no limit, and syncs share 256Mi"
	flags.Func("memory-limit", usage, func(text string) error {
		quantity, err := resource.ParseQuantity(text)
		if err != nil || quantity.Value() < leastMemory {
			return errors.New("must be a quantity of at least 16Mi, such as 512Mi or 2Gi")
		}
		*m = memoryLimit(quantity.Value())
		return nil
	})
}

// apply sets Go's own limit, and returns the budget for syncs, or 0 for the default one.
//
// Go's limit is soft, and leaves out the program's code. The third that it leaves is for that, and for what the budget's
// estimates miss. Within it, a quarter is left for the cache and for garbage.
func (m memoryLimit) apply() (budget int64) {
	heap := int64(m) / 3 * 2
	if m > 0 && os.Getenv("GOMEMLIMIT") == "" {
		debug.SetMemoryLimit(heap)
	}
	// GOMEMLIMIT alone is taken for the container's limit, which is what release 0.1.0's manifests set it to.
	set := debug.SetMemoryLimit(-1)
	switch {
	case m > 0:
		return min(heap, set) / 4 * 3
	case set < math.MaxInt64:
		return set / 2
	}
	return 0
}
