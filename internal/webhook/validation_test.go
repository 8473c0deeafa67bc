package webhook

import (
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestOnlyAWriterWithRowsIsAdmittedWithoutTheValidator(t *testing.T) {
	echo := http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { _, _ = io.Copy(w, r.Body) })
	review := func(object string) string {
		return fmt.Sprintf(`{"apiVersion": "admission.k8s.io/v1", "kind": "AdmissionReview",
			"request": {"uid": "asked", "oldObject": {"spec": {"rows": {}}}, "object": %s}}`, object)
	}
	for _, object := range []string{`{"spec": {"columns": [{"name": "id"}]}}`, `{"spec": {"rows": {"yaml": "[]"}}}`} {
		assert.JSONEq(t, `{"apiVersion": "admission.k8s.io/v1", "kind": "AdmissionReview", "response": {"uid": "asked", "allowed": true}}`,
			post(t, admitPlainCases(echo), []byte(review(object))).Body.String())
	}
	for i, object := range []string{
		`null`, `{}`, `{"spec": {"columns": []}}`, `{"spec": {"Rows": {}}}`, `{"spec": {"table": "t", "name": "alex"}}`, `{"spec": `,
		`{"spec": {"rows": {"yaml": "` + strings.Repeat("x", 5<<20) + `"}}}`,
	} {
		passedOn := post(t, admitPlainCases(echo), []byte(review(object))).Body.String() == review(object)
		assert.True(t, passedOn, "object %d", i)
	}
}
