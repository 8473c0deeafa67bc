// Package controllers holds the two reconcilers: Kubernetes objects go in, status comes out, and the SQL in between
// is internal/postgres's.
package controllers

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/manager"

	"github.com/postgreswriter/postgres-writer-operator/internal/budget"
)

// +kubebuilder:rbac:groups=db.postgreswriter.io,resources=postgreswriters;postgresconnections,verbs=get;list;watch;patch
// +kubebuilder:rbac:groups=db.postgreswriter.io,resources=postgreswriters/status;postgresconnections/status,verbs=patch
// +kubebuilder:rbac:groups=db.postgreswriter.io,resources=postgreswriters/finalizers;postgresconnections/finalizers,verbs=update
// +kubebuilder:rbac:groups="",resources=secrets;configmaps,verbs=get;list;watch;create;update;delete
// +kubebuilder:rbac:groups="",resources=namespaces,verbs=get;list;watch
// +kubebuilder:rbac:groups=events.k8s.io,resources=events,verbs=create;patch
// +kubebuilder:rbac:groups=apiextensions.k8s.io,resources=customresourcedefinitions,resourceNames=postgreswriters.db.postgreswriter.io,verbs=get

const (
	// passTimeout bounds a pass's work; reportTimeout is what remains for saying how it went.
	passTimeout   = 2 * time.Minute
	reportTimeout = 30 * time.Second
	// confirmTimeout bounds short API calls, such as those that a pass makes with a database transaction open.
	confirmTimeout = 10 * time.Second
)

// Options are the operator's settings.
type Options struct {
	// ClusterID tells this cluster's claims from another's. Empty means the UID of namespace kube-system.
	ClusterID string
	// Workers is the number of writers reconciled at once.
	Workers int
	// MemoryBudget is the bytes that syncs and cleanups share. 0 means DefaultMemoryBudget.
	MemoryBudget int64
	// AllowedFinalizers, if not empty, are the only finalizers of other controllers that a writer may carry.
	AllowedFinalizers []string
	// Default is nil without a default connection.
	Default *DefaultConnection
}

// cluster is the two ways to the API server.
type cluster struct {
	// cached has writers and connections whole, and only the metadata of Secrets, ConfigMaps and namespaces.
	cached client.Reader
	live   client.Client
}

// Setup adds the reconcilers to a manager that was made with CacheOptions.
func Setup(ctx context.Context, mgr ctrl.Manager, options Options) error {
	live, err := client.New(mgr.GetConfig(), client.Options{
		Scheme: mgr.GetScheme(), Mapper: mgr.GetRESTMapper(), HTTPClient: mgr.GetHTTPClient(),
	})
	if err != nil {
		return err
	}
	if options.ClusterID == "" {
		system := metadataOf(namespaceKind)
		if err := live.Get(ctx, client.ObjectKey{Name: metav1.NamespaceSystem}, system); err != nil {
			return fmt.Errorf("reading namespace kube-system for the cluster id (CLUSTER_ID sets one instead): %w", err)
		}
		options.ClusterID = string(system.UID)
	}
	options.MemoryBudget = cmp.Or(options.MemoryBudget, DefaultMemoryBudget)
	mgr.GetLogger().Info("Starting",
		"clusterID", options.ClusterID, "defaultConnection", options.Default != nil, "memoryBudgetMiB", options.MemoryBudget>>20)

	kube := cluster{cached: mgr.GetCache(), live: live}
	connections := newConnections(kube, options)
	announcer := announcer{mgr.GetEventRecorder("postgres-writer-operator"), kube.cached}
	if err := addIndexes(ctx, mgr.GetFieldIndexer()); err != nil {
		return err
	}
	writers := &writerReconciler{
		cluster: kube, options: options, connections: connections, announcer: announcer,
	}
	writers.budget = budget.New(options.MemoryBudget, options.Workers, writers.queue.wake)
	if err := errors.Join(writers.watch(mgr), mgr.Add(budgetMetrics(writers.budget))); err != nil {
		return err
	}
	if err := (&connectionReconciler{connections: connections, announcer: announcer}).watch(mgr); err != nil {
		return err
	}
	if err := mgr.Add(census{connections}); err != nil {
		return err
	}
	return mgr.Add(manager.RunnableFunc(func(ctx context.Context) error {
		<-ctx.Done()
		connections.pools.CloseAll()
		return nil
	}))
}
