# The input of make bundle.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
- bases/postgres-writer-operator.clusterserviceversion.yaml
- ../base
- blank_forms.yaml
- ../samples
- ../scorecard
patches:
- {path: writer_descriptors.yaml, target: {kind: ClusterServiceVersion}}
- {path: connection_descriptors.yaml, target: {kind: ClusterServiceVersion}}
# OLM makes roles for people itself, and adds them to admin, edit and view.
- target:
    kind: ClusterRole
    name: .*-(editor|viewer)-role
  patch: |-
    $patch: delete
    kind: ClusterRole
    metadata:
      name: each
