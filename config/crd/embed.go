// Package crd gives the command line the generated CRDs, so that it refuses what the API server would.
package crd

import _ "embed"

// Writers is the CRD of PostgresWriter, as YAML.
//
//go:embed bases/db.postgreswriter.io_postgreswriters.yaml
var Writers string

// Connections is the CRD of PostgresConnection, as YAML.
//
//go:embed bases/db.postgreswriter.io_postgresconnections.yaml
var Connections string
