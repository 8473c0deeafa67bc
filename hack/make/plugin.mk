SOURCE_URL ?= https://github.com/postgreswriter/postgres-writer-operator
# Where the krew manifest says that the archives are.
DOWNLOAD_URL ?= $(SOURCE_URL)/releases/download/v$(VERSION)
GORELEASER_VERSION := 2.11.2
GORELEASER ?= bin/goreleaser-$(GORELEASER_VERSION)/bin/goreleaser
# For example: --parallelism=1
DIST_FLAGS ?=

##@ The kubectl plugin

.PHONY: plugin
plugin: ## Build bin/kubectl-pgw.
	@hack/with-progress.sh "compiling the plugin" go build -ldflags="-X main.release=v$(VERSION)" -o bin/kubectl-pgw ./cmd/kubectl-pgw

# A snapshot needs no tag, remote or token, and publishes nothing.
.PHONY: dist
dist: $(filter bin/%,$(GORELEASER)) ## Write dist/plugin: archives for Linux, macOS and Windows, and a krew manifest (VERSION).
	VERSION=$(VERSION) SOURCE_URL=$(SOURCE_URL) DOWNLOAD_URL=$(DOWNLOAD_URL) $(GORELEASER) release --snapshot --clean --timeout=2h $(DIST_FLAGS)

# From conda-forge, since it is too large to compile like the tools in hack/tools.
bin/goreleaser-%/bin/goreleaser:
	@installer=$$(command -v micromamba || command -v conda) || \
		{ echo "Install micromamba, or install goreleaser $* and run: make dist GORELEASER=goreleaser" >&2; exit 1; }; \
	"$$installer" create --yes --quiet --prefix "$(CURDIR)/bin/goreleaser-$*" --override-channels --channel conda-forge goreleaser=$*
