// Package sandbox runs the real servers that the tests and the demo need, as plain processes on loopback.
//
// Each part can be used alone: [StartPostgres] gives a PostgreSQL server, [StartCluster] a Kubernetes control plane
// with this project's CRDs and webhooks, and [Cluster.StartOperator] the manager. [Start] gives all three.
// Package sandboxtest starts them for the length of a test.
//
// The context given to a start function bounds the start only: a server runs until it is closed or this process ends.
// However this process ends, its servers are stopped and their folders removed.
//
// These environment variables are read:
//
//	POSTGRES_VERSION    major version of PostgreSQL, 13 to 18; default: any that is present
//	KUBEBUILDER_ASSETS  first folder searched for etcd and Kubernetes' programs
//	SANDBOX_CACHE       folder for the programs that the sandbox installs or builds
//	SANDBOX_RACE        if 1, the operator is built with the race detector
package sandbox
