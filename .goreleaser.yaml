# make dist runs this. It only builds: docs/releasing.md says how to publish.
version: 2
project_name: kubectl-pgw
dist: dist/plugin

snapshot:
  version_template: "{{ .Env.VERSION }}"

builds:
- main: ./cmd/kubectl-pgw
  env: [CGO_ENABLED=0]
  targets: [linux_amd64, linux_arm64, darwin_amd64, darwin_arm64, windows_amd64]
  flags: [-trimpath]
  ldflags: ["-s -w -X main.release=v{{ .Version }}"]
  mod_timestamp: "{{ .CommitTimestamp }}"

archives:
- formats: [tar.gz]
  format_overrides:
  - {goos: windows, formats: [zip]}
  files:
  - src: README.md
    info: {mtime: "{{ .CommitDate }}", owner: root, group: root}
  - src: LICENSE*
    info: {mtime: "{{ .CommitDate }}", owner: root, group: root}
  builds_info: {owner: root, group: root}

checksum:
  name_template: checksums.txt

krews:
- name: pgw
  homepage: "{{ .Env.SOURCE_URL }}"
  url_template: "{{ .Env.DOWNLOAD_URL }}/{{ .ArtifactName }}"
  short_description: Import and preview rows declared for PostgreSQL
  description: |
    Works with the PostgresWriter operator, which keeps declared rows in PostgreSQL.
    It imports existing rows as manifests, checks manifests, shows what they would
    change in a database, and applies them to a local one.
  skip_upload: true
