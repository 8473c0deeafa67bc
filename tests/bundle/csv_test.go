package bundle_test

import (
	"encoding/base64"
	"encoding/xml"
	"slices"
	"testing"

	scorecard "github.com/operator-framework/api/pkg/apis/scorecard/v1alpha3"
	operators "github.com/operator-framework/api/pkg/operators/v1alpha1"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	admissionv1 "k8s.io/api/admissionregistration/v1"
	appsv1 "k8s.io/api/apps/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
)

func TestOLMIsToldOfBothWebhooks(t *testing.T) {
	bundle := load(t)
	hooks := map[operators.WebhookAdmissionType]operators.WebhookDescription{}
	for _, hook := range bundle.CSV.Spec.WebhookDefinitions {
		hooks[hook.Type] = hook
		assert.Equal(t, bundle.CSV.Spec.InstallStrategy.StrategySpec.DeploymentSpecs[0].Name, hook.DeploymentName)
		assert.Contains(t, podOf(t, bundle).Containers[0].Args, "--webhook-port="+hook.TargetPort.String())
	}
	require.Len(t, hooks, 2)
	assert.Equal(t, []string{writersCRD}, hooks[operators.ConversionWebhook].ConversionCRDs)
	assert.Equal(t, new("/convert"), hooks[operators.ConversionWebhook].WebhookPath)
	assert.Equal(t, new(admissionv1.Ignore), hooks[operators.ValidatingAdmissionWebhook].FailurePolicy)
	assert.Equal(t, new(admissionv1.Equivalent), hooks[operators.ValidatingAdmissionWebhook].MatchPolicy)

	for _, mode := range bundle.CSV.Spec.InstallModes {
		assert.Equal(t, mode.Type == operators.InstallModeTypeAllNamespaces, mode.Supported, "conversion and %s", mode.Type)
	}
}

// removeLooks removes what the bundle changes for the console's form. The API server judges nothing by it.
func removeLooks(node *schema) {
	node.Title, node.Description = "", ""
	if node.Format == "textarea" {
		node.Format = ""
	}
	if node.Items != nil {
		removeLooks(node.Items.Schema)
	}
	for name, field := range node.Properties {
		removeLooks(&field)
		node.Properties[name] = field
	}
}

func TestTheCRDsAreTheGeneratedOnesAndLeaveConversionToOLM(t *testing.T) {
	bundle := load(t)
	require.Len(t, bundle.V1CRDs, 2)
	for _, crd := range bundle.V1CRDs {
		generated := readYAML[apiextensionsv1.CustomResourceDefinition](t, "config/crd/bases/"+crd.Spec.Group+"_"+crd.Spec.Names.Plural+".yaml")
		for _, version := range slices.Concat(generated.Spec.Versions, crd.Spec.Versions) {
			removeLooks(version.Schema.OpenAPIV3Schema)
		}
		for i := range generated.Spec.Versions {
			columns := &generated.Spec.Versions[i].AdditionalPrinterColumns
			*columns = slices.DeleteFunc(*columns, func(c apiextensionsv1.CustomResourceColumnDefinition) bool { return c.Priority > 0 })
		}
		assert.Equal(t, generated.Spec, crd.Spec, "run make bundle")
		assert.Nil(t, crd.Spec.Conversion, "a short outage would fail an upgrade for good")
	}
}

func TestTheBundleHoldsOnlyKindsThatEveryClusterServes(t *testing.T) {
	for _, object := range load(t).Objects {
		assert.Contains(t, []string{"ClusterServiceVersion", "CustomResourceDefinition", "ClusterRole", "Service"}, object.GetKind())
		assert.NotContains(t, object.GetName(), "webhook-service", "OLM makes the webhooks' Service")
	}
}

func TestUninstallingDeletesNoWriter(t *testing.T) {
	csv := load(t).CSV
	assert.Equal(t, "true", csv.Annotations["console.openshift.io/disable-operand-delete"])
	assert.False(t, csv.Spec.Cleanup.Enabled)
}

func TestTheUninstallDialogWarnsThatDeletionsWillHang(t *testing.T) {
	assert.Contains(t, load(t).CSV.Annotations["operator.openshift.io/uninstall-message"], "will hang")
}

func TestTheOperatorGetsItsGeneratedRolesAndNoMore(t *testing.T) {
	bundle := load(t)
	strategy := bundle.CSV.Spec.InstallStrategy.StrategySpec
	require.Len(t, strategy.ClusterPermissions, 1)
	require.Len(t, strategy.Permissions, 1)
	assert.Equal(t, readYAML[rbacv1.Role](t, "config/rbac/leader_election_role.yaml").Rules, strategy.Permissions[0].Rules)
	assert.Equal(t, readYAML[rbacv1.Role](t, "config/rbac/role.yaml").Rules, strategy.ClusterPermissions[0].Rules)
	for _, rule := range strategy.ClusterPermissions[0].Rules {
		assert.NotContains(t, rule.Verbs, "*")
		assert.NotContains(t, rule.Resources, "*")
		for _, group := range []string{"*", admissionv1.GroupName, rbacv1.GroupName} {
			assert.NotContains(t, rule.APIGroups, group)
		}
		if slices.Contains(rule.APIGroups, apiextensionsv1.GroupName) {
			assert.Equal(t, []string{"get"}, rule.Verbs)
			assert.Equal(t, []string{writersCRD}, rule.ResourceNames)
		}
	}
	assert.NotContains(t, podOf(t, bundle).Containers[0].Args, "--manage-webhook-certificate", "OLM supplies the certificate")
}

// restricted-v2 asks for what restricted Pod Security does, which is tried on the API server, and assigns these itself.
func TestThePodLeavesItsIdentityToOpenShift(t *testing.T) {
	pod := podOf(t, load(t))
	assert.Nil(t, pod.SecurityContext.RunAsUser)
	assert.Nil(t, pod.SecurityContext.FSGroup)
	assert.Nil(t, pod.SecurityContext.SELinuxOptions)
	for _, container := range pod.Containers {
		assert.Nil(t, container.SecurityContext.RunAsUser)
		assert.Nil(t, container.SecurityContext.SELinuxOptions)
	}
}

func TestEveryWayToInstallNamesOneImage(t *testing.T) {
	bundle := load(t)
	image := podOf(t, bundle).Containers[0].Image
	assert.Equal(t, []operators.RelatedImage{{Name: "manager", Image: image}}, bundle.CSV.Spec.RelatedImages)
	assert.Equal(t, image, bundle.CSV.Annotations["containerImage"])
	plain := readYAML[appsv1.Deployment](t, "config/manager/manager.yaml")
	assert.Equal(t, image, plain.Spec.Template.Spec.Containers[0].Image, "kubectl apply -k would install another version")
}

func TestTheIconIsAnSVG(t *testing.T) {
	icons := load(t).CSV.Spec.Icon
	require.Len(t, icons, 1)
	text, err := base64.StdEncoding.DecodeString(icons[0].Data)
	require.NoError(t, err)
	var root struct{ XMLName xml.Name }
	require.NoError(t, xml.Unmarshal(text, &root))
	assert.Equal(t, "svg", root.XMLName.Local)
	assert.Equal(t, "image/svg+xml", icons[0].MediaType)
}

func TestScorecardRunsTheSixBuiltInTests(t *testing.T) {
	var names []string
	for _, stage := range readYAML[scorecard.Configuration](t, "bundle/tests/scorecard/config.yaml").Stages {
		for _, test := range stage.Tests {
			names = append(names, test.Entrypoint[1])
		}
	}
	assert.ElementsMatch(t, []string{
		"basic-check-spec", "olm-bundle-validation", "olm-crds-have-validation",
		"olm-crds-have-resources", "olm-spec-descriptors", "olm-status-descriptors",
	}, names)
}

// The console makes a quick start's access reviews for the whole cluster, so a project's administrator would fail them.
func TestTheQuickStartIsShownToEveryone(t *testing.T) {
	quickStart := readYAML[struct{ Spec map[string]any }](t, "config/openshift/quickstart.yaml")
	require.Contains(t, quickStart.Spec, "tasks")
	assert.NotContains(t, quickStart.Spec, "accessReviewResources")
}
