# The library that PostgreSQL loads.

# PG=18 chooses a major version. Each keeps its own objects, and all share the engine's.
ifdef PG
override PG_CONFIG := $(or $(shell scripts/find-postgresql $(PG)),$(error no PostgreSQL $(PG)))
endif
EXTENSION_BUILD = $(BUILD)/obj$(PG:%=/pg%)
EXTENSION_SETTINGS = $(BUILD)/extension$(PG).settings

EXTENSION_PACKAGES = thrift_c_glib gobject-2.0 libxml-2.0 libcurl json-c libprotobuf-c zlib
EXTENSION_SOURCES := $(filter-out src/engine/% src/kerberos/% src/storage/%,$(call sources,src,%.c))
EXTENSION_OBJECTS = $(EXTENSION_SOURCES:%=$(EXTENSION_BUILD)/%.o)

# src/hive/metastore.thrift becomes $(BUILD)/thrift/hive/metastore/, which is on the include path.
THRIFT_DIRECTORIES := $(patsubst src/%.thrift,$(BUILD)/thrift/%,$(call sources,src,%.thrift))
THRIFT_SOURCES = $(THRIFT_DIRECTORIES:=.c)

# src/hbase/wire.proto becomes $(BUILD)/proto/hbase/wire.pb-c.[ch].
PROTO_SOURCES := $(patsubst src/%.proto,$(BUILD)/proto/%.pb-c.c,$(call sources,src,%.proto))
GENERATED_SOURCES = $(THRIFT_SOURCES) $(PROTO_SOURCES)
GENERATED_OBJECTS = $(GENERATED_SOURCES:$(BUILD)/%=$(EXTENSION_BUILD)/%.o)

# The engine's parsers of Hive's text also read cells. They need DuckDB's header, but not its
# library: the linker drops the functions that call it.
# The storage layer and Kerberos serve both programs.
SHARED_SOURCES = $(addprefix src/engine/,calendar.c error.c text_float.cpp text_time.c \
	text_values.c types.c avro/schema.c) $(call sources,src/kerberos src/storage,%.c)
SHARED_OBJECTS = $(SHARED_SOURCES:%=$(BUILD)/obj/pic/%.o)
DUCKDB_SOURCE ?= $(BUILD)/duckdb

OBJS = $(EXTENSION_OBJECTS) $(GENERATED_OBJECTS) $(SHARED_OBJECTS)
PG_CPPFLAGS := -Isrc $(addprefix -isystem ,$(THRIFT_DIRECTORIES) $(BUILD)/proto) \
	-isystem $(DUCKDB_SOURCE)/src/include \
	$(call package_includes,$(EXTENSION_PACKAGES))
SHLIB_LINK := -Wl,--gc-sections,--version-script=$(BUILD)/exports.map \
	$(shell pkg-config --libs $(EXTENSION_PACKAGES)) \
	-lgssapi_krb5 -lkrb5 -lsasl2 -lssl -lcrypto -lm
override with_llvm = no

PGXS := $(shell $(PG_CONFIG) --pgxs)
ifeq ($(wildcard $(PGXS)),)
$(error PostgreSQL's development files are missing: run scripts/install-packages build, or set PG_CONFIG)
endif
include $(PGXS)

# Version 18 dropped this macro, which headers use that do not include core/compat.h.
ifeq ($(filter 15 16 17,$(MAJORVERSION)),)
override CPPFLAGS += -D'pg_attribute_noreturn()=__attribute__((noreturn))'
endif

$(EXTENSION_SETTINGS): SETTINGS = $(CC) $(CPPFLAGS) $(VERSION) $(COPT)
$(BUILD)/extension-objects.settings: SETTINGS = $(OBJS)

$(EXTENSION_OBJECTS): $(EXTENSION_BUILD)/%.o: % $(EXTENSION_SETTINGS) \
		| $(GENERATED_SOURCES) $(DUCKDB_SOURCE)/src/include/duckdb.h
	$(call compile,$(CC) $(CFLAGS) $(CPPFLAGS))

# Each depends on the engine's object, and so on all that this depends on.
$(SHARED_OBJECTS): $(BUILD)/obj/pic/%.o: % $(BUILD)/obj/%.o
	$(call compile,$(if $(filter %.c,$<),$(CC) $(ENGINE_CFLAGS),$(CXX) $(ENGINE_CXXFLAGS) \
		-fno-exceptions) $(ENGINE_CPPFLAGS) -fPIC -ffunction-sections -fdata-sections)

$(PROTO_SOURCES): $(BUILD)/proto/%.pb-c.c: src/%.proto
	@mkdir -p $(BUILD)/proto
	protoc-c --proto_path=src --c_out=$(BUILD)/proto $<

$(THRIFT_SOURCES): $(BUILD)/thrift/%.c: src/%.thrift scripts/generate-thrift
	scripts/generate-thrift $< $(basename $@)

$(GENERATED_OBJECTS): $(EXTENSION_BUILD)/%.o: $(BUILD)/% $(EXTENSION_SETTINGS)
	$(call compile,$(CC) $(CFLAGS) $(CPPFLAGS) -w)

# Export only what PostgreSQL looks up. Before version 16, -fvisibility=hidden would hide that too.
$(BUILD)/exports.map: $(OBJS) $(BUILD)/extension-objects.settings
	@{ echo '{ global: Pg_magic_func; _PG_init;'; \
	   nm --defined-only $(OBJS) | sed -n 's/.* T \(pg_finfo_\(.*\)\)/\1; \2;/p'; \
	   echo 'local: *; };'; } >$@

$(shlib): $(BUILD)/exports.map
