CONTAINER_TOOL ?= docker
PLATFORMS ?= linux/amd64,linux/arm64,linux/ppc64le,linux/s390x
KUBECTL ?= kubectl
# Major version of the sandbox's PostgreSQL, 13 to 18. Empty: any that is present.
POSTGRES_VERSION ?=
PACKAGES ?= ./...
TESTFLAGS ?=
# Packages that make test runs at once. Some start several clusters, so on two cores more of them make requests time out.
TEST_JOBS ?= 2
FUZZTIME ?= 1m

export POSTGRES_VERSION

SHELL := bash
.SHELLFLAGS := -euo pipefail -c
.DEFAULT_GOAL := help
.DELETE_ON_ERROR:

MARKED := paths=./api/... paths=./controllers/... paths=./cmd/... paths=./internal/webhook/...
# Tools run on this machine, whatever the target. Those built with the same settings share what they compile.
TOOL_ENV := CGO_ENABLED=0 GOOS= GOARCH=
SDK_TAG := containers_image_openpgp

##@ Try it

.PHONY: help
help: ## List the targets.
	@awk -F ':.*## ' '/^##@/ {printf "\n%s\n", substr($$0, 5)} /^[a-z-]+:.*## / {printf "  %-16s %s\n", $$1, $$2}' $(MAKEFILE_LIST)

.PHONY: demo
demo: ## Show a PostgresWriter's life and the kubectl plugin, on a local cluster and PostgreSQL.
	@hack/with-progress.sh "compiling the demo" go build -o bin/demo ./tests/demo
	@bin/demo

.PHONY: sandbox
sandbox: bin/sandbox ## Keep a local cluster, PostgreSQL and the operator running until Ctrl-C.
	@bin/sandbox

# Go knows best whether it is stale.
.PHONY: bin/sandbox
bin/sandbox:
	@hack/with-progress.sh "compiling the sandbox" go build -o $@ ./tests/sandbox/cmd

##@ Develop

.PHONY: manifests
manifests: bin/controller-gen ## Generate the CRDs, the manager's role and the webhook configuration.
	bin/controller-gen crd rbac:roleName=manager-role webhook $(MARKED) output:crd:artifacts:config=config/crd/bases

.PHONY: generate
generate: bin/controller-gen ## Generate the deep-copy methods.
	bin/controller-gen object $(MARKED)

.PHONY: api-docs
api-docs: bin/crd-ref-docs ## Generate docs/api.md.
	bin/crd-ref-docs --log-level=WARN --renderer=markdown --source-path=api --config=hack/api-docs/config.yaml \
		--templates-dir=hack/api-docs --output-path=docs/api.md

.PHONY: fmt
fmt: bin/golangci-lint ## Format the code.
	bin/golangci-lint fmt

.PHONY: vet
vet: ## Run go vet.
	go vet -tags=cluster,django,pgbouncer,planted,postgres18,upgrade $(PACKAGES)

.PHONY: lint
lint: bin/golangci-lint ## Run golangci-lint.
	bin/golangci-lint run $(PACKAGES)

.PHONY: verify
verify: bin/kustomize ## Fail if generated files or go.mod are stale, or config/ does not build.
	hack/check-fresh.sh $(MAKE) manifests generate api-docs chart
	go mod tidy -diff
	bin/kustomize build config/samples >/dev/null
	bin/kustomize build config/openshift >/dev/null

# A package needs no server if neither it nor its tests import the sandbox, or tests/clitest, which starts PostgreSQL.
# tests/canary imports the sandbox only for a type.
LIST_UNIT = go list -f '{{if or .TestGoFiles .XTestGoFiles}}{{.ImportPath}} {{.Imports}} {{.TestImports}} {{.XTestImports}}{{end}}' \
	./... | awk '!/\/tests\/(sandbox|clitest)/ {print $$1}'

.PHONY: test-unit
test-unit: ## Run the tests that need no server, in seconds (TESTFLAGS).
	@packages=$$($(LIST_UNIT)) && go test $(TESTFLAGS) $$packages ./tests/canary

