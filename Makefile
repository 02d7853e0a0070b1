VERSION ?= 0.3.0
BINDIR ?= $(or $(shell go env GOBIN),$(firstword $(subst :, ,$(shell go env GOPATH)))/bin)
# A release's image and chart go under REGISTRY, such as registry.example.com/team. Its archives are served from DIST_URL.
published_image := $(if $(REGISTRY),$(REGISTRY)/nodeinfo-controller)
PLUGIN := bin/kubectl-nodeinfo
# Runs a command that prints the events of "go test -json", and ends with the messages of what failed.
test_report := go run ./internal/testreport

.PHONY: help build demo test race lint install schemas bench fuzz dist publish

help: ## List the targets
	@awk -F ':.*## ' '/^[a-z0-9-]+:.*## / {printf "  make %-18s %s\n", $$1, $$2}' $(MAKEFILE_LIST)

build: ## Build the plugin into bin/
	CGO_ENABLED=0 go build -ldflags '-X main.version=$(VERSION)' -o $(PLUGIN) ./kubectl-nodeinfo

demo: build ## Preview examples/quickstart, with no cluster
	$(PLUGIN) preview --local -f examples/quickstart

test: ## Run the tests that need only Go
	$(test_report) go test -json ./...

race: ## Run all but the slowest of them under the race detector
	$(test_report) env CGO_ENABLED=1 go test -json -race ./...

# golangci-lint caches findings by a package's content, but records absolute paths. With a cache that checkouts share,
# it reports on another checkout's files, and fails once that one is gone.
lint: ## Run go vet, golangci-lint and actionlint
	go vet -tags e2e ./...
	GOLANGCI_LINT_CACHE='$(CURDIR)/bin/lint-cache' golangci-lint run
	actionlint .github/workflows/*.yaml examples/github-actions/.github/workflows/*.yaml

install: build ## Install the plugin into BINDIR, for kubectl to find
	mkdir -p '$(BINDIR)'
	install $(PLUGIN) kubectl-nodeinfo/kubectl_complete-nodeinfo '$(BINDIR)'
	@case ":$$PATH:" in *':$(BINDIR):'*) ;; *) echo 'Add $(BINDIR) to your PATH, so that kubectl finds the plugin.' ;; esac

schemas: ## Regenerate the JSON Schemas in docs/schemas
	go test ./kubectl-nodeinfo/internal/command -run TestSchemas -update

bench: build ## Measure the plugin (Linux)
	go test ./kubectl-nodeinfo -run '^$$' -bench . -benchtime 3x -timeout 0

fuzz: ## Fuzz the manifest reader and the annotation parser, a minute each
	go test ./kubectl-nodeinfo/internal/manifest -run '^$$' -fuzz FuzzRead -fuzztime 1m
	go test ./engine -run '^$$' -fuzz FuzzWire -fuzztime 1m

dist: ## Write archives of the plugin and the image, checksums, a krew manifest and the chart to dist/ (needs helm)
	tools/dist $(VERSION) '$(DIST_URL)' '$(published_image)'

publish: ## Make dist for DIST_URL, and push the image and the chart to REGISTRY
	@test -n '$(REGISTRY)' -a -n '$(DIST_URL)' || { echo 'Set both REGISTRY and DIST_URL.' >&2; exit 2; }
	$(MAKE) dist
	$(MAKE) image PUSH='$(published_image)'
	helm push dist/nodeinfo-$(VERSION).tgz 'oci://$(REGISTRY)/charts' $(HELM_PUSH_FLAGS)

include controller/controller.mk
