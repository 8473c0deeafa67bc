package webhook

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	kubejson "k8s.io/apimachinery/pkg/util/json"
	"sigs.k8s.io/controller-runtime/pkg/log"

	v1 "github.com/postgreswriter/postgres-writer-operator/api/v1"
	"github.com/postgreswriter/postgres-writer-operator/api/v1alpha1"
)

// conversionReview is the API server's ConversionReview, of writers.
type conversionReview struct {
	metav1.TypeMeta `json:",inline"`
	Request         *conversionRequest  `json:"request,omitempty"`
	Response        *conversionResponse `json:"response,omitempty"`
}

type conversionRequest struct {
	UID               types.UID `json:"uid"`
	DesiredAPIVersion string    `json:"desiredAPIVersion"`
	Objects           []writer  `json:"objects"`
}

type conversionResponse struct {
	UID              types.UID     `json:"uid"`
	Result           metav1.Status `json:"result"`
	ConvertedObjects []writer      `json:"convertedObjects"`
}

// writer is a PostgresWriter of either version. The two differ only in their specs.
type writer struct {
	metav1.TypeMeta `json:",inline"`
	// The API server takes no other metadata from a webhook, and keeps the rest as it was.
	Metadata struct {
		Name        string          `json:"name,omitempty"`
		Namespace   string          `json:"namespace,omitempty"`
		UID         types.UID       `json:"uid,omitempty"`
		Labels      json.RawMessage `json:"labels,omitempty"`
		Annotations json.RawMessage `json:"annotations,omitempty"`
	} `json:"metadata"`
	Spec   json.RawMessage `json:"spec,omitempty"`
	Status json.RawMessage `json:"status,omitempty"`
}

func serveConversion(w http.ResponseWriter, r *http.Request) {
	var review conversionReview
	if body, err := io.ReadAll(r.Body); err != nil || kubejson.Unmarshal(body, &review) != nil || review.Request == nil {
		http.Error(w, "the body is not a ConversionReview with a request", http.StatusBadRequest)
		return
	}
	answer(w, conversionReview{TypeMeta: review.TypeMeta, Response: review.Request.carryOut()})
}

func (r *conversionRequest) carryOut() *conversionResponse {
	for i := range r.Objects {
		if err := r.Objects[i].convert(r.DesiredAPIVersion); err != nil {
			log.Log.Error(err, "Cannot convert a writer", "namespace", r.Objects[i].Metadata.Namespace, "name", r.Objects[i].Metadata.Name)
			return &conversionResponse{UID: r.UID, Result: metav1.Status{Status: metav1.StatusFailure, Message: err.Error()}}
		}
	}
	return &conversionResponse{UID: r.UID, Result: metav1.Status{Status: metav1.StatusSuccess}, ConvertedObjects: r.Objects}
}

func (w *writer) convert(to string) (err error) {
	var hub v1.PostgresWriter
	var spoke v1alpha1.PostgresWriter
	current, old := v1.GroupVersion.String(), v1alpha1.GroupVersion.String()
	switch {
	case w.Kind != v1.PostgresWriterKind:
		return fmt.Errorf("kind %q has no versions to convert between", w.Kind)
	case w.APIVersion == current && to == old:
		w.Spec, err = translate(w.Spec, &hub.Spec, &spoke.Spec, func() error { return spoke.ConvertFrom(&hub) })
	case w.APIVersion == old && to == current:
		w.Spec, err = translate(w.Spec, &spoke.Spec, &hub.Spec, func() error { return spoke.ConvertTo(&hub) })
	default:
		return fmt.Errorf("this operator cannot convert %q to %q; install the CRDs of its own release", w.APIVersion, to)
	}
	w.APIVersion = to
	return err
}

// translate reads a spec into from, and prints what convert then puts in to. It makes up none: server-side apply
// converts objects that have only labels.
func translate[From, To any](spec []byte, from *From, to *To, convert func() error) ([]byte, error) {
	if len(spec) == 0 {
		return nil, nil
	}
	if err := kubejson.Unmarshal(spec, from); err != nil {
		return nil, err
	}
	if err := convert(); err != nil {
		return nil, err
	}
	spec, err := json.Marshal(to)
	if string(spec) == "{}" {
		return nil, nil
	}
	return spec, err
}
