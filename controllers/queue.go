package controllers

import (
	"sync"

	"k8s.io/client-go/util/workqueue"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/priorityqueue"
	"sigs.k8s.io/controller-runtime/pkg/handler"
)

type queue = workqueue.TypedRateLimitingInterface[ctrl.Request]

// triage is controller-runtime's queue, which also tells a reconciler the priority of the request that it has in hand.
type triage struct {
	priorityqueue.PriorityQueue[ctrl.Request]
	low sync.Map
}

func (t *triage) open(name string, limiter workqueue.TypedRateLimiter[ctrl.Request]) queue {
	t.PriorityQueue = priorityqueue.New(name, func(o *priorityqueue.Opts[ctrl.Request]) { o.RateLimiter = limiter })
	return t
}

func (t *triage) GetWithPriority() (ctrl.Request, int, bool) {
	request, priority, closed := t.PriorityQueue.GetWithPriority()
	if priority <= handler.LowPriority {
		t.low.Store(request.NamespacedName, true)
	}
	return request, priority, closed
}

func (t *triage) Done(request ctrl.Request) {
	t.low.Delete(request.NamespacedName)
	t.PriorityQueue.Done(request)
}

// wake puts a writer ahead of all that are queued: memory is lying idle for it.
func (t *triage) wake(writer writerID) {
	t.AddWithOpts(priorityqueue.AddOpts{Priority: new(1)}, ctrl.Request{NamespacedName: writer.key})
}

// unprompted says that the object's pass was started by the clock or by the operator's start, not by a change.
func (t *triage) unprompted(object client.Object) bool {
	_, low := t.low.Load(client.ObjectKeyFromObject(object))
	return low
}
