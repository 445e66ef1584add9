# The checks behind "make lint", and "make format". FILES limits both to some files or directories.

CLANG_FORMAT ?= clang-format-14
CLANG_TIDY ?= clang-tidy-14
FILES ?= .ci bench demo scripts src test

LINTED = $(sort $(FILES) $(call sources,$(FILES:%/=%),%))
C_FILES = $(filter %.c %.cpp %.h %.hpp,$(LINTED))
PYTHON_FILES = $(filter %.py,$(LINTED))
JAVA_FILES = $(filter %.java,$(LINTED))
SHELL_FILES = $(shell grep -lsE -d skip '^.(!/bin/(ba)?sh| shellcheck shell=)' $(filter-out %.py %.pyc,$(LINTED)))
TIDY_STAMPS = $(patsubst %,$(BUILD)/tidy/%.ok,$(filter $(EXTENSION_SOURCES) \
	$(ENGINE_C_SOURCES) $(ENGINE_CXX_SOURCES),$(call sources,$(FILES:%/=%),%) $(FILES)))

.PHONY: check-all check-layout check-python check-shell check-java apply-format

check-all: check-layout check-python check-shell check-java $(TIDY_STAMPS)

check-layout:
	@$(if $(C_FILES),$(CLANG_FORMAT) --dry-run --Werror --ferror-limit=3 $(C_FILES))

# mypy reads the types of the libraries from the tests' environment.
check-python:
	@$(if $(PYTHON_FILES),$(call tool,lint,ruff) check --quiet $(PYTHON_FILES))
	@$(if $(PYTHON_FILES),$(call tool,lint,ruff) format --quiet --diff $(PYTHON_FILES))
	@$(if $(PYTHON_FILES),$(call tool,lint,mypy) --no-error-summary --python-executable \
		"$$(scripts/fetch venv scripts/requirements/test.txt)/bin/python")

check-shell:
	@$(if $(SHELL_FILES),shellcheck --external-sources $(SHELL_FILES))

check-java:
	@$(if $(JAVA_FILES),checkstyle -c .ci/checkstyle.xml $(JAVA_FILES))

$(BUILD)/tidy/%.ok: TIDY_FLAGS = $(CPPFLAGS)
$(BUILD)/tidy/src/engine/%.c.ok $(BUILD)/tidy/src/kerberos/%.c.ok $(BUILD)/tidy/src/storage/%.c.ok: \
	TIDY_FLAGS = -std=gnu11 $(ENGINE_CPPFLAGS)
$(BUILD)/tidy/src/engine/%.cpp.ok: TIDY_FLAGS = -std=gnu++17 $(ENGINE_CPPFLAGS)

# The object stands for the headers that the source includes, and gcc's warnings are checked by it.
$(TIDY_STAMPS): $(BUILD)/tidy/%.ok: $(BUILD)/obj/%.o .clang-tidy
	@mkdir -p $(@D)
	@echo "  TIDY $*"; $(CLANG_TIDY) --quiet $* -- $(TIDY_FLAGS) -w 2>$@.log || { cat $@.log; false; }
	@touch $@

apply-format:
	@$(if $(C_FILES),$(CLANG_FORMAT) -i $(C_FILES))
	@$(if $(PYTHON_FILES),$(call tool,lint,ruff) check --quiet --fix-only --select I $(PYTHON_FILES))
	@$(if $(PYTHON_FILES),$(call tool,lint,ruff) format --quiet $(PYTHON_FILES))
