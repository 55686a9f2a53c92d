GO ?= go
VERSION ?= $(shell git describe --tags --always --dirty 2>/dev/null)
BINDIR ?= $(or $(shell $(GO) env GOBIN),$(shell $(GO) env GOPATH)/bin)
PACKAGES ?= ./...
LINT_VERSION := 2.12.2
GOLANGCI_LINT ?= $(CURDIR)/.cache/golangci-lint-$(LINT_VERSION)/bin/golangci-lint

export CGO_ENABLED := 0
export GOFLAGS := $(shell $(GO) env GOFLAGS) -trimpath
# No -s or -w: Delve needs the scheduler's symbols.
LDFLAGS := -X github.com/vcdebug/vcdebug/internal/version.release=$(VERSION)

.PHONY: build plugin test race lint demo install dist bench clean

build:
	$(GO) build -ldflags '$(LDFLAGS)' -o bin/ ./cmd/...

plugin:
	$(GO) build -ldflags '$(LDFLAGS)' -o bin/ ./cmd/kubectl-vcdebug

test:
	$(GO) test -timeout 30m $(TESTFLAGS) $(PACKAGES)

# The packages that share memory between goroutines. The detector needs a C compiler.
# The tests that damage every byte of a trace use one goroutine, and would take minutes.
race:
	CGO_ENABLED=1 $(GO) test -race -timeout 30m -skip AnyByte $(TESTFLAGS) ./cmd/vcdebug-scheduler ./scheduler/daemon/... ./cluster/live \
		./trace ./trace/remote ./tui ./tui/record
	CGO_ENABLED=1 $(GO) test -race -timeout 30m -run 'Baseline|LongLineIsAllowed|StoppedMidway|OfOperatorsWorkloads|PassesAdmission' $(TESTFLAGS) \
		./scheduler/simulation ./inspect/fix

lint: $(GOLANGCI_LINT)
	$(GO) vet ./...
	$(GOLANGCI_LINT) run ./...

# conda-forge has the linter ready built; compiling it takes minutes.
$(CURDIR)/.cache/golangci-lint-%/bin/golangci-lint:
	{ command -v micromamba >/dev/null && micromamba create --yes --quiet --prefix '$(dir $(@D))' --channel conda-forge golangci-lint=$*; } || \
		GOBIN='$(@D)' $(GO) install github.com/golangci/golangci-lint/v2/cmd/golangci-lint@v$*

demo: plugin
	bin/kubectl-vcdebug demo

# Called by the second name, the plugin answers kubectl's requests for completions.
install: plugin
	mkdir -p '$(DESTDIR)$(BINDIR)'
	install -m 755 bin/kubectl-vcdebug '$(DESTDIR)$(BINDIR)/'
	ln -sf kubectl-vcdebug '$(DESTDIR)$(BINDIR)/kubectl_complete-vcdebug'

dist:
	$(GO) run ./deploy/dist -version '$(VERSION)' $(DISTFLAGS)

bench: build
	$(GO) run -ldflags '$(LDFLAGS)' ./fixtures/bench $(BENCHFLAGS)

clean:
	rm -rf bin dist .cache
