package controllers

import (
	"context"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"

	v1 "github.com/postgreswriter/postgres-writer-operator/api/v1"
)

// sources is the content of the Secrets and ConfigMaps that an object refers to.
type sources struct {
	data map[reference]map[string][]byte
	// texts stand in for data for the keys that a writer's columns read, so that several columns share one copy.
	texts map[keyReference]string
	// version changes whenever the object's spec or one of its sources does.
	version string
}

func (c cluster) readSources(ctx context.Context, user client.Object, references []reference) (read sources, err error) {
	read.data = map[reference]map[string][]byte{}
	read.version, err = c.eachSource(ctx, user, references, func(ref reference, data map[string][]byte) error {
		read.data[ref] = data
		return nil
	})
	return read, err
}

// eachSource returns the sources' version. It goes to the API server: caching Secrets would mean holding all of the cluster's.
func (c cluster) eachSource(
	ctx context.Context, user client.Object, references []reference, visit func(reference, map[string][]byte) error,
) (string, error) {
	versions := []string{specVersion(user)}
	for _, ref := range references {
		object := ref.object(user.GetNamespace())
		err := c.live.Get(ctx, ref.in(user.GetNamespace()), object)
		if apierrors.IsNotFound(err) {
			return "", fail(v1.ReasonSourceNotFound, "%s does not exist in namespace %s; create it", ref, user.GetNamespace())
		}
		if err == nil {
			err = visit(ref, dataOf(object))
		}
		if err != nil {
			return "", err
		}
		versions = append(versions, object.GetResourceVersion())
	}
	return strings.Join(versions, " "), nil
}

// dropContent leaves the version, and which sources there were.
func (s *sources) dropContent() {
	for ref := range s.data {
		s.data[ref] = nil
	}
	s.texts = nil
}

// versionOf is the version that readSources would return, from metadata alone.
func versionOf(ctx context.Context, reader client.Reader, user client.Object, references []reference) (string, error) {
	versions := []string{specVersion(user)}
	for _, ref := range references {
		object := metadataOf(ref.kind)
		if err := reader.Get(ctx, ref.in(user.GetNamespace()), object); err != nil {
			return "", err
		}
		versions = append(versions, object.ResourceVersion)
	}
	return strings.Join(versions, " "), nil
}

// keyReference is one key of a Secret or ConfigMap.
type keyReference struct {
	reference
	key string
}

func (k keyReference) String() string { return "key " + k.key + " of " + k.reference.String() }

// either returns the one of two alternative fields that is set.
func either(secret, configMap *v1.KeyReference) (keyReference, bool) {
	switch {
	case secret != nil:
		return keyReference{reference{secretKind, secret.Name}, secret.Key}, true
	case configMap != nil:
		return keyReference{reference{configMapKind, configMap.Name}, configMap.Key}, true
	}
	return keyReference{}, false
}

func (s sources) value(ref keyReference) ([]byte, error) {
	value, ok := s.data[ref.reference][ref.key]
	if !ok {
		return nil, missingKey(ref)
	}
	return value, nil
}

func (s sources) text(ref keyReference) (string, error) {
	text, ok := s.texts[ref]
	if !ok {
		return "", missingKey(ref)
	}
	return text, nil
}

func missingKey(ref keyReference) error {
	return fail(v1.ReasonSourceNotFound, "%s has no key %s; add it, or correct the reference", ref.reference, ref.key)
}
