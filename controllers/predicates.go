package controllers

import (
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/event"
	"sigs.k8s.io/controller-runtime/pkg/predicate"
)

var (
	versionChanged = builder.WithPredicates(predicate.ResourceVersionChangedPredicate{})
	labelsChanged  = builder.WithPredicates(predicate.LabelChangedPredicate{})
)

// onUpdate lets every creation and deletion through, and the updates that matter.
func onUpdate[T client.Object](matters func(before, after T) bool) builder.Predicates {
	return builder.WithPredicates(predicate.Funcs{
		UpdateFunc: func(e event.UpdateEvent) bool {
			before, _ := e.ObjectOld.(T)
			after, _ := e.ObjectNew.(T)
			return matters(before, after)
		},
	})
}
