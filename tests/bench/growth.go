package main

import (
	"context"
	"fmt"
)

// againstATenth compares a sync of a tenth of -rows with one of a hundredth. work has a %d for the larger size.
func (r *rig) againstATenth(ctx context.Context, work string, measure func(ctx context.Context, size int, into *costs) error) error {
	sizes := []int{r.rows / 10, r.rows / 100}
	work = fmt.Sprintf(work, sizes[0])
	measured := make([]costs, len(sizes))
	for round := range r.rounds {
		progress("%s: round %d of %d", work, round+1, r.rounds)
		for i, size := range sizes {
			if err := measure(ctx, size, &measured[i]); err != nil {
				return err
			}
		}
	}
	r.report.ratio(work+", against a tenth", measured[0].sync.median(), measured[1].sync.median(), seconds, 12)
	return nil
}
