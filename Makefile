# hivefed: "make && make install" builds and installs the extension and its engine.
# docs/testing.md lists the other targets and the variables.

EXTENSION = hivefed
DATA = $(wildcard hivefed--*.sql)
MODULE_big = hivefed

PG_CONFIG ?= pg_config
BUILD = build

REGRESS = $(sort $(basename $(notdir $(wildcard sql/*.sql))))
REGRESS_OPTS = --outputdir=$(BUILD)/regress
EXTRA_CLEAN = $(BUILD)

.DEFAULT_GOAL = all
.DELETE_ON_ERROR:

# $(call tool,environment,program): a program of the environment in scripts/requirements/.
tool = venv=$$(scripts/fetch venv scripts/requirements/$(1).txt) && \
	$(HARNESS) "$$venv/bin/$(2)"
HARNESS = PYTHONPATH=test $(PG:%=PG_CONFIG="$$(scripts/find-postgresql %)")

# These targets install the system packages first, so they must work where PostgreSQL is missing.
TASKS = test fuzz soak demo tour deb dist clean-room chart bench psql lint format

ifneq ($(filter $(TASKS),$(MAKECMDGOALS)),)
include mk/tasks.mk
else
include mk/compile.mk mk/extension.mk mk/engine.mk mk/fuzz.mk mk/lint.mk
endif
