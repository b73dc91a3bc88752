# `make` alone lists the targets. docs/testing.md explains them.

SHELL := bash
.SHELLFLAGS := -euo pipefail -c
MAKEFLAGS += --no-print-directory

export TRAINYARD_CACHE ?= $(HOME)/.cache/trainyard
export PATH := $(TRAINYARD_CACHE)/bin:$(TRAINYARD_CACHE)/venv/bin:$(PATH)
export PYTHONPATH := $(CURDIR)/e2e

TOOLS := e2e/tools.sh
PYTHON := $(TRAINYARD_CACHE)/venv/bin/python
TARGET := $(abspath $(or $(CARGO_TARGET_DIR),target))

# Tests and the demo share the debug build with the unit tests, unless TRAINYARD_BINARIES names other binaries.
ifndef TRAINYARD_BINARIES
export TRAINYARD_BINARIES := $(TARGET)/debug
BUILD := build
endif

MARKERS ?= not slow
PYTEST = $(PYTHON) -m pytest -m '$(MARKERS)' --durations=10
# Most API tests wait rather than compute. Each worker has a control plane of its own, and takes whole files.
WORKERS ?= 3
PARALLEL = --numprocesses=$(WORKERS) --dist=loadfile --no-loadscope-reorder
NODE := $(if $(TRAINYARD_OWN_CLUSTER),,node)
CLUSTER_TOOLS := $(NODE) python control-plane helm jobset
export TRAINYARD_CLUSTER

# What only slow tests use. It is installed unless MARKERS leaves them out.
ifeq ($(findstring not slow,$(MARKERS)),)
SLOW_API_TOOLS := krew operator-kwok
SLOW_CLUSTER_TOOLS := mpi-frameworks torchtune gang-crds coscheduling-metrics kai operator-kwok
endif

BENCHMARKS := $(addprefix benchmark-,gateway controller large_job probe jobs_page)

