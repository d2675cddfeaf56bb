# Kiln's one Makefile. All output goes under $(BUILD). `make help` lists the targets.

VERSION := $(shell sed -n 's/^.define KILN_VERSION "\(.*\)"/\1/p' runtime/include/kiln/kiln.h)
ABI := 0

BUILD ?= build
PREFIX ?= /usr/local
BINDIR ?= $(PREFIX)/bin
LIBDIR ?= $(PREFIX)/lib
INCLUDEDIR ?= $(PREFIX)/include
DATADIR ?= $(PREFIX)/share
UNITDIR ?= $(PREFIX)/lib/systemd/system
DOCDIR ?= $(DATADIR)/doc/kiln
# The manual pages come from running the command. When cross-compiling, set MANDIR to nothing.
MANDIR ?= $(DATADIR)/man
CFLAGS ?= -O2 -g
PKG_CONFIG ?= pkg-config
OBJCOPY ?= $(shell $(CC) -print-prog-name=objcopy)

INCLUDE_DIRS := $(wildcard cache/include runtime/include runtime/*/include)
KILN_CPPFLAGS = -I. $(INCLUDE_DIRS:%=-I%) -D_GNU_SOURCE -D_FILE_OFFSET_BITS=64 \
    -DCL_TARGET_OPENCL_VERSION=300 -DCL_USE_DEPRECATED_OPENCL_1_2_APIS
WARNINGS := -Wall -Wextra -Wshadow -Wstrict-prototypes -Wmissing-prototypes -Wformat=2
KILN_CFLAGS = -std=c11 $(WARNINGS) -pthread -fPIC -fno-semantic-interposition \
    -ffunction-sections -fdata-sections
LINK = $(CC) $(CFLAGS) $(LDFLAGS) -pthread -Wl,--gc-sections -Wl,--as-needed

CACHE_LIBS := -lz -lxxhash
RUNTIME_LIBS := -ldl $(CACHE_LIBS)
COMMAND_LIBS := -lelf -lyaml -ljansson -lm $(RUNTIME_LIBS)
# Only for examples and tests, which make OpenCL calls of their own. See runtime/host/loader.h.
OPENCL_LIBS := -lOpenCL

objects = $(patsubst %.c,$(BUILD)/obj/%.o,$(sort $(wildcard $(1))))
WINDOWS_SYSTEM := cache/system/pe.c cache/system/windows.c
CACHE_OBJECTS := $(filter-out $(call objects,$(WINDOWS_SYSTEM)),$(call objects,cache/*.c cache/*/*.c))
RUNTIME_OBJECTS := $(CACHE_OBJECTS) $(call objects,runtime/core/settings.c runtime/core/*/*.c \
    runtime/host/*.c runtime/host/*/*.c)
TENSOR_OBJECTS := $(call objects,runtime/tensor/*.c runtime/tune/*.c)
# libkiln-tensor calls only libkiln's public functions, and holds a private copy of the helpers that it uses.
TENSOR_PARTS := $(TENSOR_OBJECTS) $(CACHE_OBJECTS) \
    $(call objects,runtime/host/loader*.c $(addprefix runtime/core/opencl/,info.c profile.c))
COMMAND_OBJECTS := $(call objects,compiler/*.c compiler/*/*.c runtime/layer/journal.c \
    runtime/layer/distinct.c $(addprefix runtime/layer/learn/,work_queue.c home.c shapes.c))
