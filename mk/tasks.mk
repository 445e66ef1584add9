# The targets that set a machine up before they run. None installs into the system's PostgreSQL.

export PG_CONFIG
MAKEFLAGS += --no-print-directory
RELEASE = $(shell sed -n 's/^  "version": "\(.*\)",/\1/p' META.json)

.PHONY: $(TASKS)

test: export K := $(K)
test: export HIVEFED_SANITIZE := $(SANITIZE)
test:
	@scripts/install-packages build test
	@$(MAKE) all $(if $(SANITIZE),sanitized) WERROR=1
	@$(call tool,test,pytest) $(SUITE:%=test/test_%.py) $${K:+-k "$$K"} $(PYTEST_FLAGS)

fuzz: export K := $(K)
fuzz: export HIVEFED_SANITIZE := 1
fuzz:
	@scripts/install-packages build test
	@$(MAKE) all sanitized
	@$(call tool,test,pytest) test/fuzz/readers.py test/fuzz/replies.py $${K:+-k "$$K"} $(PYTEST_FLAGS)

soak: export K := $(K)
soak:
	@scripts/install-packages build test
	@$(MAKE) all
	@$(call tool,test,pytest) --capture=no test/soak.py test/restarts.py $${K:+-k "$$K"} $(PYTEST_FLAGS)

demo: export WAREHOUSE := $(WAREHOUSE)
demo:
	@scripts/install-packages build
	@$(MAKE) --silent all
	@$(call tool,demo,python) -m demo $${WAREHOUSE:+--warehouse="$$WAREHOUSE"}

tour:
	@scripts/install-packages build test
	@$(MAKE) --silent all
	@$(call tool,test,python) -m demo.tour

deb:
	@scripts/install-packages build deb
	@rm -rf $(BUILD)/deb-root
	@$(MAKE) --silent install DESTDIR=$(BUILD)/deb-root
	@$(HARNESS) scripts/build-deb $(RELEASE) $(BUILD)/deb-root $(BUILD)

dist:
	@mkdir -p $(BUILD)
	git archive --prefix=hivefed-$(RELEASE)/ --output=$(BUILD)/hivefed-$(RELEASE).zip HEAD

clean-room:
	@scripts/install-packages clean-room
	@test/clean-room $(BUILD)/clean-room

bench: export CASES := $(CASES)
bench:
	@scripts/install-packages build bench
	@$(MAKE) --silent all
	@$(call tool,test,python) -u -m bench $${CASES:+--cases="$$CASES"} $(SCALE:%=--scale=%) $(RUNS:%=--runs=%)

chart:
	python3 bench/chart.py

lint:
	@scripts/install-packages build lint
	@$(MAKE) --keep-going check-all WERROR=1

format:
	@scripts/install-packages build lint
	@$(MAKE) apply-format

psql:
	@scripts/install-packages build
	@$(MAKE) all WERROR=1
	@$(HARNESS) python3 -m harness.cluster

$(filter-out $(TASKS),$(MAKECMDGOALS)): FORCE
	@$(MAKE) $@

.PHONY: FORCE
.NOTPARALLEL:
