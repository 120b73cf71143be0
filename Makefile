VERSION ?= $(shell git describe --tags --always --dirty 2>/dev/null || echo dev)
IMAGE ?= graft:$(VERSION)
CONTAINER_TOOL ?= docker
FUZZTIME ?= 30s
# Control planes at a time. The tests mostly wait, so this can exceed the cores.
PARALLEL ?= 4
# The race detector needs a C compiler.
RACE ?= $(if $(filter 1,$(shell go env CGO_ENABLED)),-race)

LINT_VERSION := 2.12.2
LINT_HOME := $(or $(XDG_CACHE_HOME),$(HOME)/.cache)/graft/golangci-lint-$(LINT_VERSION)
LINT := $(LINT_HOME)/bin/golangci-lint
ACTIONLINT := github.com/rhysd/actionlint/cmd/actionlint@v1.7.7

.PHONY: help build install chart demo test test-unit test-e2e test-current test-monitoring test-node lint fuzz bench dist
.NOTPARALLEL:

help: ## List the targets.
	@awk -F ':.*## ' '/^[a-z0-9-]+:.*## / {printf "  make %-16s %s\n", $$1, $$2}' Makefile

build: ## Build bin/graft.
	CGO_ENABLED=0 go build -trimpath -ldflags '-s -w -X main.version=$(VERSION)' -o bin/graft .

install: ## Build the image, push it as IMAGE=REGISTRY/graft:TAG, and install Graft from there.
	$(if $(findstring /,$(IMAGE)),,$(error name an image in your registry, as in: make install IMAGE=registry.example/graft:v1))
	go run ./internal/release -version '$(VERSION)' -image '$(IMAGE)' -platforms '' -out bin/install
	$(CONTAINER_TOOL) build $(if $(IMAGE_PLATFORM),--platform '$(IMAGE_PLATFORM)') --build-arg 'VERSION=$(VERSION)' -t '$(IMAGE)' .
	$(CONTAINER_TOOL) push '$(IMAGE)'
	kubectl apply -f bin/install/install.yaml
	kubectl -n graft-system rollout status deployment/graft

chart: ## Copy the manifests of deploy/ into the Helm chart.
	rm -f deploy/chart/files/*
	cp deploy/*.yaml deploy/cert-manager/* deploy/monitoring/*.yaml deploy/monitoring/grafana/* deploy/chart/files/

demo: ## Play a canary release on a throwaway cluster. KEEP=1 leaves it running.
	@go build -o bin/demo ./e2e/demo
	@exec bin/demo $(if $(KEEP),-keep)

test: test-unit test-e2e ## Run the unit, property and end-to-end tests.

test-unit: ## Run the tests that need no cluster.
	$(if $(RACE),CGO_ENABLED=1) go test $(RACE) -timeout 30m $$(go list ./... | grep -v /e2e)
	@# Under the race detector the rollout simulation plays only a tenth of its histories.
	go test -run '^TestRolloutsKeepTheirBudgetsAndFinish$$' ./internal/sidecar/rollout

test-e2e: ## Run the tests on real control planes.
	go test -count 1 -p 1 -parallel $(PARALLEL) -timeout 60m ./e2e/...

test-current: ## Run the cases on a current Kubernetes, which is built from source once.
	GRAFT_E2E_KUBERNETES=source go test -count 1 -parallel $(PARALLEL) -timeout 60m -run '^TestCases$$' ./e2e

test-monitoring: ## Test the alerts and the dashboard. Needs promtool.
	go test -count 1 -tags monitoring -run Monitoring ./e2e

test-node: ## Run the image on a real kubelet and containerd. Needs Linux and root.
	go test -count 1 -v -tags node -timeout 30m ./e2e/node

lint: $(LINT) ## Run go vet, golangci-lint and actionlint.
	go vet -tags monitoring,node ./...
	@# A cache shared with another checkout would report that one's paths, and miss its nolint comments.
	GOLANGCI_LINT_CACHE='$(CURDIR)/bin/lint-cache' $(LINT) run ./...
	go run $(ACTIONLINT)

$(LINT):
	if command -v micromamba >/dev/null; \
	then micromamba create -y -q -p $(LINT_HOME) -c conda-forge golangci-lint=$(LINT_VERSION); \
	else GOBIN=$(LINT_HOME)/bin go install github.com/golangci/golangci-lint/v2/cmd/golangci-lint@v$(LINT_VERSION); fi

fuzz: ## Run each fuzz target for FUZZTIME.
	@set -e; for package in $$(go list ./... | grep -v /e2e); do \
		targets=$$(go test -list '^Fuzz' $$package); \
		for target in $$(echo "$$targets" | grep '^Fuzz'); do \
			echo "$$package $$target"; \
			go test -run '^$$' -fuzz "^$$target$$" -fuzztime $(FUZZTIME) $$package; \
		done; \
	done

bench: ## Measure Graft beside the floor of net/http.
	go run ./e2e/bench

dist: ## Build archives, images, the chart, install.yaml and checksums for IMAGE in dist/.
	rm -rf dist
	go run ./internal/release -version '$(VERSION)' -image '$(IMAGE)' $(if $(PLATFORMS),-platforms '$(PLATFORMS)')
