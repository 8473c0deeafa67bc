package v1alpha1_test

import (
	"encoding/json"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/randfill"

	v1 "github.com/postgreswriter/postgres-writer-operator/api/v1"
	"github.com/postgreswriter/postgres-writer-operator/api/v1alpha1"
)

const roundTrips = 10_000

func pick[T any](c randfill.Continue, choices ...T) T {
	return choices[c.Intn(len(choices))]
}

// text favours what JSON must escape and what almost is an age.
func text(c randfill.Continue) string {
	return pick(c, c.String(0), c.String(0), "", "0", "23", "007", "-1", "+1", "abc", "2147483647", "2147483648",
		"O'Brien", `"\`, "<&>\u2028\x00\r\n")
}

func column(col *v1.Column, c randfill.Continue) {
	c.FillNoCustom(col)
	col.Name = pick(c, "id", "name", "age", "country", "Name", col.Name)
	if c.Bool() {
		*col = v1.Column{Name: col.Name, Value: new(text(c))}
	}
}

// hubSpec gives no spec, an arbitrary one, or one up to two steps away from a student.
func hubSpec(s *v1.PostgresWriterSpec, c randfill.Continue) {
	*s = v1.PostgresWriterSpec{}
	var other v1.PostgresWriterSpec
	c.FillNoCustom(&other)
	switch c.Intn(10) {
	case 0:
		return
	case 1, 2, 3:
		*s = other
		return
	}
	*s = studentInV1()
	for range c.Intn(3) {
		if len(s.Columns) == 0 {
			return
		}
		i := c.Intn(len(s.Columns))
		pick(c,
			func() { s.Columns[i].Value = new(text(c)) },
			func() { c.Fill(&s.Columns[i]) },
			func() { s.Columns = append(s.Columns[:i], s.Columns[i+1:]...) },
			func() { s.Columns = append(s.Columns, other.Columns...) },
			func() { s.Columns[0], s.Columns[i] = s.Columns[i], s.Columns[0] },
			func() { s.Columns, s.Key, s.AdoptionPolicy = nil, nil, v1.AdoptionNever },
			func() { s.Table = text(c) },
			func() { s.Key = other.Key },
			func() { s.ConnectionRef = other.ConnectionRef },
			func() { s.Rows = other.Rows },
			func() { s.Lookups = other.Lookups },
			func() { s.InsertOnly = other.InsertOnly },
			func() { s.Output = other.Output },
			func() { s.Mode = pick(c, "", v1.ModeObserve) },
			func() { s.AdoptionPolicy = pick(c, "", v1.AdoptionNever) },
			func() { s.DeletionPolicy = pick(c, "", v1.DeletionRetain) },
			func() { s.SequencePolicy = pick(c, "", v1.SequenceAdvance) },
			func() { s.Interval = pick[v1.Duration](c, "", "5m0s", "soon") },
			func() { s.Suspend = true },
		)()
	}
}

// spokeSpec gives what the schema admits: a plain spec, or an edit of one read from v1.
func spokeSpec(t *testing.T) func(*v1alpha1.PostgresWriterSpec, randfill.Continue) {
	return func(s *v1alpha1.PostgresWriterSpec, c randfill.Continue) {
		if c.Bool() {
			c.FillNoCustom(s)
			s.V1 = ""
		} else {
			var hub v1.PostgresWriter
			c.Fill(&hub.Spec)
			*s = down(t, overTheWire(t, &hub)).Spec
		}
		if s.Table != "" {
			s.Table = "t" + text(c)
		}
		for _, field := range []*string{s.Name, s.Country} {
			if field != nil {
				*field = text(c)
			}
		}
		if s.Age != nil {
			*s.Age = pick(c, 0, c.Int31())
		}
	}
}

func filler(t *testing.T, seed int64) *randfill.Filler {
	return randfill.NewWithSeed(seed).NilChance(0.3).NumElements(0, 3).Funcs(
		column, hubSpec, spokeSpec(t),
		func(*metav1.TypeMeta, randfill.Continue) {}, // the webhook's handler sets it
		func(f *metav1.FieldsV1, _ randfill.Continue) { _ = f.UnmarshalJSON([]byte(`{"f:spec":{}}`)) },
	)
}

// overTheWire returns the object as the other end of the webhook decodes it.
func overTheWire[T any](t *testing.T, object *T) *T {
	t.Helper()
	data, err := json.Marshal(object)
	require.NoError(t, err)
	decoded := new(T)
	require.NoError(t, json.Unmarshal(data, decoded))
	return decoded
}

func requireSame[T any](t *testing.T, trip int, why string, want, got *T) {
	t.Helper()
	if !equality.Semantic.DeepEqual(want, got) {
		t.Fatalf("trip %d: %s (-want +got):\n%s", trip, why, cmp.Diff(want, got))
	}
}

// shapes counts the kinds of spec seen, to prove that the generators reach each.
type shapes map[string]int

func (s shapes) add(spec v1alpha1.PostgresWriterSpec) {
	person := spec.Name != nil || spec.Age != nil || spec.Country != nil
	switch {
	case spec == v1alpha1.PostgresWriterSpec{}:
		s["no spec"]++
	case spec.V1 == "" && person:
		s["plain"]++
	case spec.V1 == "":
		s["table alone"]++
	case person:
		s["person and spec.v1"]++
	default:
		s["spec.v1 alone"]++
	}
}

func (s shapes) assertAllSeen(t *testing.T) {
	t.Helper()
	for _, shape := range []string{"no spec", "plain", "table alone", "person and spec.v1", "spec.v1 alone"} {
		assert.Greater(t, s[shape], 50, shape)
	}
}

func TestV1SurvivesATripThroughV1alpha1(t *testing.T) {
	t.Parallel()
	fill, seen := filler(t, 1), shapes{}
	for trip := range roundTrips {
		hub := &v1.PostgresWriter{}
		fill.Fill(hub)
		hub = overTheWire(t, hub)
		original := hub.DeepCopy()

		spoke := down(t, hub)
		requireSame(t, trip, "conversion changed its input", original, hub)
		requireSame(t, trip, "conversion lost something", original, overTheWire(t, up(t, overTheWire(t, spoke))))
		seen.add(spoke.Spec)
	}
	seen.assertAllSeen(t)
}

func TestV1alpha1SurvivesATripThroughV1(t *testing.T) {
	t.Parallel()
	fill, seen := filler(t, 2), shapes{}
	for trip := range roundTrips {
		spoke := &v1alpha1.PostgresWriter{}
		fill.Fill(spoke)
		spoke = overTheWire(t, spoke)
		original := spoke.DeepCopy()

		hub := up(t, spoke)
		requireSame(t, trip, "conversion changed its input", original, spoke)
		requireSame(t, trip, "conversion lost something", original, overTheWire(t, down(t, overTheWire(t, hub))))
		seen.add(spoke.Spec)
	}
	seen.assertAllSeen(t)
}
