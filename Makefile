# Every target but deploy and smoke stays on this machine.
.PHONY: run quick test race check check-suites check-meanwhile lint build dist synth deploy rehearse invoke smoke bench faults simulate fuzz

CONTEXT ?=
# Tests, tools and releases are all compiled one way, so that each package is compiled once.
export CGO_ENABLED = 0
export GOFLAGS := $(shell go env GOFLAGS) -trimpath
export CDK_DISABLE_CLI_TELEMETRY = true
export JSII_SILENCE_WARNING_END_OF_LIFE_NODE_VERSION = 20

# Dummy keys, so that nothing local can use the caller's AWS account.
OFFLINE = env -u AWS_PROFILE -u AWS_SESSION_TOKEN AWS_ACCESS_KEY_ID=test AWS_SECRET_ACCESS_KEY=test AWS_EC2_METADATA_DISABLED=true
# The functions that run on this machine.
NATIVE = architecture=$(if $(filter arm64,$(shell go env GOARCH)),arm64,x86_64)
GOLANGCI_LINT ?= go run github.com/golangci/golangci-lint/v2/cmd/golangci-lint@v2.15.0
VERSION = $(shell git describe --tags --always 2>/dev/null || echo devel)

bin/hop: FORCE
	@go build -o $@ ./cmd/hop

# Builds and starts hop serve. ADDR and DATA choose where.
run: bin/hop
	@exec bin/hop serve $(if $(ADDR),--addr '$(ADDR)') $(if $(DATA),--data '$(DATA)')

# The unit and acceptance tests, on SQLite. They need only Go, so the suites that need more are switched off.
SHORT_TESTS = $(OFFLINE) env -u CI -u HOP_CHROMIUM -u HOP_MOTO_URL -u HOP_CORPORA -u HOP_LIBREOFFICE -u HOP_ZBARIMG \
	go test -short -vet=off
# The acceptance tests take longest, so they start first.
QUICK_PACKAGES = ./internal/e2e/acceptance $(shell go list ./internal/... | grep -Ev '/e2e/(acceptance|bench|faults|generated|production|simulation|smoke)')
quick:
	@$(SHORT_TESTS) -p 4 $(QUICK_PACKAGES)

# The packages whose tests run goroutines against each other, under the race detector, which needs a C compiler.
# The acceptance tests and the dashboard's cover the caches, the shortener and the forms.
CONCURRENT_PACKAGES = $(addprefix ./internal/,account/ratelimit analytics/aggregate analytics/click analytics/webhook app/... base/busy \
	e2e/acceptance link/shortcode store/sqlite testkit/storetest web/dashboard)
# These send one request after another, by the thousand, which takes the detector minutes.
SEQUENTIAL_TESTS = AgainstEveryCaller
race:
	CGO_ENABLED=1 $(SHORT_TESTS) -race -timeout 15m -skip '$(SEQUENTIAL_TESTS)' $(CONCURRENT_PACKAGES)

# The tests that need only Go and Node. Those that need more run too if check has set their variables.
# Packages take turns, because several start servers whose timeouts assume a machine that is not starved.
test:
	@go build ./...
	$(OFFLINE) env -u HOP_URL -u HOP_KEY go test -p 1 -vet=off -timeout 18m ./...

# What CI runs. HOP_PYTHON is a Python with moto and cfn-lint; HOP_CHROMIUM is the browser; HOP_SERVER_TOOLS has caddy and promtool.
check: export HOP_PYTHON ?= python3
check: export HOP_CHROMIUM ?= $(shell command -v chromium chromium-browser google-chrome | head -n 1)
check: export HOP_LIBREOFFICE ?= $(shell command -v soffice)
check: export HOP_ZBARIMG ?= $(shell command -v zbarimg)
check: node_modules
	@test -n "$$HOP_CHROMIUM" || { echo "make check needs Chromium: install it, or set HOP_CHROMIUM" >&2; exit 1; }
	go build ./...
	$(MAKE) -j 2 check-suites check-meanwhile
	$(MAKE) race
	@# The real cdk command, which also fails on any finding of cdk-nag. Its look-up of the account is sent nowhere.
	$(OFFLINE) AWS_ENDPOINT_URL=http://127.0.0.1:1 AWS_MAX_ATTEMPTS=1 npx cdk synth --quiet --no-notices --no-version-reporting --no-lookups -c $(NATIVE)

check-suites:
	scripts/with-moto $(MAKE) test

# The suites often wait for a server or the browser. Work that has no timeouts uses the cores that they leave idle.
check-meanwhile:
	nice -n 19 $(MAKE) lint
	@# This only compiles for make race: true stands in for running each test binary.
	CGO_ENABLED=1 nice -n 19 go test -vet=off -race -exec true $(CONCURRENT_PACKAGES) >/dev/null

lint:
	go build ./...
	go vet ./...
	$(GOLANGCI_LINT) run ./...

build: bin/hop
	@go run ./infra/cmd/build

# An archive of hop for GOOS and GOARCH, by default this machine's.
dist:
	@rm -rf dist/hop && mkdir -p dist/hop
	go build -ldflags='-s -w' -o dist/hop/ ./cmd/hop
	@cp -R README.md CHANGELOG.md LICENSE docs deploy dist/hop/
	tar -C dist/hop -czf dist/hop-$(VERSION)-$$(go env GOOS)-$$(go env GOARCH).tar.gz .

synth:
	@rm -rf cdk.out
	$(OFFLINE) go run ./infra $(CONTEXT)

deploy: node_modules
	npx cdk deploy --all $(addprefix -c ,$(CONTEXT))

rehearse:
	@$(MAKE) -s synth CONTEXT="$(CONTEXT) $(NATIVE)"
	@go build -o bin/rehearse ./infra/cmd/rehearse
	@exec $(OFFLINE) bin/rehearse $(if $(ADDR),-addr '$(ADDR)')

# make invoke FUNCTION=redirect EVENT=events/redirect.json [STACK=Hop]
invoke:
	@$(MAKE) -s synth CONTEXT="$(CONTEXT) $(NATIVE)"
	@go run ./infra/cmd/invoke -function '$(FUNCTION)' -event '$(EVENT)' -stack '$(STACK)'

smoke:
	go test -count=1 -v ./internal/e2e/smoke

# BENCH is a pattern that picks benchmarks by name.
bench:
	$(OFFLINE) go test -run '^$$' -bench '$(or $(BENCH),.)' -benchtime 1x -timeout 60m ./internal/e2e/bench

# The long form of the fault tests, whose short form is part of test.
faults:
	$(OFFLINE) HOP_LONG=1 go test -count=1 -v -timeout 60m ./internal/e2e/faults ./internal/e2e/compat
	$(MAKE) simulate

# A million requests in simulated worlds from the seed SEED on, and then the planted bugs.
simulate:
	$(OFFLINE) HOP_LONG=1 go test -count=1 -v -timeout 60m ./internal/e2e/simulation -requests 1000000 -seed $(or $(SEED),1)

# FUZZTIME is for each parser.
fuzz:
	@for fuzzer in $$(go test -list '^Fuzz' ./internal/e2e/fuzz | grep ^Fuzz); do \
		go test -run '^$$' -fuzz "^$$fuzzer$$" -fuzztime $(or $(FUZZTIME),30s) -fuzzminimizetime 10x ./internal/e2e/fuzz || exit 1; done
	go test -run '^$$' -fuzz . -fuzztime $(or $(FUZZTIME),30s) ./internal/link/linkstore

node_modules: package-lock.json
	npm ci --no-audit --no-fund
	@touch $@

FORCE:
