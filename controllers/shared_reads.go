package controllers

import (
	"context"
	"reflect"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/resourceversion"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// sharedReads lets a queue of new or deleted writers share its reads of the CRD, of connections and of namespaces.
//
// Neither may act on anything older than itself, which rules out the cache. But one answer of the API server serves
// every writer that had been seen when it was asked for.
type sharedReads struct {
	live client.Reader

	mu sync.Mutex
	// seen is the latest resource version of a writer.
	seen    string
	current *reading
}

// readingLife bounds how much later than the answer a pass may act.
const readingLife = time.Second

func (s *sharedReads) see(w client.Object) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.seen = w.GetResourceVersion()
}

// expire is for when one of the answers is known to have changed.
func (s *sharedReads) expire() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.current = nil
}

// since returns a reader whose answers are no older than a writer of that resource version.
func (s *sharedReads) since(version string) *reading {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.current == nil || !s.current.serves(version) {
		s.current = &reading{Reader: s.live, seen: s.seen, began: time.Now()}
	}
	return s.current
}

// reading is the answers since one moment.
type reading struct {
	client.Reader
	seen    string
	began   time.Time
	answers sync.Map
}

func (r *reading) serves(version string) bool {
	order, err := resourceversion.CompareResourceVersion(version, r.seen)
	return err == nil && order <= 0 && time.Since(r.began) < readingLife
}

func (r *reading) Get(ctx context.Context, key client.ObjectKey, into client.Object, _ ...client.GetOption) error {
	type question struct {
		key  client.ObjectKey
		form reflect.Type
		kind string
	}
	asked := question{key, reflect.TypeOf(into), into.GetObjectKind().GroupVersionKind().Kind}
	known, _ := r.answers.Load(asked)
	if answer, ok := known.(runtime.Object); ok {
		reflect.ValueOf(into).Elem().Set(reflect.ValueOf(answer.DeepCopyObject()).Elem())
		return nil
	}
	err := r.Reader.Get(ctx, key, into)
	if err == nil {
		r.answers.Store(asked, into.DeepCopyObject())
	}
	return err
}
