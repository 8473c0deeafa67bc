// Package controllers adds the operator's two reconcilers to a manager: Kubernetes objects go in, and status comes out.
// It only wires up the packages under internal, which docs/architecture.md maps.
package controllers
