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

// Rows are held by a cluster, a namespace, a name and a UID, of which a manifest has two. This file finds the other two.

const (
	// LocalCluster is the cluster, and the UID, of the writers that apply runs.
	LocalCluster = "local"
	// unseen is the cluster or the UID of a writer that the ledger does not know.
	unseen = "(new)"
)

// databaseState is what the writers of one database share.
type databaseState struct {
	// owners are the ledger's by their names, the newest first.
	owners   map[string][]ledger.Owner
	clusters []string
	// cluster is the id of the kubeconfig's cluster, if that led to the database and could be identified.
	cluster string
	err     error
	earlier []*postgres.Plan
	taken   map[newRow]*Job
}

// maxProbes bounds the writers of each of the ledger's clusters that are looked for in the kubeconfig's.
const maxProbes = 5

func (p *planner) stateOf(ctx context.Context, target *database.Target) *databaseState {
	if p.databases[target] != nil {
		return p.databases[target]
	}
	state := &databaseState{owners: map[string][]ledger.Owner{}, taken: map[newRow]*Job{}}
	p.databases[target] = state
	var owners []ledger.Owner
	state.err = target.Run(ctx, "", session.Options{ReadOnly: true}, func(tx *session.Tx) error {
		l, err := ledger.Open(tx, nil)
		if err == nil {
			owners, err = l.Owners()
		}
		return err
	})
	askCluster := target.Connection != nil && !p.Local && p.ClusterID == ""
	seen := map[string]int{}
	for _, o := range owners {
		state.owners[o.Name] = append(state.owners[o.Name], o)
		if seen[o.Cluster]++; seen[o.Cluster] == 1 {
			state.clusters = append(state.clusters, o.Cluster)
		}
		// The operator may have been given any id, but a UID is in one cluster only.
		if askCluster && state.cluster == "" && seen[o.Cluster] <= maxProbes {
			if exists, err := p.ownerExists(ctx, o); err == nil && exists {
				state.cluster = o.Cluster
			}
		}
	}
	system := &corev1.Namespace{}
	if askCluster && state.cluster == "" && p.Cluster.Get(ctx, types.NamespacedName{Name: metav1.NamespaceSystem}, system) == nil {
		state.cluster = string(system.UID)
	}
	return state
}

// ownerExists is true with an error too, since rows would otherwise be shown as free to take.
func (p *planner) ownerExists(ctx context.Context, o ledger.Owner) (bool, error) {
	live := &v1.PostgresWriter{}
	err := p.Cluster.Get(ctx, types.NamespacedName{Namespace: o.Namespace, Name: o.Name}, live)
	if client.IgnoreNotFound(err) != nil {
		return true, err
	}
	return string(live.UID) == o.UID, nil
}

// identify completes the request's owner. The cluster is asked only if it led to the database, since else it may be unrelated.
func (p *planner) identify(ctx context.Context, job *Job, request *postgres.Request) (err error) {
	state, owner := p.stateOf(ctx, job.Target), &request.Owner
	if state.err != nil {
		return state.err
	}
	if p.Local {
		owner.Cluster, owner.UID = LocalCluster, LocalCluster
		return nil
	}
	if owner.Cluster = cmp.Or(p.ClusterID, state.cluster); owner.Cluster == "" {
		if owner.Cluster, err = state.guessCluster(*owner, request.CopyOf); err != nil {
			return err
		}
	}
	owner.UID = unseen
	own := func(o ledger.Owner) bool { return o.Cluster == owner.Cluster && o.Namespace == owner.Namespace }
	if i := slices.IndexFunc(state.owners[owner.Name], own); i >= 0 {
		owner.UID = state.owners[owner.Name][i].UID
	}
	namesakes := state.owners[owner.Name]
	inOwnNamespace := slices.ContainsFunc(namesakes, func(o ledger.Owner) bool { return o.Namespace == owner.Namespace })
	if job.Writer.NamespaceAssumed && job.Target.Connection == nil && !request.CopyOf.IsSet() && len(namesakes) > 0 && !inOwnNamespace {
		return fmt.Errorf("writer %[1]s names no namespace, and the ledger has it in %[2]s, not in %[3]s; pass -n %[2]s, "+
			"or -n %[3]s if it is another writer", owner.Name, namesakes[0].Namespace, owner.Namespace)
	}
	p.rememberBaseSecrets(job)
	if job.Target.Connection == nil || owner.Cluster == LocalCluster {
		return nil
	}
	request.OwnerExists = func(ctx context.Context, other ledger.Owner) (bool, error) {
		exists, _ := p.ownerExists(ctx, other)
		return exists, nil
	}
	live := &v1.PostgresWriter{}
	if err := p.Cluster.Get(ctx, job.Writer.Key(), live); client.IgnoreNotFound(err) != nil {
		return nil //nolint:nilerr // The ledger's answer stands.
	}
	owner.UID = cmp.Or(string(live.UID), unseen)
	// An approval that was given in the cluster outlasts an apply of a manifest that has none.
	if len(request.Approvals) == 0 {
		request.Approvals = live.Approvals()
	}
	job.formerSecrets.addLive(live)
	return nil
}

// guessCluster goes by the ledger alone: by who has the writer's name there, else by its original's, else by anybody's.
func (s *databaseState) guessCluster(owner ledger.Owner, copyOf ledger.CopyOf) (string, error) {
	// In a copy of another cluster's database, that cluster is not the writer's.
	possible := lists.Filter(s.clusters, func(id string) bool { return id != copyOf.Cluster || copyOf.Namespace != "" })
	for _, namespace := range []string{owner.Namespace, copyOf.Namespace} {
		found := lists.Filter(possible, func(id string) bool {
			return slices.ContainsFunc(s.owners[owner.Name], func(o ledger.Owner) bool { return o.Cluster == id && o.Namespace == namespace })
		})
		switch slices.Sort(found); {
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
	return unseen, nil
}
