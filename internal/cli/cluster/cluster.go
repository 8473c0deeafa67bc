// Package cluster is the command line's access to Kubernetes: kubectl's flags, a client, and port-forwarding.
package cluster

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"slices"
	"sync"
	"time"

	"github.com/spf13/cobra"
	corev1 "k8s.io/api/core/v1"
	discoveryv1 "k8s.io/api/discovery/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/cli-runtime/pkg/genericclioptions"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"

	v1 "github.com/postgreswriter/postgres-writer-operator/api/v1"
	"github.com/postgreswriter/postgres-writer-operator/internal/manifest"
)

// ErrNone says that no cluster is configured. Unlike kubectl, the command does not then try localhost:8080.
var ErrNone = errors.New("no cluster is configured; pass --kubeconfig or --context, or set KUBECONFIG")

// Cluster is the cluster that the flags and the kubeconfig name.
type Cluster struct {
	flags  *genericclioptions.ConfigFlags
	config func() (*rest.Config, error)
	// Client knows writers, connections, Secrets, ConfigMaps, Namespaces, Events, Services and EndpointSlices.
	// It fails with ErrNone if there is no cluster.
	Client func() (client.WithWatch, error)
}

// New returns a Cluster whose flags are not yet parsed.
func New() *Cluster {
	c := &Cluster{flags: genericclioptions.NewConfigFlags(true)}
	c.flags.CacheDir = nil // The client needs no discovery.
	c.config, c.Client = sync.OnceValues(c.loadConfig), sync.OnceValues(c.newClient)
	return c
}

// AddFlags gives a command and those below it kubectl's flags.
func (c *Cluster) AddFlags(root *cobra.Command) {
	c.flags.AddFlags(root.PersistentFlags())
	// Registering fails only for a flag that does not exist.
	_ = root.RegisterFlagCompletionFunc("context", c.completeContexts)
	_ = root.RegisterFlagCompletionFunc("namespace", c.completeNamespaces)
}

// Namespace is that of --namespace, else the context's, else default. explicit says that it is the flag's.
func (c *Cluster) Namespace() (name string, explicit bool, err error) {
	if *c.flags.Namespace != "" {
		return *c.flags.Namespace, true, nil
	}
	if _, err := c.config(); errors.Is(err, ErrNone) {
		return metav1.NamespaceDefault, false, nil
	}
	name, _, err = c.flags.ToRawKubeConfigLoader().Namespace()
	return name, false, err
}

// Context is the name of the kubeconfig's context that is in use, if any.
func (c *Cluster) Context() string {
	raw, _ := c.flags.ToRawKubeConfigLoader().RawConfig() // Any use of the cluster reports the error.
	return cmp.Or(*c.flags.Context, raw.CurrentContext)
}

func (c *Cluster) loadConfig() (*rest.Config, error) {
	raw, err := c.flags.ToRawKubeConfigLoader().RawConfig()
	if err != nil {
		return nil, err
	}
	inPod := os.Getenv("KUBERNETES_SERVICE_HOST") != "" && *c.flags.KubeConfig == ""
	if raw.CurrentContext+*c.flags.Context+*c.flags.ClusterName+*c.flags.APIServer == "" && !inPod {
		return nil, ErrNone
	}
	config, err := c.flags.ToRESTConfig()
	if err != nil {
		return nil, err
	}
	// A plan reads a few objects for each writer, one at a time. The API server has limits of its own.
	config.QPS = -1
	return config, nil
}

func (c *Cluster) newClient() (client.WithWatch, error) {
	config, err := c.config()
	if err != nil {
		return nil, err
	}
	scheme := runtime.NewScheme()
	if err := errors.Join(corev1.AddToScheme(scheme), discoveryv1.AddToScheme(scheme), v1.AddToScheme(scheme)); err != nil {
		return nil, err
	}
	mapper := meta.NewDefaultRESTMapper(nil)
	for kind := range scheme.AllKnownTypes() {
		mapper.Add(kind, meta.RESTScopeNamespace)
	}
	mapper.Add(corev1.SchemeGroupVersion.WithKind("Namespace"), meta.RESTScopeRoot)
	return client.NewWithWatch(config, client.Options{Scheme: scheme, Mapper: mapper})
}

// Get reads one object.
func (c *Cluster) Get(ctx context.Context, key client.ObjectKey, into client.Object) error {
	kube, err := c.Client()
	if err != nil {
		return err
	}
	return kube.Get(ctx, key, into)
}

// Data is the content of a Secret or ConfigMap.
func (c *Cluster) Data(ctx context.Context, namespace string, ref manifest.ObjectRef) (map[string][]byte, error) {
	var object client.Object = &corev1.ConfigMap{}
	if ref.Kind == manifest.Secret {
		object = &corev1.Secret{}
	}
	if err := c.Get(ctx, client.ObjectKey{Namespace: namespace, Name: ref.Name}, object); err != nil {
		return nil, fmt.Errorf("reading %s: %w", ref, err)
	}
	return DataOf(object), nil
}

// DataOf is the content of a Secret or ConfigMap, as the API server would store it.
func DataOf(object runtime.Object) map[string][]byte {
	data := map[string][]byte{}
	var texts map[string]string
	switch o := object.(type) {
	case *corev1.Secret:
		maps.Copy(data, o.Data)
		texts = o.StringData
	case *corev1.ConfigMap:
		maps.Copy(data, o.BinaryData)
		texts = o.Data
	}
	for key, value := range texts {
		data[key] = []byte(value)
	}
	return data
}

func (c *Cluster) completeContexts(*cobra.Command, []string, string) ([]string, cobra.ShellCompDirective) {
	raw, _ := c.flags.ToRawKubeConfigLoader().RawConfig() // A shell has no place for an error.
	return slices.Sorted(maps.Keys(raw.Contexts)), cobra.ShellCompDirectiveNoFileComp
}

func (c *Cluster) completeNamespaces(cmd *cobra.Command, _ []string, _ string) ([]string, cobra.ShellCompDirective) {
	return c.names(cmd.Context(), &corev1.NamespaceList{}, ""), cobra.ShellCompDirectiveNoFileComp
}

// CompleteWriters completes a command's only argument with the names of the namespace's writers.
func (c *Cluster) CompleteWriters(cmd *cobra.Command, args []string, _ string) ([]string, cobra.ShellCompDirective) {
	namespace, _, err := c.Namespace()
	if err != nil || len(args) > 0 {
		return nil, cobra.ShellCompDirectiveNoFileComp
	}
	return c.names(cmd.Context(), &v1.PostgresWriterList{}, namespace), cobra.ShellCompDirectiveNoFileComp
}

// names is empty after any error.
func (c *Cluster) names(ctx context.Context, list client.ObjectList, namespace string) (names []string) {
	ctx, cancel := context.WithTimeout(ctx, completionTimeout)
	defer cancel()
	kube, err := c.Client()
	if err != nil || kube.List(ctx, list, client.InNamespace(namespace)) != nil {
		return nil
	}
	_ = meta.EachListItem(list, func(item runtime.Object) error {
		if object, ok := item.(client.Object); ok {
			names = append(names, object.GetName())
		}
		return nil
	})
	return names
}

const completionTimeout = 3 * time.Second
