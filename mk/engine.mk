# hivefed-engine, and the libraries that are installed beside it.

# A directory with DuckDB, ORC, LZ4, Snappy and Zstandard in lib/ and include/. Fetched unless named.
ENGINE_PREFIX ?= $(BUILD)/prefix
# The source tree of that same DuckDB, for its headers. Fetched unless it is named.
DUCKDB_SOURCE ?= $(BUILD)/duckdb

ENGINE_PACKAGES = glib-2.0 gmp json-c libcurl libisal liblzma zlib
ENGINE_LIBS := -lduckdb -lorc -llz4 -lsnappy -lzstd -lbz2 -lgssapi_krb5 -lkrb5 \
	$(shell pkg-config --libs $(ENGINE_PACKAGES)) -lm
DUCKDB_INCLUDES = src/include extension/parquet/include $(addprefix third_party/, \
	concurrentqueue fastpforlib fmt/include mbedtls/include parquet re2 thrift utf8proc/include \
	yyjson/include \
	zstd/include)

ENGINE_CPPFLAGS := -Isrc -D_GNU_SOURCE -DNDEBUG -isystem $(ENGINE_PREFIX)/include \
	$(addprefix -isystem $(DUCKDB_SOURCE)/,$(DUCKDB_INCLUDES)) \
	$(call package_includes,$(ENGINE_PACKAGES))
ENGINE_OPTIMIZE ?= -O3 -g
ENGINE_FLAGS = $(ENGINE_OPTIMIZE) -pthread -fwrapv -fno-strict-aliasing -fstack-protector-strong \
	-Wall -Wextra -Wno-unused-parameter -Wno-missing-field-initializers -Wformat-security -Wvla
ENGINE_CFLAGS = -std=gnu11 $(ENGINE_FLAGS) -Wmissing-prototypes -Wdeclaration-after-statement
ENGINE_CXXFLAGS = -std=gnu++17 $(ENGINE_FLAGS)

ENGINE_C_SOURCES := $(call sources,src/engine src/kerberos src/storage,%.c)
ENGINE_CXX_SOURCES := $(call sources,src/engine,%.cpp)
ENGINE_OBJECTS = $(patsubst %,$(BUILD)/obj/%.o,$(ENGINE_C_SOURCES) $(ENGINE_CXX_SOURCES))
ENGINE_DEPENDENCIES = $(ENGINE_PREFIX)/lib/libduckdb.so $(DUCKDB_SOURCE)/src/include/duckdb.h
ENGINE = $(BUILD)/hivefed-engine/hivefed-engine
ENGINE_LOCK := mk/engine-$(shell uname -m).lock
enginedir = $(pkglibdir)/hivefed-engine

# Links into the user's cache, so that "sudo make install" finds what "make" fetched.
$(BUILD)/prefix/lib/libduckdb.so: $(wildcard $(ENGINE_LOCK))
	@test -e $(ENGINE_LOCK) || { echo "No libraries are pinned for this processor:" \
		"set ENGINE_PREFIX to a directory with libduckdb and liborc." >&2; false; }
	@mkdir -p $(BUILD)
	prefix=$$(scripts/fetch conda $(ENGINE_LOCK)) && ln -sfn "$$prefix" $(BUILD)/prefix
	@test $@ -nt $< || touch $@

$(BUILD)/duckdb/src/include/duckdb.h: mk/duckdb-source.lock
	@mkdir -p $(BUILD)
	source=$$(scripts/fetch duckdb $<) && ln -sfn "$$source" $(BUILD)/duckdb
	@test $@ -nt $< || touch $@

$(BUILD)/engine.settings: SETTINGS = $(ENGINE_CPPFLAGS) $(ENGINE_CFLAGS) $(ENGINE_CXXFLAGS) \
	$(shell cat $(wildcard $(ENGINE_LOCK)) mk/duckdb-source.lock | cksum)
$(BUILD)/engine-objects.settings: SETTINGS = $(ENGINE_OBJECTS) $(ENGINE_LIBS)

$(ENGINE_OBJECTS): $(BUILD)/engine.settings | $(ENGINE_DEPENDENCIES)

$(ENGINE_C_SOURCES:%=$(BUILD)/obj/%.o): $(BUILD)/obj/%.o: %
	$(call compile,$(CC) $(ENGINE_CFLAGS) $(ENGINE_CPPFLAGS))

$(ENGINE_CXX_SOURCES:%=$(BUILD)/obj/%.o): $(BUILD)/obj/%.o: %
	$(call compile,$(CXX) $(ENGINE_CXXFLAGS) $(ENGINE_CPPFLAGS))

# RPATH rather than RUNPATH: it also covers the libraries' own needs, and outranks LD_LIBRARY_PATH.
$(ENGINE): $(ENGINE_OBJECTS) $(BUILD)/engine-objects.settings scripts/bundle-libraries
	@rm -rf $(@D) && mkdir -p $(@D)
	$(if $(V),,@echo "  LD $@";) $(CXX) $(ENGINE_FLAGS) -o $@ $(ENGINE_OBJECTS) \
		-Wl,--as-needed,-z,relro,--disable-new-dtags,-rpath,'$$ORIGIN' \
		-L$(ENGINE_PREFIX)/lib -Wl,-rpath-link,$(ENGINE_PREFIX)/lib $(ENGINE_LIBS)
	@scripts/bundle-libraries $@ $(ENGINE_PREFIX)/lib

all: $(ENGINE)
install: install-engine
uninstall: uninstall-engine

.PHONY: install-engine uninstall-engine
install-engine: $(ENGINE)
	rm -rf '$(DESTDIR)$(enginedir)'
	$(MKDIR_P) '$(DESTDIR)$(enginedir)'
	$(INSTALL_PROGRAM) $(<D)/* '$(DESTDIR)$(enginedir)/'

uninstall-engine:
	rm -rf '$(DESTDIR)$(enginedir)'
