PREFIX ?= $(if $(filter 0,$(shell id -u)),/usr/local,$(HOME)/.local)
EXE := $(shell go env GOEXE)
DESKTOP_TAGS := desktop,production,webkit2_41
STRIP := -s -w
LINT_VERSION := v2.15.0
LINT := build/tools/golangci-lint
NPM_CI := npm ci --ignore-scripts --no-audit --no-fund --loglevel=error
PAGE := frontend/dist/index.html
PAGE_SOURCES := $(shell find frontend/src -type f) frontend/index.html frontend/vite.config.ts build/icons/tokeny.svg

# Wails uses a framework on macOS that it does not name to the linker itself.
ifeq ($(shell uname),Darwin)
export CGO_LDFLAGS := -framework UniformTypeIdentifiers
endif

.PHONY: run cli build bridge test test-tools lint test-go test-window cross types conformance bench package install
.NOTPARALLEL:

run: build
	build/bin/tokeny-desktop

# Google's SDK brings gRPC, whose trace pages use templates, which make the linker keep every method: 10 MB.
cli:
	CGO_ENABLED=0 go build -tags grpcnotrace -ldflags '$(STRIP)' -o build/bin/tokeny$(EXE) ./app/tokeny

build: cli $(PAGE)
	@build/setup.sh build
	CGO_ENABLED=1 go build -tags $(DESKTOP_TAGS) -ldflags '$(STRIP)' -o build/bin/tokeny-desktop$(EXE) ./app

test: test-tools build lint test-go test-window cross

test-tools: build/peers/node_modules/.package-lock.json
	@build/setup.sh test

lint: $(LINT) bridge frontend/node_modules/.package-lock.json
	CGO_ENABLED=0 $(LINT) run ./...
	build/bin/bridge types | diff frontend/src/api/types.ts - || { echo "The types are out of date: run make types"; exit 1; }
	cd frontend && npm run --silent typecheck && npm run --silent lint

test-go:
	CGO_ENABLED=1 go test -race -count 1 -timeout 30m ./...

test-window: bridge $(PAGE)
	cd frontend && npm test --silent

cross: $(PAGE)
	CGO_ENABLED=0 GOOS=windows go build -tags desktop,production ./app/...
	CGO_ENABLED=0 GOOS=darwin go vet ./...

bridge:
	CGO_ENABLED=0 go build -o build/bin/bridge ./build/bridge

types: bridge
	build/bin/bridge types > frontend/src/api/types.ts

conformance:
	build/conformance/run.sh

bench: test-tools build
	@build/setup.sh bench
	build/bench/run.sh $(SECTIONS)

package: build
	@build/setup.sh package
	build/package/package.sh

install: build
	build/package/install.sh '$(DESTDIR)' '$(PREFIX)'

$(PAGE): $(PAGE_SOURCES) frontend/node_modules/.package-lock.json
	cd frontend && npm run --silent build

%/node_modules/.package-lock.json: %/package-lock.json
	@echo "Installing the npm packages of $*"
	cd $* && $(NPM_CI)

$(LINT):
	@echo "Installing golangci-lint $(LINT_VERSION) in build/tools"
	CGO_ENABLED=0 GOBIN='$(CURDIR)/build/tools' go install github.com/golangci/golangci-lint/v2/cmd/golangci-lint@$(LINT_VERSION)