.PHONY: test-engine
test-engine: bin/sandbox ## Run the tests of internal/postgres, on PostgreSQL alone (TESTFLAGS, POSTGRES_VERSION).
	bin/sandbox -install-postgres
	go test -count=1 -timeout=20m $(TESTFLAGS) ./internal/postgres/...

# go test starts packages in the order given, so those that take longest come first.
LONGEST := ./tests/faults ./tests/e2e ./tests/cli ./scorecard/checks ./tests/monitoring ./tests/faults/model ./internal/postgres ./tests/install

# The programs are installed first because go test would hide the progress.
.PHONY: test
test: bin/sandbox manifests generate ## Run all tests, on real servers (PACKAGES, TESTFLAGS, POSTGRES_VERSION, TEST_JOBS).
	bin/sandbox -install
	go test -count=1 -timeout=45m -p=$(TEST_JOBS) $(TESTFLAGS) $(if $(filter ./...,$(PACKAGES)),$(LONGEST)) $(PACKAGES)

.PHONY: fuzz
fuzz: ## Fuzz the row parser for FUZZTIME.
	go test ./internal/rows -run='^$$' -fuzz='^FuzzParse$$' -fuzztime=$(FUZZTIME)

##@ Build

.PHONY: build
build: manifests generate ## Build bin/manager.
	go build -ldflags="-X main.release=v$(VERSION)" -o bin/manager ./cmd/manager

.PHONY: run
run: build ## Run the manager against the current kubeconfig, with the flags in ARGS.
	bin/manager $(ARGS)

.PHONY: docker-build
docker-build: ## Build the image IMG.
	$(CONTAINER_TOOL) build --build-arg RELEASE=v$(VERSION) $(IMAGE_FLAGS) --tag $(IMG) .

.PHONY: docker-push
docker-push: ## Push the image IMG.
	$(CONTAINER_TOOL) push $(IMG)

.PHONY: docker-buildx
docker-buildx: ## Build and push the image IMG for all PLATFORMS.
	$(CONTAINER_TOOL) buildx build --build-arg RELEASE=v$(VERSION) $(IMAGE_FLAGS) --push --platform $(PLATFORMS) --tag $(IMG) .

##@ Deploy to the current kubeconfig

.PHONY: install
install: manifests bin/kustomize ## Install the CRDs.
	bin/kustomize build config/crd | $(KUBECTL) apply --server-side -f -

.PHONY: uninstall
uninstall: ## Remove the CRDs and their resources. Rows stay.
	$(KUBECTL) delete --ignore-not-found crd postgreswriters.db.postgreswriter.io
	$(KUBECTL) delete --ignore-not-found crd postgresconnections.db.postgreswriter.io

.PHONY: deploy
deploy: manifests bin/kustomize ## Deploy the operator from the image IMG.
	hack/kustomize-image.sh config/default $(IMG) | $(KUBECTL) apply --server-side -f -

# The CRDs go first, while the operator is there to release its finalizers.
.PHONY: undeploy
undeploy: uninstall bin/kustomize ## Remove the CRDs, then the operator. Rows stay.
	bin/kustomize build config/default | $(KUBECTL) delete --ignore-not-found -f -

include hack/make/*.mk

##@ Tools, pinned in hack/tools

TOOLS := apidiff controller-gen crd-ref-docs golangci-lint kustomize operator-sdk

.PHONY: tools $(TOOLS)
tools: $(TOOLS) ## Build every tool into bin/. Other targets build those that they need.
$(TOOLS): %: bin/%

OPERATOR_SDK := github.com/operator-framework/operator-sdk
bin/operator-sdk: TOOL_FLAGS = -tags=$(SDK_TAG) \
	-ldflags="-X $(OPERATOR_SDK)/internal/version.Version=$$(go list -C $(<D) -m -f '{{.Version}}' $(OPERATOR_SDK))"

$(addprefix bin/,$(TOOLS)): bin/%: hack/tools/%/go.mod hack/tools/%/go.sum
	@echo "Building $*, once for each pinned version; this can take minutes."
	@$(TOOL_ENV) go build -C $(<D) $(TOOL_FLAGS) -o "$(CURDIR)/$@" tool
	@touch $@
