apiVersion: v1
kind: ServiceAccount
metadata: {name: package-server, namespace: olm}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {name: package-server}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: cluster-admin}
subjects: [{kind: ServiceAccount, name: package-server, namespace: olm}]
---
apiVersion: v1
kind: Pod
metadata: {name: package-server, namespace: olm, labels: {app: package-server}}
spec:
  serviceAccountName: package-server
  containers:
  - name: package-server
    image: localhost/package-server:sandbox
    args: [--global-namespace=olm, --secure-port=5443, --cert-dir=/certificate]
    volumeMounts: [{name: certificate, mountPath: /certificate}]
  volumes: [{name: certificate, emptyDir: {}}]
---
apiVersion: v1
kind: Service
metadata: {name: package-server, namespace: olm}
spec: {selector: {app: package-server}, ports: [{port: 5443}]}
---
apiVersion: apiregistration.k8s.io/v1
kind: APIService
metadata: {name: v1.packages.operators.coreos.com}
spec:
  group: packages.operators.coreos.com
  version: v1
  groupPriorityMinimum: 2000
  versionPriority: 15
  service: {name: package-server, namespace: olm, port: 5443}
  insecureSkipTLSVerify: true # It makes its own certificate.
