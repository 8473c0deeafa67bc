package plan

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	v1 "github.com/postgreswriter/postgres-writer-operator/api/v1"
	"github.com/postgreswriter/postgres-writer-operator/internal/cli/database"
	"github.com/postgreswriter/postgres-writer-operator/internal/lists"
	"github.com/postgreswriter/postgres-writer-operator/internal/postgres"
	"github.com/postgreswriter/postgres-writer-operator/internal/postgres/ledger"
	"github.com/postgreswriter/postgres-writer-operator/internal/postgres/session"
)

// The ledger identifies a writer by its cluster, namespace, name and UID. A manifest has only the namespace and the name. This
// file finds the cluster and the UID.

const (
	// LocalCluster is both the cluster and the UID under which apply holds rows.
	LocalCluster = "local"
	// notInLedger stands in for the cluster or the UID of a writer that the ledger does not know.
	notInLedger = "(new)"
)

// databaseState is what the writers of one database share.
type databaseState struct {
	// owners are the ledger's writers, grouped by name, with the newest first.
	owners   map[string][]ledger.Owner
	clusters []string
	// cluster is the ledger's id for the kubeconfig's cluster. It is empty if the database was not reached through that cluster,
	// or if the id could not be found.
	cluster string
	// err is the error from reading the ledger. Every writer of the database fails with it.
	err error
	// earlier are the plans made so far. Later plans can look up the parents that these would insert.
	earlier []*postgres.Plan
	// reserved has the rows that those plans would insert or adopt.
	reserved map[unheldRow]*Job
}

// maxProbes limits how many of each cluster's writers findCluster looks for.
const maxProbes = 5

// stateOf reads a database's ledger on first use.
func (p *planner) stateOf(ctx context.Context, target *database.Target) *databaseState {
	if p.databases[target] != nil {
		return p.databases[target]
	}
	state := &databaseState{owners: map[string][]ledger.Owner{}, reserved: map[unheldRow]*Job{}}
	p.databases[target] = state
	var owners []ledger.Owner
	state.err = target.Run(ctx, "", session.Options{ReadOnly: true}, func(tx *session.Tx) error {
		l, err := ledger.Open(tx, nil)
		if err == nil {
			owners, err = l.Owners()
		}
		return err
	})
	for _, o := range owners {
		state.owners[o.Name] = append(state.owners[o.Name], o)
		if !slices.Contains(state.clusters, o.Cluster) {
			state.clusters = append(state.clusters, o.Cluster)
		}
	}
	if target.Connection != nil && !p.ForApply && p.ClusterID == "" {
		state.cluster = p.findCluster(ctx, owners)
	}
	return state
}

// findCluster returns the ledger's id for the kubeconfig's cluster, or "" if it cannot tell.
//
// The operator may run with any --cluster-id, which the plugin cannot read. But a writer's UID exists in only one cluster, so
// a ledger entry whose writer is in this cluster reveals the id. Without such an entry, the operator's default id is used.
func (p *planner) findCluster(ctx context.Context, owners []ledger.Owner) string {
	probes := map[string]int{}
	for _, o := range owners {
		probes[o.Cluster]++
		if probes[o.Cluster] > maxProbes {
			continue
		}
		exists, err := p.ownerExists(ctx, o)
		if err == nil && exists {
			return o.Cluster
		}
	}
	system := &corev1.Namespace{}
	if p.Cluster.Get(ctx, types.NamespacedName{Name: metav1.NamespaceSystem}, system) != nil {
		return ""
	}
	return string(system.UID)
}

// ownerExists reports whether the kubeconfig's cluster has the writer, with the same UID.
func (p *planner) ownerExists(ctx context.Context, o ledger.Owner) (bool, error) {
	live := &v1.PostgresWriter{}
	err := p.Cluster.Get(ctx, types.NamespacedName{Namespace: o.Namespace, Name: o.Name}, live)
	return string(live.UID) == o.UID, client.IgnoreNotFound(err)
}

