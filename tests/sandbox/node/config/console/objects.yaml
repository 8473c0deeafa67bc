# The catalog page waits for these two.
apiVersion: config.openshift.io/v1
kind: Infrastructure
metadata: {name: cluster}
---
apiVersion: config.openshift.io/v1
kind: Authentication
metadata: {name: cluster}
---
# An installation of OLM lets whoever can view a namespace see its operators.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: view-operators
  labels: {rbac.authorization.k8s.io/aggregate-to-view: "true"}
rules:
- {apiGroups: [operators.coreos.com, packages.operators.coreos.com], resources: ["*"], verbs: [get, list, watch]}
---
# OpenShift lets every user read what extends the console.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: view-console-extensions}
rules:
- {apiGroups: [console.openshift.io], resources: ["*"], verbs: [get, list, watch]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {name: view-console-extensions}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: view-console-extensions}
subjects: [{apiGroup: rbac.authorization.k8s.io, kind: Group, name: "system:authenticated"}]
