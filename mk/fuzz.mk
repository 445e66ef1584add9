# The engine and the extension under the address and undefined-behaviour sanitizers.

SANITIZERS = -O1 -fsanitize=address,undefined -fno-sanitize=alignment
SANITIZED = $(BUILD)/sanitized
SANITIZED_ENGINE_OBJECTS = $(patsubst %,$(BUILD)/obj/fuzz/%.o,$(ENGINE_C_SOURCES))
SANITIZED_OBJECTS = $(patsubst %,$(EXTENSION_BUILD)/sanitized/%.o,$(EXTENSION_SOURCES) \
	test/fuzz/allocations.c)
SANITIZED_SHARED = $(filter %.c,$(SHARED_SOURCES))

.PHONY: sanitized
sanitized: $(SANITIZED)/hivefed-engine $(SANITIZED)/hivefed.so $(SANITIZED)/first.so

# The extension links some of these too.
$(SANITIZED_ENGINE_OBJECTS): $(BUILD)/obj/fuzz/%.o: % $(BUILD)/engine.settings \
		| $(ENGINE_DEPENDENCIES)
	$(call compile,$(CC) $(ENGINE_CFLAGS) $(SANITIZERS) $(ENGINE_CPPFLAGS) -w \
		-fPIC -ffunction-sections -fdata-sections)

$(SANITIZED_OBJECTS): $(EXTENSION_BUILD)/sanitized/%.o: % $(EXTENSION_SETTINGS) \
		| $(GENERATED_SOURCES) $(DUCKDB_SOURCE)/src/include/duckdb.h
	$(call compile,$(CC) $(CFLAGS) $(SANITIZERS) $(CPPFLAGS) -w)

$(SANITIZED)/hivefed-engine: $(SANITIZED_ENGINE_OBJECTS) $(ENGINE)
	@mkdir -p $(@D)
	@echo "  LD $@"; $(CXX) $(SANITIZERS) -pthread -o $@ $(SANITIZED_ENGINE_OBJECTS) \
		$(ENGINE_CXX_SOURCES:%=$(BUILD)/obj/%.o) \
		-Wl,--as-needed,--disable-new-dtags,-rpath,'$$ORIGIN' \
		-L$(ENGINE_PREFIX)/lib -Wl,-rpath-link,$(ENGINE_PREFIX)/lib $(ENGINE_LIBS)

$(SANITIZED)/hivefed.so: $(SANITIZED_OBJECTS) $(SANITIZED_SHARED:%=$(BUILD)/obj/fuzz/%.o) $(shlib)
	@mkdir -p $(@D)
	@echo "  LD $@"; $(CC) $(SANITIZERS) -shared -o $@ $(filter %.o,$^) \
		$(filter-out $(EXTENSION_OBJECTS) $(SANITIZED_SHARED:%=$(BUILD)/obj/pic/%.o),$(OBJS)) \
		-Wl,--wrap=palloc,--wrap=palloc0,--wrap=MemoryContextAlloc $(LDFLAGS) $(SHLIB_LINK)

# Starts the sanitizer before any library: started from within p11-kit's newlocale(), it hangs.
$(SANITIZED)/first.so:
	@mkdir -p $(@D)
	@$(CC) -fsanitize=address -shared -fPIC -Wl,-z,initfirst -o $@ -x c /dev/null
