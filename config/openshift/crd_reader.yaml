# The console lays out a resource's details page only for someone who can read its CRD, and no role in a project can
# grant that. The two CRDs hold the schemas that the API server publishes to every user anyway.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: postgres-writer-crd-reader
rules:
- apiGroups: [apiextensions.k8s.io]
  resources: [customresourcedefinitions]
  resourceNames: [postgreswriters.db.postgreswriter.io, postgresconnections.db.postgreswriter.io]
  verbs: [get, watch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: postgres-writer-crd-reader
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: postgres-writer-crd-reader}
subjects:
- {apiGroup: rbac.authorization.k8s.io, kind: Group, name: "system:authenticated"}
