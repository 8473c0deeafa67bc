##@ Test against the last release

.PHONY: test-upgrade
test-upgrade: bin/sandbox bin/apidiff ## Upgrade from the last release, built from git's history, and fail if anything that it offers is gone.
	bin/sandbox -install
	go test -count=1 -timeout=30m -tags=upgrade $(TESTFLAGS) ./tests/upgrade