// identify fills in the cluster and the UID of the request's owner. It only asks the cluster if the database was reached
// through it. With --database-url, the kubeconfig may point at an unrelated cluster.
func (p *planner) identify(ctx context.Context, job *Job, request *postgres.Request) (err error) {
	state, owner := p.stateOf(ctx, job.Target), &request.Owner
	if state.err != nil {
		return state.err
	}
	if p.ForApply {
		owner.Cluster, owner.UID = LocalCluster, LocalCluster
		return nil
	}
	owner.Cluster = cmp.Or(p.ClusterID, state.cluster)
	if owner.Cluster == "" {
		owner.Cluster, err = state.guessCluster(*owner, request.CopyOf)
		if err != nil {
			return err
		}
	}
	owner.UID = state.uidOf(*owner)
	if job.Writer.NamespaceAssumed && job.Target.Connection == nil && !request.CopyOf.IsSet() {
		if err := state.checkAssumedNamespace(*owner); err != nil {
			return err
		}
	}
	p.rememberBaseSecrets(job)
	if job.Target.Connection != nil && owner.Cluster != LocalCluster {
		p.useLiveWriter(ctx, job, request)
	}
	return nil
}

// useLiveWriter adds what only the cluster knows: which writers still exist, and this writer's UID, approvals and Secrets.
func (p *planner) useLiveWriter(ctx context.Context, job *Job, request *postgres.Request) {
	request.OwnerExists = func(ctx context.Context, other ledger.Owner) (bool, error) {
		exists, err := p.ownerExists(ctx, other)
		// A writer that cannot be read counts as existing. Otherwise the plan would show its rows as abandoned.
		return exists || err != nil, nil
	}
	live := &v1.PostgresWriter{}
	if err := p.Cluster.Get(ctx, job.Writer.Key(), live); client.IgnoreNotFound(err) != nil {
		return // The UID from the ledger is good enough.
	}
	request.Owner.UID = cmp.Or(string(live.UID), notInLedger)
	// Applying a manifest without the annotation keeps the approvals that the live writer has.
	if len(request.Approvals) == 0 {
		request.Approvals = live.Approvals()
	}
	if live.UID != "" {
		job.formerSecrets.addLive(live)
	}
}

// uidOf returns the UID of the ledger's newest writer with the owner's cluster, namespace and name.
func (s *databaseState) uidOf(owner ledger.Owner) string {
	for _, o := range s.owners[owner.Name] {
		if o.Cluster == owner.Cluster && o.Namespace == owner.Namespace {
			return o.UID
		}
	}
	return notInLedger
}

// checkAssumedNamespace fails if the ledger has the writer's name only in other namespaces. The user has then probably
// forgotten --namespace.
func (s *databaseState) checkAssumedNamespace(owner ledger.Owner) error {
	sameName := s.owners[owner.Name]
	if len(sameName) == 0 || slices.ContainsFunc(sameName, func(o ledger.Owner) bool { return o.Namespace == owner.Namespace }) {
		return nil
	}
	return fmt.Errorf("writer %[1]s names no namespace, and the ledger has it in %[2]s, not in %[3]s; pass -n %[2]s, "+
		"or -n %[3]s if it is another writer", owner.Name, sameName[0].Namespace, owner.Namespace)
}

// guessCluster finds the writer's cluster from the ledger alone. It takes the cluster that has a writer of this name in the
// writer's namespace, or else in the namespace of copyOf. Failing that, it takes the ledger's only cluster.
func (s *databaseState) guessCluster(owner ledger.Owner, copyOf ledger.CopyOf) (string, error) {
	// If copyOf names only a cluster, the writer is in a different cluster than that one.
	possible := lists.Filter(s.clusters, func(id string) bool { return id != copyOf.Cluster || copyOf.Namespace != "" })
	for _, namespace := range []string{owner.Namespace, copyOf.Namespace} {
		found := lists.Filter(possible, func(id string) bool {
			return slices.ContainsFunc(s.owners[owner.Name], func(o ledger.Owner) bool { return o.Cluster == id && o.Namespace == namespace })
		})
		slices.Sort(found)
		switch {
		case len(found) == 1:
			return found[0], nil
		case len(found) > 1:
			return "", fmt.Errorf("the ledger has a writer %s/%s in each of the clusters %s; choose one with --cluster-id",
				namespace, owner.Name, strings.Join(found, ", "))
		}
	}
	if len(possible) == 1 {
		return possible[0], nil
	}
	return notInLedger, nil
}
