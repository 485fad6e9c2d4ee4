IN_ENV := scripts/with-environment.sh
JOBS ?= $(shell nproc)
SEEDS ?= 150
PREFIX ?= $(HOME)/.local
FUZZ_SECONDS ?= 120

.PHONY: build demo install package image test soak test-node test-jvm test-clients test-browser test-sanitize fuzz bench lint format clean configure

build: configure
	$(IN_ENV) cmake --build --preset release --parallel $(JOBS) --target kstage

demo: build
	build/kstage simulate -f examples/demo --pack fast --for 2m

install: build
	$(IN_ENV) cmake --install build --prefix "$(PREFIX)" --strip

package: build
	$(IN_ENV) scripts/package.sh build/package

image: package
	$(IN_ENV) scripts/image.sh build/package/kstage-$$(build/kstage --version | cut -d" " -f3)-linux-amd64.tar.gz

test: configure
	$(IN_ENV) cmake --build --preset release --parallel $(JOBS)
	$(IN_ENV) ctest --preset release

test-node: image
	$(IN_ENV) cmake --build --preset release --parallel $(JOBS) --target node_test
	$(IN_ENV) tests/node/run.sh

test-jvm: configure
	$(IN_ENV) cmake --build --preset release --parallel $(JOBS) --target jvm_test
	$(IN_ENV) scripts/with-jvm.sh build/tests/jvm/jvm_test

test-clients: configure
	$(IN_ENV) cmake --build --preset release --parallel $(JOBS) --target clients_test
	$(IN_ENV) scripts/with-go.sh tests/clients/run.sh

test-browser: configure
	$(IN_ENV) cmake --build --preset release --parallel $(JOBS) --target browser_test
	$(IN_ENV) tests/browser/run.sh

test-sanitize:
	JOBS=$(JOBS) $(IN_ENV) tests/fuzz/run.sh test

fuzz:
	JOBS=$(JOBS) $(IN_ENV) tests/fuzz/run.sh fuzz $(FUZZ_SECONDS) $(FUZZ_TARGETS)

# Over 10,000 runs in all.
soak: configure
	$(IN_ENV) cmake --build --preset release --parallel $(JOBS) --target scenarios_test faults_test
	KSTAGE_FAULT_SEEDS=$(SEEDS) $(IN_ENV) build/tests/scenarios/scenarios_test --gtest_filter='faults/*'
	KSTAGE_FAULT_SEEDS=$(SEEDS) $(IN_ENV) build/tests/faults/faults_test --gtest_filter='*Convergence*'

bench: build
	$(IN_ENV) cmake --build --preset release --parallel $(JOBS) --target kstage_bench
	$(IN_ENV) build/bench/kstage_bench --kstage=build/kstage --kwok=$(KWOK) --baseline=$(BASELINE) $(ROWS)

lint:
	@$(IN_ENV) cmake --preset lint --log-level=WARNING >/dev/null
	scripts/lint.sh

format:
	scripts/lint.sh --format

clean:
	rm -rf build

configure:
	@$(IN_ENV) cmake --preset release --log-level=WARNING >/dev/null
