package sandboxtest

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"path"
	"sync"
	"testing"

	"github.com/stretchr/testify/require"
	"sigs.k8s.io/controller-runtime/pkg/client"

	v1 "github.com/postgreswriter/postgres-writer-operator/api/v1"
	"github.com/postgreswriter/postgres-writer-operator/api/v1alpha1"
	"github.com/postgreswriter/postgres-writer-operator/tests/canary"
	"github.com/postgreswriter/postgres-writer-operator/tests/sandbox"
)

// A Suite runs a package's tests side by side. Most of them share one sandbox. Those that stop, reconfigure or measure
// a part of it call [Suite.Alone], and take turns on spare ones. A sandbox starts when a test first needs it.
type Suite struct {
	Options sandbox.Options
	// Sharers is the most tests that use the shared sandbox at once.
	Sharers int
	// Spares is the number of sandboxes for the tests that run alone.
	Spares int
	// Prepare, if set, is called when a sandbox has started. The check that it returns is run if all tests succeed.
	Prepare func(context.Context, *Rig) (check func(context.Context) error, err error)

	shared *Rig
	// A test takes a rig from one of these, and puts it back at its end. seats holds the shared rig many times.
	seats, spares chan *Rig
	// inUse maps a test's name to its rig.
	inUse sync.Map
}

// A Rig is one of a suite's sandboxes, with the administrator's client.
type Rig struct {
	*sandbox.Sandbox
	Kube client.WithWatch

	started  sync.Once
	startErr error
	check    func(context.Context) error
}

// Main is the body of a TestMain. After the tests it searches each sandbox's events and operator's log for canaries,
// of which the default connection's password is one. It exits on any error.
func (s *Suite) Main(m *testing.M) {
	s.shared, s.seats, s.spares = &Rig{}, make(chan *Rig, s.Sharers), make(chan *Rig, s.Spares)
	for range s.Sharers {
		s.seats <- s.shared
	}
	rigs := []*Rig{s.shared}
	for range s.Spares {
		spare := &Rig{}
		rigs = append(rigs, spare)
		s.spares <- spare
	}
	// The suite sets the limits itself. Under Go's, tests that wait for a spare would keep the others from running.
	err := flag.Set("test.parallel", "1000")
	succeeded := m.Run() == 0
	for _, rig := range rigs {
		err = errors.Join(err, rig.finish(context.Background(), succeeded))
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

// Alone takes the place of t.Parallel, and waits for a sandbox that no other test uses. The test must leave all its
// parts running, with the settings that they had.
func (s *Suite) Alone(t *testing.T) {
	t.Helper()
	t.Parallel()
	s.take(t, s.spares)
}

// Of is the rig of a test, or of the test that it is a part of. Without [Suite.Alone] it is the shared one, for which
// the first call waits its turn.
func (s *Suite) Of(t *testing.T) *Rig {
	t.Helper()
	for name := t.Name(); name != "."; name = path.Dir(name) {
		if rig, found := s.inUse.Load(name); found {
			return rig.(*Rig) //nolint:errcheck // Nothing else is stored.
		}
	}
	return s.take(t, s.seats)
}

// Own is [Suite.Of] for a test that is about to disturb its sandbox. It fails one that has not called [Suite.Alone].
func (s *Suite) Own(t *testing.T) *Rig {
	t.Helper()
	rig := s.Of(t)
	require.NotSame(t, s.shared, rig, "the test would disturb the shared sandbox: call Alone instead of t.Parallel")
	return rig
}

func (s *Suite) take(t *testing.T, free chan *Rig) *Rig {
	t.Helper()
	rig := <-free
	s.inUse.Store(t.Name(), rig)
	t.Cleanup(func() {
		s.inUse.Delete(t.Name())
		free <- rig
	})
	rig.started.Do(func() { rig.startErr = s.start(context.WithoutCancel(t.Context()), rig) })
	require.NoError(t, rig.startErr)
	return rig
}

func (s *Suite) start(ctx context.Context, rig *Rig) (err error) {
	if rig.Sandbox, err = sandbox.Start(ctx, s.Options); err != nil {
		return err
	}
	canary.Plant(rig.Database.Password)
	if rig.Kube, err = rig.Cluster.NewClient(v1.AddToScheme, v1alpha1.AddToScheme); err != nil {
		return err
	}
	if s.Prepare != nil {
		rig.check, err = s.Prepare(ctx, rig)
	}
	return err
}

func (r *Rig) finish(ctx context.Context, testsSucceeded bool) (err error) {
	if r.Sandbox == nil {
		return nil
	}
	if testsSucceeded && r.check != nil {
		err = r.check(ctx)
	}
	events, listErr := r.Cluster.Kubectl(ctx, "get", "events", "--all-namespaces", "--output=json")
	return errors.Join(err, listErr, canary.Search("an event", events), canary.SearchLog(r.Operator.Logs()), r.Close())
}
