SOAK_STEPS ?= 10000
SOAK_KILLS ?= 200
SOAK_RESTARTS ?= 40
# A new one for each run, which prints it.
SOAK_SEED ?= $(shell date +%s)

##@ Test at length

.PHONY: soak
soak: ## Run the model-based test at length, with the race detector (SOAK_STEPS, SOAK_KILLS, SOAK_RESTARTS, SOAK_SEED).
	SANDBOX_RACE=1 go test -count=1 -timeout=0 -v ./tests/faults/model $(TESTFLAGS) \
		-model.seed=$(SOAK_SEED) -model.steps=$(SOAK_STEPS) -model.kills=$(SOAK_KILLS) -model.restarts=$(SOAK_RESTARTS)

.PHONY: test-planted
test-planted: ## Show that the model-based test catches bugs planted in the manager.
	go test -count=1 -timeout=90m -v -tags=planted -run=PlantedBugs ./tests/faults/model
