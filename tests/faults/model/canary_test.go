package model

import (
	"context"
	"errors"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/watch"
	"sigs.k8s.io/controller-runtime/pkg/client"

	v1 "github.com/postgreswriter/postgres-writer-operator/api/v1"
	"github.com/postgreswriter/postgres-writer-operator/tests/canary"
)

const searched = "searched for the password: "

var watched = map[string]client.ObjectList{
	"events": &corev1.EventList{}, "writers": &v1.PostgresWriterList{}, "connections": &v1.PostgresConnectionList{},
}

// watchForLeaks reads every version of every object of a kind, until ctx ends.
func (r *rig) watchForLeaks(ctx context.Context, kind string, list client.ObjectList) error {
	for {
		// A new watch starts with the present state, so one that breaks or cannot start is just tried again.
		if changes, err := r.kube.Watch(ctx, list); err == nil {
			if err := r.searchChanges(kind, changes); err != nil {
				return err
			}
		}
		select {
		case <-ctx.Done():
			return nil
		case <-time.After(100 * time.Millisecond):
		}
	}
}

func (r *rig) searchChanges(kind string, changes watch.Interface) error {
	defer changes.Stop()
	for change := range changes.ResultChan() {
		if err := canary.SearchJSON(kind, change.Object); err != nil {
			return err
		}
		if change.Type != watch.Error {
			r.tally.add(searched + kind)
		}
	}
	return nil
}

func (r *rig) checkMetrics(ctx context.Context) error {
	var series map[string]float64
	err := await(ctx, func() (complaint, err error) {
		if r.box.Operator.PID() == 0 {
			return nil, errors.Join(errors.New("the operator has ended by itself"), r.box.Operator.Stop())
		}
		series, complaint = r.box.Operator.Series(ctx)
		return complaint, nil
	})
	r.tally.add(searched + "metrics")
	return errors.Join(err, canary.SearchSeries(series))
}
