package sandbox

import (
	"context"
	"errors"
	"fmt"
	"time"

	authenticationv1 "k8s.io/api/authentication/v1"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

const (
	// OperatorNamespace holds the operator's ServiceAccount and its lease.
	OperatorNamespace = "postgres-writer-system"
	// OperatorUser is the name under which the API server knows the operator.
	OperatorUser = "system:serviceaccount:" + OperatorNamespace + ":" + operatorAccount

	operatorAccount = "controller-manager"
	tokenLifetime   = 30 * 24 * time.Hour
)

// writeOperatorKubeconfig logs in as a ServiceAccount that has the generated role, the leader election role and no more.
func (c *Cluster) writeOperatorKubeconfig(ctx context.Context, path string) error {
	account := &corev1.ServiceAccount{ObjectMeta: metav1.ObjectMeta{Namespace: OperatorNamespace, Name: operatorAccount}}
	objects := []client.Object{&corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: OperatorNamespace}}, account}
	grants, err := c.operatorGrants()
	if err != nil {
		return err
	}
	for _, object := range append(objects, grants...) {
		if err := c.admin.Create(ctx, object); client.IgnoreAlreadyExists(err) != nil {
			return fmt.Errorf("set up the operator's account: %w", err)
		}
	}
	request := &authenticationv1.TokenRequest{
		Spec: authenticationv1.TokenRequestSpec{ExpirationSeconds: new(int64(tokenLifetime.Seconds()))},
	}
	if err := c.admin.SubResource("token").Create(ctx, account, request); err != nil {
		return fmt.Errorf("get the operator's token: %w", err)
	}
	return c.writeKubeconfig(path, &clientcmdapi.AuthInfo{Token: request.Status.Token})
}

// NewOperatorClient is [Cluster.NewClient] with the operator's account.
func (c *Cluster) NewOperatorClient(ctx context.Context, addToScheme ...func(*runtime.Scheme) error) (client.WithWatch, error) {
	path := c.file("operator-kubeconfig")
	if err := c.writeOperatorKubeconfig(ctx, path); err != nil {
		return nil, err
	}
	config, err := clientcmd.BuildConfigFromFlags("", path)
	if err != nil {
		return nil, err
	}
	config.QPS = -1
	return newClient(config, addToScheme)
}

func (c *Cluster) operatorGrants() (objects []client.Object, err error) {
	// A Role has the fields of a ClusterRole that matter here.
	generated, generatedErr := ReadManifests[rbacv1.ClusterRole](c.source, "config/rbac/role.yaml")
	election, electionErr := ReadManifests[rbacv1.ClusterRole](c.source, "config/rbac/leader_election_role.yaml")
	for _, role := range append(generated, election...) {
		objects = append(objects, grant(role)...)
	}
	return objects, errors.Join(generatedErr, electionErr)
}

// grant is a role and its binding to the operator.
func grant(role *rbacv1.ClusterRole) []client.Object {
	subjects := []rbacv1.Subject{{Kind: rbacv1.ServiceAccountKind, Namespace: OperatorNamespace, Name: operatorAccount}}
	ref := rbacv1.RoleRef{APIGroup: rbacv1.GroupName, Kind: role.Kind, Name: role.Name}
	meta := metav1.ObjectMeta{Name: role.Name}
	if role.Kind == "ClusterRole" {
		return []client.Object{role, &rbacv1.ClusterRoleBinding{ObjectMeta: meta, RoleRef: ref, Subjects: subjects}}
	}
	meta.Namespace = OperatorNamespace
	return []client.Object{
		&rbacv1.Role{ObjectMeta: meta, Rules: role.Rules},
		&rbacv1.RoleBinding{ObjectMeta: meta, RoleRef: ref, Subjects: subjects},
	}
}