PARSERS ?= $(notdir $(wildcard fuzz/seeds/*))
FUZZ_SECONDS ?= 300
# Our code forbids `unsafe`, so a sanitizer would only cost speed and need a nightly compiler.
FUZZ_BUILD = --sanitizer none --codegen-units 16 --features libfuzzer --target-dir $(TARGET)/fuzz
FUZZ_RUN = -max_total_time=$(FUZZ_SECONDS) -timeout=2 -rss_limit_mb=1024 -print_final_stats=1 -verbosity=0

CONTAINER_TOOL ?= docker
REGISTRY ?= localhost
TAG ?= $(shell sed -n 's/^appVersion: "\?\([^"]*\)"\?/\1/p' charts/trainyard/Chart.yaml)

DIST ?= dist
DIST_TOOLS := python helm jobset-chart
# `make dist` takes the kubectl plugin from ARCHIVES, or from TRAINYARD_BINARIES, or else builds it.
DIST_BUILD := $(if $(ARCHIVES),,$(BUILD))
DIST_BINARIES := $(if $(BUILD),$(TARGET)/release,$(TRAINYARD_BINARIES))
DIST_FLAGS := $(if $(ARCHIVES),--archives '$(ARCHIVES)',--binaries '$(DIST_BINARIES)')
DIST_FLAGS += $(if $(REPOSITORY),--repository '$(REPOSITORY)')

.PHONY: help build lint test-unit test-api test-cluster test test-all demo ui-demo cluster-up cluster-down images push
.PHONY: cargo dist bench $(BENCHMARKS) benchmark-logs bench-recovery chaos fuzz generate

help:
	@sed -n 's/^\([a-z-]*\):.*## \(.*\)/\1|\2/p' Makefile | awk -F'|' '{ printf "make %-14s %s\n", $$1, $$2 }'

cargo:
	@command -v cargo >/dev/null || { echo "cargo is missing: install Rust from https://rustup.rs" >&2; exit 1; }

build: cargo ## Debug builds of the binaries and the unit tests
	cargo build --locked --workspace --all-targets

lint: cargo ## Formatting, linters, licences, and drift of generated files
	$(TOOLS) python linters web-linters helm
	cargo fmt --all --check
	ruff check .
	ruff format --check .
	mypy
	biome ci --error-on-warnings
	tsc
	shellcheck .ci/run $$(git ls-files '*.sh')
	actionlint
	helm lint --strict --quiet charts/trainyard
	$(PYTHON) manifests/generate.py --check
	cargo-deny --locked check bans licenses sources
	cargo clippy --locked --workspace --all-targets --features trainyard-fuzz/targets -- -D warnings

test-unit: cargo ## The Rust tests
	$(TOOLS) linters
	cargo test --locked --workspace

test-api: $(BUILD) ## Tests against a real API server; no root needed
	$(TOOLS) python linters clients jq faketime old-pythons control-plane helm prometheus jobset gang-crds
	$(TOOLS) $(DIST_TOOLS) crane chromium $(SLOW_API_TOOLS)
	$(PYTEST) $(PARALLEL) $(ARGS) e2e/tests --ignore=e2e/tests/cluster

test-cluster: $(BUILD) ## Tests with real pods
	$(TOOLS) $(CLUSTER_TOOLS) jobset-chart jq prometheus chromium kueue frameworks $(SLOW_CLUSTER_TOOLS)
	$(PYTEST) $(ARGS) e2e/tests/cluster

test: lint test-unit test-api test-cluster ## All four of the above

# The inner make inherits TRAINYARD_BINARIES, and so builds nothing.
test-all: $(BUILD) ## The same, with the slow tests
	$(MAKE) test MARKERS=

demo: $(if $(BUILD),cargo) ## Train a two-node PyTorch job in a new cluster; KEEP=1 leaves the cluster up
	$(TOOLS) $(CLUSTER_TOOLS) torch
	$(if $(BUILD),$(MAKE) build)
	$(PYTHON) -m demo $(if $(KEEP),--keep)

ui-demo: $(BUILD) ## The web view, on jobs in every state whose pods are simulated; no root needed
	$(TOOLS) python control-plane jobset
	$(PYTHON) -m ui_demo $(ARGS)

cluster-up: $(if $(BUILD),cargo) ## Start a cluster with Trainyard in it, and leave it up
	$(TOOLS) $(CLUSTER_TOOLS) torch
	$(if $(BUILD),$(MAKE) build)
	$(PYTHON) -m cluster up --install

cluster-down: ## Remove that cluster
	$(PYTHON) -m cluster down

images: ## Build both images as REGISTRY/trainyard-*:TAG, with CONTAINER_TOOL
	for server in controller gateway; do \
	  $(CONTAINER_TOOL) build $(ARGS) --file Dockerfile.$$server --tag $(REGISTRY)/trainyard-$$server:$(TAG) .; \
	done

push: images ## Build and push them
	for server in controller gateway; do $(CONTAINER_TOOL) push $(REGISTRY)/trainyard-$$server:$(TAG); done

dist: $(if $(DIST_BUILD),cargo) ## A release's files, without the images, in dist/
	$(TOOLS) $(DIST_TOOLS)
	$(if $(DIST_BUILD),cargo build --locked --release --package kubectl-trainjob)
	$(if $(filter file,$(origin DIST)),rm -rf dist)
	$(PYTHON) -m release.dist --destination '$(DIST)' --registry '$(REGISTRY)' $(DIST_FLAGS)

bench: export TRAINYARD_BINARIES := $(TARGET)/release
bench: cargo ## The benchmarks of docs/performance.md, on release builds
	$(TOOLS) python control-plane jobset operator-kwok torch chromium
	cargo build --locked --release --workspace
	@$(MAKE) --keep-going --jobs=1 $(BENCHMARKS) benchmark-logs

# Each is a target, so that one that fails or misses a figure fails `make bench` after the others have run.
$(BENCHMARKS): benchmark-%:
	$(PYTHON) -m benchmarks.$*

benchmark-logs:
	cargo run --locked --release --package trainyard-bench --example log_growth

bench-recovery: export TRAINYARD_BINARIES := $(TARGET)/release
bench-recovery: cargo ## What faults cost a job, with and without our recovery; needs root
	$(TOOLS) $(CLUSTER_TOOLS) torch
	cargo build --locked --release --workspace
	$(PYTHON) -m benchmarks.recovery $(ARGS)

chaos: $(BUILD) ## The seeded fault run
	$(TOOLS) python control-plane jobset
	$(PYTHON) -m chaos $(ARGS)

fuzz: cargo ## Fuzz each of PARSERS for FUZZ_SECONDS
	$(TOOLS) cargo-fuzz
	for parser in $(PARSERS); do \
	  mkdir -p $(TARGET)/fuzz/corpus/$$parser; \
	  cargo fuzz run $(FUZZ_BUILD) $$parser $(TARGET)/fuzz/corpus/$$parser fuzz/seeds/$$parser -- $(FUZZ_RUN); \
	done

generate: cargo ## Rewrite the CRDs, the kustomize install and the reference tables
	$(TOOLS) python linters helm
	UPDATE_GENERATED=1 cargo test --locked --workspace
	$(PYTHON) manifests/generate.py