MODULES := $(patsubst %,$(BUILD)/lib/libkiln-%.so,layer machine record)
EXAMPLES := $(patsubst runtime/examples/%.c,$(BUILD)/examples/%,$(wildcard runtime/examples/*.c))

# Users link with the first two, which show only the public functions. This tree links with the third.
PUBLIC_ARCHIVES := $(BUILD)/lib/libkiln-tensor.a $(BUILD)/lib/libkiln.a
ARCHIVES := $(BUILD)/lib/libinternal.a
AMALGAMATION := $(addprefix $(BUILD)/amalgamation/,kiln.c kiln.h kiln-device.c)
PRODUCTS := $(BUILD)/bin/kiln $(BUILD)/bin/kiln-device $(PUBLIC_ARCHIVES) $(PUBLIC_ARCHIVES:.a=.so) $(MODULES) $(AMALGAMATION)

.PHONY: check-all check-asan check-tsan check-musl asan-programs tsan-programs musl-programs lint-shell lint-format
.PHONY: all amalgamation check fuzz check-programs bench bench-programs lint install uninstall dist clean help
.DELETE_ON_ERROR:
.SECONDARY:

all: $(PRODUCTS) $(EXAMPLES) ## build everything

$(BUILD)/obj/%.o: %.c
	@mkdir -p $(@D)
	$(CC) $(KILN_CPPFLAGS) $(CPPFLAGS) $(KILN_CFLAGS) $(CFLAGS) -MMD -MP -c $< -o $@

$(BUILD)/lib/%.a:
	@mkdir -p $(@D)
	rm -f $@ && $(AR) rcs $@ $^

$(BUILD)/lib/%.so: $(BUILD)/lib/%.so.$(VERSION)
	ln -sf $(<F) $@.$(ABI) && ln -sf $(@F).$(ABI) $@

$(ARCHIVES): $(RUNTIME_OBJECTS) $(TENSOR_OBJECTS)

# A public archive holds one object: the functions in its map, joined with the objects that they need,
# whose own names become local. Sections stay apart, so that a user's --gc-sections still works. Names
# with two underscores are the compiler's. Under -flto, GCC must be told to write machine code.
public_names = $(shell sed -n 's/^ *\(kiln_[a-z0-9_]*\);/\1/p' $(filter %.map,$^))
MACHINE_CODE = $(shell $(CC) -flinker-output=nolto-rel -E - </dev/null >/dev/null 2>&1 && \
    echo -flinker-output=nolto-rel)
$(PUBLIC_ARCHIVES): $(BUILD)/lib/%.a: $(BUILD)/obj/%.o
$(BUILD)/obj/libkiln.o: $(RUNTIME_OBJECTS) runtime/libkiln.map
$(BUILD)/obj/libkiln-tensor.o: $(TENSOR_PARTS) runtime/tensor/libkiln-tensor.map
$(BUILD)/obj/libkiln.o $(BUILD)/obj/libkiln-tensor.o:
	@mkdir -p $(@D)
	rm -f $@.a && $(AR) rcs $@.a $(filter %.o,$^)
	$(CC) $(filter -f%,$(KILN_CFLAGS)) $(filter-out -fsanitize%,$(CFLAGS)) $(MACHINE_CODE) -r -nostdlib \
	    -Wl,--build-id=none $(addprefix -u ,$(public_names)) $@.a -o $@
	$(OBJCOPY) --wildcard -G '__*' $(addprefix -G ,$(public_names)) $@ && rm $@.a

# It is never unloaded, since PoCL's table of calls may point into it.
$(BUILD)/lib/libkiln.so.$(VERSION): $(RUNTIME_OBJECTS) runtime/libkiln.map
	@mkdir -p $(@D)
	$(LINK) -shared -Wl,-z,nodelete -Wl,-soname,libkiln.so.$(ABI) \
	    -Wl,--version-script=$(filter %.map,$^) $(filter %.o,$^) $(RUNTIME_LIBS) -o $@

$(BUILD)/lib/libkiln-tensor.so.$(VERSION): $(TENSOR_PARTS) $(BUILD)/lib/libkiln.so \
    runtime/tensor/libkiln-tensor.map
	$(LINK) -shared -Wl,-soname,libkiln-tensor.so.$(ABI) -Wl,--version-script=$(filter %.map,$^) \
	    $(filter-out %.map,$^) $(RUNTIME_LIBS) -o $@

$(BUILD)/lib/libkiln-layer.so: $(call objects,runtime/layer/serve/*.c runtime/layer/named.c \
    runtime/layer/learn/*.c)
$(BUILD)/lib/libkiln-machine.so: $(call objects,runtime/layer/serve/*.c runtime/layer/machine/*.c \
    runtime/layer/learn/*.c)
$(BUILD)/lib/libkiln-record.so: $(call objects,runtime/layer/record/*.c runtime/layer/named.c)
$(MODULES): $(filter-out %/named.o,$(call objects,runtime/layer/*.c)) $(ARCHIVES) \
    runtime/layer/module.map
	$(LINK) -shared -Wl,-z,nodelete -Wl,-Bsymbolic -Wl,--version-script=$(filter %.map,$^) \
	    $(filter %.o,$^) $(filter %.a,$^) $(RUNTIME_LIBS) -o $@

# The command finds them relative to itself, so that an installed tree can be moved.
LIBDIR_FROM_BINDIR := $(shell realpath -m --relative-to="$(BINDIR)" "$(LIBDIR)")
$(BUILD)/obj/compiler/modules.o: $(BUILD)/libdir
$(BUILD)/obj/compiler/modules.o: KILN_CPPFLAGS += \
    -DKILN_LIBDIR_FROM_BINDIR='"$(LIBDIR_FROM_BINDIR)"'
$(BUILD)/obj/runtime/layer/learn/jobs.o: $(BUILD)/libdir
$(BUILD)/obj/runtime/layer/learn/jobs.o: KILN_CPPFLAGS += \
    -DKILN_BINDIR_FROM_LIBDIR='"$(shell realpath -m --relative-to="$(LIBDIR)" "$(BINDIR)")"'
ifneq ($(LIBDIR_FROM_BINDIR),$(file <$(BUILD)/libdir))
.PHONY: $(BUILD)/libdir
endif
$(BUILD)/libdir:
	@mkdir -p $(@D) && echo "$(LIBDIR_FROM_BINDIR)" >$@

$(BUILD)/bin/kiln: $(COMMAND_OBJECTS) $(ARCHIVES)
	@mkdir -p $(@D)
	$(LINK) $^ $(COMMAND_LIBS) -o $@

$(BUILD)/examples/%: $(BUILD)/obj/runtime/examples/%.o $(PUBLIC_ARCHIVES)
	@mkdir -p $(@D)
	$(LINK) $^ $(OPENCL_LIBS) $(RUNTIME_LIBS) -lm -o $@

# ---- The core as two files -----------------------------------------------------------------------

amalgamation: $(AMALGAMATION) ## write the core as kiln.c and kiln.h, with kiln-device.c

$(AMALGAMATION) &: $(wildcard LICENSE scripts/amalgamate* runtime/kiln.c $(INCLUDE_DIRS:%=%/kiln/*.h) \
    $(addsuffix /*.[ch],cache cache/* runtime/core runtime/core/* runtime/device))
	scripts/amalgamate $(BUILD)/amalgamation

# A test reads the compiler's messages, and so need not compile it again.
$(BUILD)/obj/amalgamation.o: $(AMALGAMATION)
	@mkdir -p $(@D)
	$(CC) -std=c11 -pedantic $(WARNINGS) -fPIC $(CPPFLAGS) $(CFLAGS) -c $< -o $@ 2>$@.messages; \
	    status=$$?; cat $@.messages >&2; exit $$status

$(BUILD)/bin/kiln-device: $(BUILD)/amalgamation/kiln-device.c $(BUILD)/obj/amalgamation.o
	@mkdir -p $(@D)
	$(LINK) -std=c11 -pedantic $(WARNINGS) $(CPPFLAGS) $^ $(RUNTIME_LIBS) -o $@

# ---- The core for Windows ------------------------------------------------------------------------

MINGW ?= x86_64-w64-mingw32
# Where CL/ and xxhash.h are. They are copied, since mingw-w64 must not see this system's other headers.
HEADERS_FROM ?= /usr/include
WINDOWS := $(BUILD)/windows
WINDOWS_CC = $(MINGW)-gcc -std=c11 $(WARNINGS) -isystem $(WINDOWS)/include -DXXH_INLINE_ALL
WINDOWS_LINK = $(MINGW)-gcc -static -L$(WINDOWS)/lib
WINDOWS_HEADERS := $(WINDOWS)/include/xxhash.h

.PHONY: windows wine-programs
windows: $(addprefix $(WINDOWS)/,bin/kiln-core.dll bin/kiln-device.exe lib/libkiln-core.a lib/libOpenCL.a) ## build the core with mingw-w64

$(WINDOWS_HEADERS): $(HEADERS_FROM)/xxhash.h $(HEADERS_FROM)/CL/cl.h
	@mkdir -p $(addprefix $(WINDOWS)/,bin include lib obj)
	cp -RL $(HEADERS_FROM)/CL $< $(@D)

$(WINDOWS)/obj/kiln.o: $(AMALGAMATION) $(WINDOWS_HEADERS)
	install -D -m 644 -t $(WINDOWS)/include/kiln $(filter %/kiln.h,$^)
	$(WINDOWS_CC) -pedantic $(CFLAGS) -c $< -o $@

$(WINDOWS)/lib/libkiln-core.a: $(WINDOWS)/obj/kiln.o
	rm -f $@ && $(MINGW)-ar rcs $@ $<

# Only the public functions are not static, and the linker is told to export nothing of zlib's.
$(WINDOWS)/bin/kiln-core.dll: $(WINDOWS)/obj/kiln.o
	$(WINDOWS_LINK) -shared $< -lz -Wl,--exclude-libs,ALL,--out-implib,$(WINDOWS)/lib/libkiln-core.dll.a -o $@

# The driver's compiler runs on its stack.
$(WINDOWS)/bin/kiln-device.exe: $(BUILD)/amalgamation/kiln-device.c $(WINDOWS)/lib/libkiln-core.a
	$(WINDOWS_CC) -pedantic $(CFLAGS) $^ -static -lz -Wl,--stack,8388608 -o $@

$(WINDOWS)/obj/OpenCL.def: $(WINDOWS_HEADERS)
	{ echo EXPORTS && sed -n 's/^\(cl[A-Za-z0-9]*\) *(.*/\1/p' $(<D)/CL/cl.h; } >$@

$(WINDOWS)/lib/libOpenCL.a: $(WINDOWS)/obj/OpenCL.def
	cd $(@D) && $(MINGW)-dlltool -d ../obj/$(<F) -D OpenCL.dll -l $(@F)

# $(WINE) is the build that tests/windows/run tests. Each program there is a link to a script, which
# runs the .exe of that name. Most use the DLL, and have their own copy of the tools in cache/.
WINE := $(BUILD)/wine
SHARED_PROGRAMS := $(addprefix $(WINE)/tests/,ask crowd damage warm)
WINE_PROGRAMS := $(SHARED_PROGRAMS) $(addprefix $(WINE)/tests/,app gemm kiln-device system)
wine_objects = $(patsubst %.c,$(WINE)/obj/%.o,$(sort $(wildcard $(1))))
WINE_CPPFLAGS = $(KILN_CPPFLAGS) -DKILN_CORE_ONLY -I$(WINE)/include $(WINE_SHIM)

$(WINE)/obj/%.o: %.c | $(WINE)/include/opencl_calls.h
	@mkdir -p $(@D)
	$(WINDOWS_CC) $(WINE_CPPFLAGS) -U__MMX__ -U__SSE__ -U__SSE2__ -DXXH_VECTOR=0 -MMD -MP -c $< -o $@

$(addprefix $(WINE)/obj/,cache/source/%.o tests/fake/%.o tests/programs/%.o): WINE_SHIM = -include tests/windows/posix.h
$(WINE)/obj/tests/fake/%.o: WARNINGS += -Wno-unused-parameter \
    -DCL_USE_DEPRECATED_OPENCL_1_1_APIS= -include runtime/core/opencl/dispatch.h

# tests/windows/posix.h stands in for the empty headers.
$(WINE)/include/opencl_calls.h: $(WINDOWS)/obj/OpenCL.def
	@mkdir -p $(@D)/sys $(WINE)/tests && touch $(@D)/dlfcn.h $(@D)/sys/prctl.h
	sed -n 's/^cl.*/CALL(&)/p' $< >$@

$(WINE)/libtools.a: $(call wine_objects,cache/*.c cache/source/*.c cache/unit/*.c \
    $(addprefix cache/bundle/,fields.c format.c records.c) $(WINDOWS_SYSTEM) tests/support/probe.c tests/windows/posix.c)
	rm -f $@ && $(MINGW)-ar rcs $@ $^

$(WINE)/tests/fake.dll: $(call wine_objects,tests/fake/*.c) $(WINE)/libtools.a
	$(WINDOWS_LINK) -shared $^ -lpthread -Wl,--build-id,--exclude-libs,ALL -o $@

$(WINE)/tests/OpenCL.dll: $(WINE)/obj/tests/windows/loader.o $(WINDOWS)/obj/OpenCL.def
	$(WINDOWS_LINK) -shared $^ -o $@

$(WINE)/tests/kiln-core.dll $(WINE)/tests/kiln-device.exe: $(WINE)/tests/%: $(WINDOWS)/bin/% | $(WINE)/include/opencl_calls.h
	cp $< $@

$(SHARED_PROGRAMS:=.exe): $(WINE)/tests/%.exe: $(WINE)/obj/tests/programs/%.o
$(WINE)/tests/app.exe: $(WINE)/obj/tests/windows/app.o $(WINDOWS)/obj/kiln.o
$(WINE)/tests/gemm.exe: $(WINE)/obj/runtime/examples/gemm.o
$(WINE)/tests/system.exe: $(WINE)/obj/tests/windows/system.o
$(filter-out %/kiln-device.exe,$(WINE_PROGRAMS:=.exe)): $(WINE)/obj/tests/windows/main.o $(WINE)/libtools.a \
    $(WINDOWS)/lib/libOpenCL.a | $(WINE)/tests/kiln-core.dll
	$(WINDOWS_LINK) -municode $(filter %.o,$^) $(WINDOWS)/lib/libkiln-core.dll.a $(filter %.a,$^) -lz -lpthread -o $@

$(WINE_PROGRAMS): | $(WINE)/include/opencl_calls.h
	ln -sfr tests/windows/program $@

wine-programs: windows $(WINE_PROGRAMS) $(WINE_PROGRAMS:=.exe) $(WINE)/tests/fake.dll $(WINE)/tests/OpenCL.dll \
    $(BUILD)/bin/kiln $(BUILD)/tests/libfake.so $(BUILD)/tests/ask
	mkdir -p $(WINE)/bin && ln -sfr tests/windows/kiln $(WINE)/bin && ln -sfr $(BUILD)/tests/libfake.so $(WINE)/tests

# ---- Tests ---------------------------------------------------------------------------------------

TEST_SUPPORT := $(call objects,tests/support/*.c)
TEST_PROGRAMS := $(patsubst tests/programs/%.c,$(BUILD)/tests/%,$(wildcard tests/programs/*.c))

$(BUILD)/lib/libcommand.a: $(filter-out %/compiler/main.o,$(COMMAND_OBJECTS))
$(BUILD)/lib/libsupport.a: $(TEST_SUPPORT)
TEST_ARCHIVES := $(BUILD)/lib/libsupport.a $(BUILD)/lib/libcommand.a $(ARCHIVES)
TEST_LIBS := $(OPENCL_LIBS) $(COMMAND_LIBS)

# Nothing refers to a Criterion test: collecting sections would drop them all, and the run would pass.
$(BUILD)/tests/unit: $(call objects,tests/unit/*.c) $(TEST_ARCHIVES)
	@mkdir -p $(@D)
	$(LINK) -Wl,--no-gc-sections $^ -lcriterion $(TEST_LIBS) -o $@

$(BUILD)/tests/%: $(BUILD)/obj/tests/programs/%.o $(TEST_ARCHIVES)
	@mkdir -p $(@D)
	$(LINK) $^ $(LDLIBS) $(TEST_LIBS) -o $@

$(BUILD)/tests/by_name: $(call objects,tests/programs/by_name.c tests/support/probe.c) \
    $(BUILD)/obj/amalgamation.o
	@mkdir -p $(@D)
	$(LINK) $^ $(OPENCL_LIBS) $(RUNTIME_LIBS) -o $@

# $(BUILD)/core is a second build for the tests in tests/core.list, whose programs hold the two files
# in place of libkiln. The amalgamation comes first, so every public function is its own, and the
# archives give only the tools that the tests themselves use. All else is a link to the first build.
CORE_PROGRAMS := $(addprefix $(BUILD)/core/tests/,ask chosen churn crowd damage each forks inject \
    one_call warm)
CORE_LINKS := $(addprefix $(BUILD)/core/,bin lib tests/libfake.so tests/client)

$(BUILD)/obj/core/%.o: %.c
	@mkdir -p $(@D)
	$(CC) $(KILN_CPPFLAGS) -DKILN_CORE_ONLY $(CPPFLAGS) $(KILN_CFLAGS) $(CFLAGS) \
	    -Werror=implicit-function-declaration -MMD -MP -c $< -o $@

$(CORE_PROGRAMS): $(BUILD)/core/tests/%: $(BUILD)/obj/core/tests/programs/%.o
$(BUILD)/core/tests/unit: $(patsubst %.c,$(BUILD)/obj/core/%.o,$(wildcard tests/unit/runtime_*.c))
$(BUILD)/core/tests/unit: LDLIBS += -Wl,--no-gc-sections -lcriterion
$(CORE_PROGRAMS) $(BUILD)/core/tests/unit: $(BUILD)/obj/amalgamation.o $(TEST_ARCHIVES)
	@mkdir -p $(@D)
	$(LINK) -Wl,-z,muldefs $(filter %.o,$^) $(filter %.a,$^) $(LDLIBS) $(TEST_LIBS) -o $@

$(BUILD)/core/tests/builder-core.so: $(BUILD)/obj/core/tests/plugins/builder.o $(BUILD)/obj/amalgamation.o
	@mkdir -p $(@D)
	$(LINK) -shared $^ $(OPENCL_LIBS) $(RUNTIME_LIBS) -o $@

$(CORE_LINKS):
	@mkdir -p $(@D)
	ln -sfnr $(@:$(BUILD)/core/%=$(BUILD)/%) $@

check-programs: $(CORE_PROGRAMS) $(CORE_LINKS) $(addprefix $(BUILD)/core/tests/,unit builder-core.so)

$(BUILD)/tests/check-kernels: $(call objects,tests/kernels/*.c) $(ARCHIVES)
	@mkdir -p $(@D)
	$(LINK) $^ $(OPENCL_LIBS) $(RUNTIME_LIBS) -lm -o $@

FAKE_OBJECTS := $(call objects,tests/fake/*.c)
$(FAKE_OBJECTS): WARNINGS += -Wno-unused-parameter
$(BUILD)/tests/libfake.so: $(FAKE_OBJECTS) $(ARCHIVES)
	@mkdir -p $(@D)
	$(LINK) -shared -Wl,-Bsymbolic,--version-script=tests/fake/driver.map $^ $(CACHE_LIBS) -o $@

# A user's own loader layer, and an OpenCL program as a plug-in.
$(BUILD)/tests/tracer.so: $(BUILD)/obj/tests/layers/tracer.o
$(BUILD)/tests/client.so: $(BUILD)/obj/tests/programs/client.o
$(BUILD)/tests/tracer.so $(BUILD)/tests/client.so:
	@mkdir -p $(@D)
	$(LINK) -shared $^ $(OPENCL_LIBS) -o $@

check-programs: $(BUILD)/tests/tracer.so $(BUILD)/tests/client.so

# A plug-in that holds libkiln, or is linked with it.
$(BUILD)/tests/builder-static.so: $(BUILD)/obj/tests/plugins/builder.o $(BUILD)/lib/libkiln.a
$(BUILD)/tests/builder-shared.so: $(BUILD)/obj/tests/plugins/builder.o $(BUILD)/lib/libkiln.so
$(BUILD)/tests/builder-static.so $(BUILD)/tests/builder-shared.so:
	@mkdir -p $(@D)
	$(LINK) -shared $^ $(OPENCL_LIBS) $(RUNTIME_LIBS) -o $@

check-programs: $(BUILD)/tests/builder-static.so $(BUILD)/tests/builder-shared.so

# tests/support/inject.c can fail each of these calls.
INJECTED := malloc calloc realloc strdup realpath tsearch deflateInit2_ inflateInit2_ uncompress \
    pthread_create open64 pread64 write fsync rename
wrap = $(1:%=-Wl,--wrap=%)
$(BUILD)/tests/inject $(BUILD)/core/tests/inject: LDLIBS += $(call wrap,$(INJECTED))
$(BUILD)/tests/inject-layer: $(call objects,tests/programs/inject.c runtime/layer/*.c \
    runtime/layer/serve/*.c runtime/layer/learn/*.c) $(TEST_ARCHIVES)
	@mkdir -p $(@D)
	$(LINK) $^ $(call wrap,$(INJECTED)) $(TEST_LIBS) -o $@

check-programs: $(BUILD)/tests/check-kernels $(BUILD)/tests/libfake.so $(BUILD)/tests/inject-layer
check-programs: all $(BUILD)/tests/unit $(TEST_PROGRAMS)

# The tests on every build use this one copy.
LIGHT_POCL := $(BUILD)/pocl/made
$(LIGHT_POCL): tests/light-pocl $(wildcard /usr/share/pocl)
	tests/light-pocl $(@D) && touch $@

check-programs: $(LIGHT_POCL)

check: check-programs ## run the tests; SUITES="build runtime" picks some
	tests/run $(BUILD) $(SUITES)

# The other builds, each in a folder under $(BUILD). To compile sooner they are not optimised, and
# they keep the OpenCL headers from including the compiler's large ones for SSE, which bring stdlib.h.
WITHOUT_SSE := -U__MMX__ -U__SSE__ -U__SSE2__ -include stdlib.h
ifdef QUICK
KILN_CPPFLAGS += $(WITHOUT_SSE)
endif
SANITIZE = -g1 -DKILN_DEBUG -fno-omit-frame-pointer -fno-sanitize-recover=all -fsanitize=
# The fuzzers and the tests share this one. The layer needs the sanitizer as a shared library.
MAKE_ASAN = $(MAKE) BUILD=$(BUILD)/asan CC=clang CFLAGS="$(SANITIZE)address,undefined,fuzzer-no-link" \
    LDFLAGS="-shared-libasan -Wl,-rpath,$$(clang -print-runtime-dir)" QUICK=1 HOT_CFLAGS=-O1 LIGHT_POCL=
# Fuzzers and sweeps of damaged files spend their time here.
$(CACHE_OBJECTS): KILN_CFLAGS += $(HOT_CFLAGS)

SUITE_NAMES = $(basename $(notdir $(wildcard tests/commands/*.sh)))
# These spend their time in a driver's compiler, which a sanitizer only slows.
PLAIN_SUITES := amend bench build cache compare counts docs% failures growth hosts includes incremental install \
    job kernels learn machine macros no_source options provides rebuild tune types variables writers \
    links pocl probes identity mesa mesa_targets outputs several_drivers sharing targets
ASAN_SUITES ?= $(filter-out $(PLAIN_SUITES),$(SUITE_NAMES)) \
    links/a_manifest_declares_a_link_and_libkiln_serves_it pocl/a_hit_compiles_nothing_in_any_shape \
    counts/counts_are_reset_only_when_asked counts/libkiln_counts_where_it_has_a_cache_and_no_build_counts_twice \
    counts/status_says_what_the_cache_holds_and_what_waits \
    probes/pocl_proves_its_finished_code_with_options_that_act_at_run_time \
    mesa/a_loader_with_no_layers_is_left_with_no_variable mesa/they_go_through_rebuild_merge_and_stripping
TSAN_SUITES ?= threads
# Debian's drivers need glibc, so these use the fake one, and preload nothing into the system's programs.
MUSL_SUITES ?= threads failures/a_rejected_binary_falls_back_to_source \
    failures/a_binary_that_crashes_its_own_driver_is_left_out local/an_unusable_folder_costs_only_speed \
    local/an_export_that_fails_leaves_the_source local/eight_processes_share_a_cold_cache \
    inputs/a_folder_gives_its_sources_but_not_what_they_include no_source/the_golden_one_still_hits \
    record/writes_a_readable_library_that_stands_alone learn/jobs_are_idle_and_take_turns
FUZZERS ?= $(notdir $(wildcard tests/fuzz/seeds/*))
FUZZ_SECONDS ?= 0

asan-programs: $(LIGHT_POCL)
	+$(MAKE_ASAN) check-programs $(FUZZERS:%=$(BUILD)/asan/fuzzers/%)

tsan-programs:
	$(MAKE) BUILD=$(BUILD)/tsan QUICK=1 CFLAGS="$(SANITIZE)thread" \
	    TEST_ARCHIVES="$(addprefix $(BUILD)/tsan/lib/,libsupport.a libinternal.a)" \
	    $(addprefix $(BUILD)/tsan/,tests/crowd tests/libfake.so lib/libkiln-layer.so lib/libkiln-record.so)

musl-programs:
	+tests/musl/build $(BUILD)/musl

check-asan: asan-programs ## test under AddressSanitizer and UBSan; ASAN_SUITES= runs every suite
	tests/run $(BUILD) $(addprefix asan:,$(or $(ASAN_SUITES),$(SUITE_NAMES)))

check-tsan: tsan-programs ## test libkiln and the layer under ThreadSanitizer
	tests/run $(BUILD) $(TSAN_SUITES:%=tsan:%)

check-musl: musl-programs ## build everything with musl, and test it on the fake driver
	tests/run $(BUILD) $(MUSL_SUITES:%=musl:%)

check-all: check-programs asan-programs tsan-programs musl-programs ## run the fuzzers and every test
	tests/run --all $(BUILD) $(FUZZERS:%=fuzz:%) $(ASAN_SUITES:%=asan:%) $(TSAN_SUITES:%=tsan:%) \
	    $(MUSL_SUITES:%=musl:%)

$(BUILD)/fuzzers/%: $(BUILD)/obj/tests/fuzz/%.o $(BUILD)/obj/tests/fuzz/disk.o \
    $(BUILD)/lib/libcommand.a $(ARCHIVES)
	@mkdir -p $(@D)
	$(LINK) -fsanitize=fuzzer -static-libsan $(filter %.o,$^) $(filter %.a,$^) $(COMMAND_LIBS) -o $@ \
	    $(call wrap,stat64 kiln_flatten kiln_output_save folder_make_parents)

$(BUILD)/fuzzers/bundle: $(BUILD)/obj/tests/support/repair.o

fuzz: ## fuzz each parser briefly; FUZZ_SECONDS=600 FUZZERS=bundle for a real run
	+$(MAKE_ASAN) $(FUZZERS:%=$(BUILD)/asan/fuzzers/%)
	tests/fuzz/run $(BUILD)/asan $(FUZZ_SECONDS) $(FUZZERS)

BENCH_PROGRAMS := $(patsubst tests/bench/%.c,$(BUILD)/bench/%,$(wildcard tests/bench/*.c))
$(BUILD)/bench/%: $(BUILD)/obj/tests/bench/%.o $(TEST_ARCHIVES)
	@mkdir -p $(@D)
	$(LINK) $^ $(TEST_LIBS) -o $@

bench-programs: all $(BENCH_PROGRAMS) $(BUILD)/tests/libfake.so $(BUILD)/tests/clblast
check-programs: bench-programs

bench: bench-programs ## measure all of docs/performance.md; PARTS="startup scale" picks some
	tests/bench/run $(BUILD) $(PARTS)

C_FILES = $(shell find cache compiler runtime tests -name '*.[ch]' -not -path 'tests/golden/*')
SHELL_FILES = $(shell grep -rlE '^(\#!.*sh$$|\# shellcheck shell=)' .ci scripts tests)
# The Android example needs the NDK's headers: tests/systems/compile checks it.
LINTED = $(filter-out runtime/examples/android/%,$(filter %.c,$(C_FILES)))
TYPED := $(patsubst %.c,$(BUILD)/lint/%.typed,$(filter-out tests/%,$(LINTED)))
TIDIED := $(patsubst %.c,$(BUILD)/lint/%.tidied,$(LINTED))
# How far the analyser follows one function. Its own default, 225000, takes over twenty times as long.
TIDY_NODES ?= 5000

lint: lint-shell lint-format $(TYPED) $(TIDIED) ## run clang-format, clang-tidy, shellcheck and the type check

lint-shell:
	shellcheck -x $(SHELL_FILES)

lint-format:
	clang-format --dry-run --Werror $(C_FILES) $(shell find kernels -name '*.cl' -o -name '*.h')

$(BUILD)/lint/%.typed: %.c $(BUILD)/obj/%.o
	$(CC) $(KILN_CPPFLAGS) $(WITHOUT_SSE) $(KILN_CFLAGS) -Wconversion -Werror -fsyntax-only $<
	@mkdir -p $(@D) && touch $@

$(BUILD)/lint/%.tidied: %.c $(BUILD)/obj/%.o .clang-tidy
	clang-tidy --quiet $< -- $(KILN_CPPFLAGS) $(WITHOUT_SSE) -std=c11 -fno-caret-diagnostics \
	    -Xclang -analyzer-config -Xclang max-nodes=$(TIDY_NODES)
	@mkdir -p $(@D) && touch $@

# It sets the feature macros itself, so no header may come before it.
$(BUILD)/lint/tests/musl/glibc_names.tidied: WITHOUT_SSE :=

# These are checked as mingw-w64 sees them.
WINDOWS_FILES := $(WINDOWS_SYSTEM) $(wildcard tests/windows/*.c)

$(WINDOWS_SYSTEM:%.c=$(BUILD)/lint/%.typed): $(BUILD)/lint/%.typed: %.c $(WINE)/obj/%.o
	$(WINDOWS_CC) $(WINE_CPPFLAGS) -Wconversion -Werror -fsyntax-only $<
	@mkdir -p $(@D) && touch $@

$(WINDOWS_FILES:%.c=$(BUILD)/lint/%.tidied): $(BUILD)/lint/%.tidied: %.c $(WINE)/obj/%.o .clang-tidy
	clang-tidy --quiet $< -- --target=$(MINGW) -isystem /usr/$(MINGW)/include -isystem $(WINDOWS)/include \
	    $(WINE_CPPFLAGS) -std=c11 -fno-caret-diagnostics -Xclang -analyzer-config -Xclang max-nodes=$(TIDY_NODES)
	@mkdir -p $(@D) && touch $@

# ---- Installing ----------------------------------------------------------------------------------

COMMANDS := $(basename $(notdir $(wildcard compiler/commands/*.c)))
PROJECT := runtime/examples/project

# All that is installed, as calls of $(1)_copy, $(1)_fill and so on, each with a folder and files.
define installed
$(call $(1)_copy,$(BINDIR),$(BUILD)/bin/kiln $(BUILD)/bin/kiln-device,755)
$(call $(1)_copy,$(INCLUDEDIR)/kiln,$(wildcard $(INCLUDE_DIRS:%=%/kiln/*.h)))
$(call $(1)_copy,$(LIBDIR),$(PUBLIC_ARCHIVES) $(PUBLIC_ARCHIVES:.a=.so.$(VERSION)) $(MODULES))
$(call $(1)_link,$(LIBDIR),$(PUBLIC_ARCHIVES:.a=.so) $(PUBLIC_ARCHIVES:.a=.so.$(ABI)))
$(call $(1)_fill,$(LIBDIR)/pkgconfig,$(wildcard runtime/*.pc.in runtime/*/*.pc.in))
$(call $(1)_fill,$(LIBDIR)/cmake/kiln,$(wildcard scripts/packaging/*.cmake.in))
$(call $(1)_copy,$(DATADIR)/kiln/amalgamation,$(AMALGAMATION))
$(call $(1)_copy,$(DATADIR)/bash-completion/completions,scripts/packaging/kiln.bash)
$(call $(1)_fill,$(UNITDIR),scripts/packaging/kiln-update.service.in)
$(call $(1)_copy,$(DOCDIR),README.md LICENSE)
$(call $(1)_copy,$(DOCDIR)/docs,$(wildcard docs/*.*))
$(if $(wildcard docs/internals),$(call $(1)_copy,$(DOCDIR)/docs/internals,$(wildcard docs/internals/*)))
$(call $(1)_copy,$(DOCDIR)/example,$(wildcard $(PROJECT)/Makefile $(PROJECT)/CMakeLists.txt $(PROJECT)/*.c))
$(call $(1)_copy,$(DOCDIR)/example/kernels,$(wildcard $(PROJECT)/kernels/*))
$(if $(MANDIR),$(call $(1)_man,$(MANDIR)/man1,kiln.1 kiln-device.1 $(COMMANDS:%=kiln-%.1)))
endef

put_copy = install -D -m $(or $(3),644) -t "$(DESTDIR)$(1)" $(2)
put_link = cp -Pf $(2) "$(DESTDIR)$(1)"
put_fill = for template in $(2); do VERSION=$(VERSION) PREFIX="$(PREFIX)" BINDIR="$(BINDIR)" \
    LIBDIR="$(LIBDIR)" INCLUDEDIR="$(INCLUDEDIR)" \
    scripts/packaging/fill $$template "$(DESTDIR)$(1)" || exit; done
put_man = for page in $(2); do scripts/packaging/man-page $(BUILD)/bin/kiln \
    "$(DESTDIR)$(1)/$$page" || exit; done

remove_copy = for file in $(notdir $(2:.in=)); do rm -f "$(DESTDIR)$(1)/$$file" || exit; done
remove_link = $(remove_copy)
remove_fill = $(remove_copy)
remove_man = $(remove_copy)

install: $(PRODUCTS) ## install under PREFIX and LIBDIR, staged in DESTDIR
	$(call installed,put)

uninstall: ## remove what install put there, given the same variables
	$(call installed,remove)
	for folder in "$(INCLUDEDIR)/kiln" "$(LIBDIR)/cmake/kiln" "$(DOCDIR)/example/kernels" \
	    "$(DOCDIR)/example" "$(DOCDIR)/docs/internals" "$(DOCDIR)/docs" "$(DOCDIR)" \
	    "$(DATADIR)/kiln/amalgamation" "$(DATADIR)/kiln"; \
	    do rmdir "$(DESTDIR)$$folder" 2>/dev/null || true; done

dist: ## pack the last commit, with its two files, as kiln-VERSION.tar.gz
	scripts/make-dist $(BUILD)/kiln-$(VERSION).tar.gz

clean: ## remove all output
	rm -rf $(BUILD)

help: ## list these targets
	@sed -n 's/^\([a-z-]*\):.*## /\1\t/p' Makefile | expand -t 12

-include $(shell find $(BUILD)/obj $(WINE)/obj -name '*.d' 2>/dev/null)
