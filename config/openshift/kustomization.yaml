# Extras for the OpenShift console. They are apart from the bundle because a kind that the cluster does not serve fails
# an install, and because a grant to every user is the administrator's to make.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
labels:
- pairs:
    app.kubernetes.io/name: postgres-writer-operator
resources:
- crd_reader.yaml
- samples.yaml
- quickstart.yaml
