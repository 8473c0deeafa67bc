package controllers

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/postgreswriter/postgres-writer-operator/controllers/internal/connection"
	"github.com/postgreswriter/postgres-writer-operator/controllers/internal/database"
	"github.com/postgreswriter/postgres-writer-operator/controllers/internal/kube"
	"github.com/postgreswriter/postgres-writer-operator/controllers/internal/metrics"
	"github.com/postgreswriter/postgres-writer-operator/controllers/internal/report"
	"github.com/postgreswriter/postgres-writer-operator/controllers/internal/writer"
	"github.com/postgreswriter/postgres-writer-operator/internal/postgres/catalog"
	"github.com/postgreswriter/postgres-writer-operator/internal/postgres/endpoint"
)

// +kubebuilder:rbac:groups=db.postgreswriter.io,resources=postgreswriters;postgresconnections,verbs=get;list;watch;patch
// +kubebuilder:rbac:groups=db.postgreswriter.io,resources=postgreswriters/status;postgresconnections/status,verbs=patch
// +kubebuilder:rbac:groups=db.postgreswriter.io,resources=postgreswriters/finalizers;postgresconnections/finalizers,verbs=update
// +kubebuilder:rbac:groups="",resources=secrets;configmaps,verbs=get;list;watch;create;update;delete
// +kubebuilder:rbac:groups="",resources=namespaces,verbs=get;list;watch
// +kubebuilder:rbac:groups=events.k8s.io,resources=events,verbs=create;patch
// +kubebuilder:rbac:groups=apiextensions.k8s.io,resources=customresourcedefinitions,resourceNames=postgreswriters.db.postgreswriter.io,verbs=get

// defaultMemoryBudget suits a container of 512 MiB.
const defaultMemoryBudget = 256 << 20

// Options are the operator's settings.
type Options struct {
	// ClusterID tells this cluster's claims from another's. Empty means the UID of namespace kube-system.
	ClusterID string
	// Workers is the number of writers reconciled at once.
	Workers int
	// MemoryBudget is the bytes that syncs and cleanups share. 0 means 256 MiB.
	MemoryBudget int64
	// AllowedFinalizers, if not empty, are the only finalizers of other controllers that a writer may carry.
	AllowedFinalizers []string
	// Default is nil without a default connection.
	Default *DefaultConnection
}

// DefaultConnection serves the writers that name no connection.
type DefaultConnection struct{ settings database.DefaultSettings }

// NewDefaultConnection allows the tables to the namespaces; no namespaces means all. A timeout of 0 means none.
func NewDefaultConnection(to endpoint.Endpoint, tables, namespaces []string, deletionTimeout time.Duration) (*DefaultConnection, error) {
	allowed, err := catalog.ParseAllowList(tables, "have it added to the operator's DEFAULT_CONNECTION_TABLES, or set spec.connectionRef")
	if err != nil {
		return nil, fmt.Errorf("DEFAULT_CONNECTION_TABLES: %w", err)
	}
	settings := database.DefaultSettings{Endpoint: to, Tables: allowed, Namespaces: namespaces, DeletionTimeout: deletionTimeout}
	return &DefaultConnection{settings}, nil
}

// KeepHistory has the connection keep a history of changes for so long. 0 means none.
func (c *DefaultConnection) KeepHistory(period time.Duration) { c.settings.History = period }

// CheckEvery sets the time between checks of the connection. 0 means a minute.
func (c *DefaultConnection) CheckEvery(interval time.Duration) { c.settings.Interval = interval }

// CacheOptions keep what the reconcilers never read out of memory.
func CacheOptions() cache.Options { return kube.CacheOptions() }

// Setup adds the reconcilers to a manager that was made with CacheOptions.
func Setup(ctx context.Context, mgr ctrl.Manager, options Options) error {
	live, err := client.New(mgr.GetConfig(), client.Options{
		Scheme: mgr.GetScheme(), Mapper: mgr.GetRESTMapper(), HTTPClient: mgr.GetHTTPClient(),
	})
	if err != nil {
		return err
	}
	if options.ClusterID == "" {
		system := kube.NamespaceMetadata()
		if err := live.Get(ctx, client.ObjectKey{Name: metav1.NamespaceSystem}, system); err != nil {
			return fmt.Errorf("reading namespace kube-system for the cluster id (CLUSTER_ID sets one instead): %w", err)
		}
		options.ClusterID = string(system.UID)
	}
	options.MemoryBudget = cmp.Or(options.MemoryBudget, defaultMemoryBudget)
	mgr.GetLogger().Info("Starting",
		"clusterID", options.ClusterID, "defaultConnection", options.Default != nil, "memoryBudgetMiB", options.MemoryBudget>>20)
	if err := kube.AddIndexes(ctx, mgr.GetFieldIndexer()); err != nil {
		return err
	}

	var defaults *database.DefaultSettings
	if options.Default != nil {
		defaults = &options.Default.settings
	}
	api := kube.Client{Cached: mgr.GetCache(), Live: live, Shared: kube.NewSharedReader(live)}
	registry := database.NewRegistry(api, defaults, options.Workers)
	recorder := report.Events{Recorder: mgr.GetEventRecorder("postgres-writer-operator"), Namespaces: api.Cached}
	return errors.Join(
		writer.Setup(mgr, writer.Config{
			API: api, Registry: registry, Events: recorder, ClusterID: options.ClusterID,
			Workers: options.Workers, MemoryBudget: options.MemoryBudget, AllowedFinalizers: options.AllowedFinalizers,
		}),
		connection.Setup(mgr, api, registry, recorder, options.ClusterID, options.Workers),
		mgr.Add(metrics.State(api, registry.Usage)),
		mgr.Add(registry),
	)
}
