package kube

import (
	"context"
	"reflect"
	"sync"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// SharedReader reads from the API server, with one request for all who ask for the same object at about the same time.
// It is no cache: a caller shares only a request that is sent after its call, so the answer is as current as its own would be.
type SharedReader struct {
	client.Reader

	mu     sync.Mutex
	latest map[sharedKey]*sharedRead
}

// sharedKey needs both the Go type and the kind, since metadata of all kinds has one type.
type sharedKey struct {
	name   client.ObjectKey
	goType reflect.Type
	kind   schema.GroupVersionKind
}

type sharedRead struct {
	sent bool
	// object and err may be read once done is closed.
	object client.Object
	err    error
	done   chan struct{}
}

// NewSharedReader shares the Gets of a reader that has no cache.
func NewSharedReader(live client.Reader) *SharedReader {
	return &SharedReader{Reader: live, latest: map[sharedKey]*sharedRead{}}
}

// Get implements client.Reader. A call with options is not shared.
func (s *SharedReader) Get(ctx context.Context, name client.ObjectKey, into client.Object, options ...client.GetOption) error {
	if len(options) > 0 {
		return s.Reader.Get(ctx, name, into, options...)
	}
	read := s.join(ctx, sharedKey{name, reflect.TypeOf(into), into.GetObjectKind().GroupVersionKind()})
	select {
	case <-ctx.Done():
		return ctx.Err()
	case <-read.done:
	}
	if read.err == nil {
		reflect.ValueOf(into).Elem().Set(reflect.ValueOf(read.object.DeepCopyObject()).Elem())
	}
	return read.err
}

// join returns the read that has not been sent yet. It is sent when the one before it has ended.
func (s *SharedReader) join(ctx context.Context, key sharedKey) *sharedRead {
	s.mu.Lock()
	defer s.mu.Unlock()
	previous := s.latest[key]
	if previous != nil && !previous.sent {
		return previous
	}
	read := &sharedRead{done: make(chan struct{})}
	s.latest[key] = read
	go func() {
		if previous != nil {
			<-previous.done
		}
		// The others still want the answer if the first caller gives up.
		s.send(context.WithoutCancel(ctx), key, read)
	}()
	return read
}

func (s *SharedReader) send(ctx context.Context, key sharedKey, read *sharedRead) {
	ctx, cancel := context.WithTimeout(ctx, RequestTimeout)
	defer cancel()
	s.mu.Lock()
	read.sent = true
	s.mu.Unlock()

	read.object, _ = reflect.TypeAssert[client.Object](reflect.New(key.goType.Elem()))
	read.object.GetObjectKind().SetGroupVersionKind(key.kind)
	read.err = s.Reader.Get(ctx, key.name, read.object)

	s.mu.Lock()
	defer s.mu.Unlock()
	if s.latest[key] == read {
		delete(s.latest, key)
	}
	close(read.done)
}
