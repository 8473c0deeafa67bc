package checks

import (
	"errors"
	"fmt"

	"k8s.io/utils/ptr"

	v1 "github.com/postgreswriter/postgres-writer-operator/api/v1"
	"github.com/postgreswriter/postgres-writer-operator/api/v1alpha1"
)

func conversion(s *stage) []step {
	writer := s.writer()
	writer.Spec.Interval = "7m"
	// It has the default connection, which is not the tests' to write to, so its table does not exist.
	old := &v1alpha1.PostgresWriter{ObjectMeta: s.meta(), Spec: v1alpha1.PostgresWriterSpec{
		Table: s.table + "_missing", Name: new("alex"), Age: new(int32(23)), Country: new("canada"),
	}}
	return []step{{
		claim: "a v1alpha1 writer reads as v1",
		act:   s.create(old),
		holds: inspect(s, func(stored *v1.PostgresWriter) error {
			return errors.Join(same("spec.columns", stored.Spec.Columns, writer.Spec.Columns), same("spec.key", stored.Spec.Key, []string{"id"}))
		}),
	}, {
		claim: "it can be deleted through v1alpha1",
		act:   s.delete(old),
		holds: s.isGone(old),
	}, s.synced(writer), {
		claim: "a v1 writer reads as v1alpha1",
		holds: inspect(s, func(old *v1alpha1.PostgresWriter) error {
			spec := old.Spec
			person := fmt.Sprint(ptr.Deref(spec.Name, ""), " ", ptr.Deref(spec.Age, -1), " ", ptr.Deref(spec.Country, ""))
			return errors.Join(expect("the person", person, alex), conditionIs(old.Status.Conditions, v1.ConditionReady, "True"))
		}),
	}, {
		claim: "an edit through v1alpha1 reaches v1 and the row, and keeps what only v1 can say",
		act:   s.patch(&v1alpha1.PostgresWriter{ObjectMeta: s.meta()}, `{"spec": {"age": 24}}`),
		holds: all(s.rowsAre("alex 24 canada"), inspect(s, func(edited *v1.PostgresWriter) error {
			want := writer.Spec.DeepCopy() // As created, with the server's defaults.
			want.Columns[2].Value = new("24")
			return same("the spec", edited.Spec, *want)
		})),
	}}
}
