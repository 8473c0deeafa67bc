// Package kube is how the reconcilers read and patch Kubernetes objects.
//
// The cache holds writers and connections whole, and only the metadata of Secrets, ConfigMaps and namespaces. It may
// be behind, so whatever cannot be undone is decided from the API server. Work that turns out to rest on an outdated
// object ends with ErrStale, and is repeated.
package kube
