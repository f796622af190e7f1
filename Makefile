SHELL := bash
.DEFAULT_GOAL := build

# scripts/setup.sh puts Go into .tools/go when the machine's own is missing or too old.
export PATH := $(CURDIR)/.tools/go/bin:$(PATH):/usr/local/go/bin:/usr/sbin:/sbin

# The property tests draw the same inputs on every run. RAPID_SEED=0 draws new ones.
export RAPID_SEED ?= 1

PREFIX ?= $(if $(filter 0,$(shell id -u)),/usr/local,$(HOME)/.local)

# The Terraform provider is a module of its own, which ./... does not reach.
PROVIDER := cmd/terraform-provider-reeve

.PHONY: build demo test lint e2e e2e-os bench mutations generate install dist clean help

build: ## Build bin/reeve
	@scripts/setup.sh
	go build -ldflags "$$(scripts/stamp.sh ldflags)" -o bin/reeve ./cmd/reeve

demo: ## Install what is missing, build, and run a simulated fleet
	@scripts/setup.sh run
	@$(MAKE) --no-print-directory build
	bin/reeve demo

test: ## Install what is missing, and run the tests against real PostgreSQL
	@scripts/setup.sh run test
	go test -race ./...
	go -C $(PROVIDER) test -race ./...

lint: ## Check formatting, static analysis and the import rules
	@scripts/setup.sh
	@scripts/lint-tool.sh
	.tools/golangci-lint run ./...
	cd $(PROVIDER) && $(CURDIR)/.tools/golangci-lint run ./...

e2e: build ## Test the built binary, with virtual machines, several nodes and OpenTofu
	@scripts/setup.sh run test e2e
	scripts/vm-assets.sh
	scripts/opentofu.sh
	@# The virtual machines take longest, so they start first.
	go test -tags e2e -count=1 -p 2 -timeout 30m ./e2e/vm ./e2e/...

e2e-os: build ## Build a Debian 12 cloud image, install it on virtual machines and log in; needs root
	@scripts/setup.sh run e2e e2e-os
	scripts/os-image.sh
	go test -tags e2e,e2eos -count=1 -parallel 1 -timeout 60m -v -run '^TestDebian' ./e2e/vm

bench: build ## Measure the built binary against its baselines; ARGS are passed on
	@scripts/setup.sh run bench
	go run -tags bench ./e2e/bench $(ARGS)

mutations: ## Break rules on purpose, and report which the simulations catch; ARGS are passed on
	@scripts/setup.sh run test
	go run ./e2e/mutations $(ARGS)

generate: ## Rewrite the files that are generated from the code
	@scripts/setup.sh
	go generate ./...
	go -C $(PROVIDER) generate ./...

install: ## Build the binary, with its agents, into PREFIX/bin (/usr/local for root, else ~/.local)
	@scripts/setup.sh
	scripts/install.sh "$(DESTDIR)$(PREFIX)/bin"

dist: ## Build static archives, Debian packages and the Terraform provider into dist/; ARCHES narrows "amd64 arm64"
	@scripts/setup.sh
	scripts/dist.sh $(ARCHES)

clean: ## Remove what was built
	rm -rf bin dist

help: ## List the targets
	@sed -n 's/^\([a-z0-9-]*\):.*## /\1|/p' Makefile | while IFS='|' read -r name text; do printf '%-9s %s\n' "$$name" "$$text"; done
