/* libkiln: where programs come from, on a real driver. */
#include "cache/bundle/bundle.h"
#include "cache/bundle/check.h"
#include "cache/file.h"
#include "tests/unit/runtime_rig.h"

#include <fcntl.h>
#include <pthread.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

RIG_SUITE(runtime_serve);

enum {
    THREADS = 16
};

static void assert_miss(const char *options, int answer, kiln_reason reason, const char *detail)
{
    cr_assert_eq(rig_answer("sum", options), answer);
    const kiln_report *report = rig_report("sum.cl", options);
    cr_assert_eq(report->origin, KILN_ORIGIN_SOURCE);
    cr_assert_str_eq(kiln_reason_text(report->reason), kiln_reason_text(reason));
    cr_assert(strstr(report->detail, detail), "the detail is %s", report->detail);
}

static int answer_of_text(const char *source, const char *options, const char *kernel)
{
    cl_program program;
    cr_assert(!kiln_build_program(&program, rig_runtime, source, options, NULL));
    const int answer = rig_run(clCreateKernel(program, kernel, NULL));
    clReleaseProgram(program);
    return answer;
}

Test(runtime_serve, hits_are_reported_and_counted_once)
{
    rig_pack("a.kiln", RIG_BINARIES);
    rig_open("a.kiln", KILN_FLAG_STRICT);
    cr_assert_eq(rig_answer("sum", "-DN=1"), 111);
    cr_assert_eq(rig_answer("sum", "  -D N=1"), 111);
    cr_assert_eq(rig_answer("sum", "-DN=2"), 112);
    cr_assert_eq(rig_answer("sum.cl:twin", "-DN=1"), 1);
    cr_assert_eq(rig_answer("other.cl:twin", NULL), 2);
    const kiln_report *report = rig_report("sum.cl", "-DN=1");
    cr_assert(report->origin == KILN_ORIGIN_BUNDLE && !report->reason && !*report->detail);
    cr_assert_str_eq(report->program, "sum.cl");
    cr_assert_str_eq(report->options, "-DBASE=100 -DN=1");
    cr_assert(strlen(report->key) == 32 && report->nanoseconds);

    cl_kernel kernel;
    rig_refused(kiln_create_kernel(&kernel, rig_runtime, "sum.cl:none", "-DN=1", &rig_error),
                KILN_ERROR_NOT_FOUND, "none");
    rig_refused(kiln_create_kernel(&kernel, rig_runtime, "sum", "-DN=3", &rig_error),
                KILN_ERROR_MISS, "unknown-variant");
    const kiln_stats stats = rig_stats();
    cr_assert(stats.from_bundle == 3 && stats.failed == 1 && !stats.from_source);
    cr_assert_geq(stats.load_nanoseconds, report->nanoseconds);

    kiln_stats older = {.size = offsetof(kiln_stats, from_cache), .failed = 99};
    cr_assert(!kiln_get_stats(&older, rig_runtime, NULL));
    cr_assert(older.from_bundle == 3 && older.failed == 99);
}

Test(runtime_serve, from_unaligned_memory_and_past_close)
{
    rig_pack("a.kiln", RIG_BINARIES);
    struct kiln_arena arena = {0};
    struct kiln_bytes file;
    cr_assert(!kiln_file_read(&file, "a.kiln", &arena, NULL));
    const void *bytes = memmove((uint8_t *)file.data + 1, file.data, file.size);
    cr_assert(!kiln_open_memory(&rig_runtime, bytes, file.size, rig_device.context, rig_device.id,
                                NULL, NULL));
    cl_kernel kernel;
    cr_assert(!kiln_create_kernel(&kernel, rig_runtime, "sum", "-DN=2", NULL));
    cr_assert_eq(rig_stats().from_bundle, 1);
    rig_open("", 0);
    kiln_arena_release(&arena);
    cr_assert_eq(rig_run(kernel), 112);

    const kiln_report *report;
    cl_program foreign =
        clCreateProgramWithSource(rig_device.context, 1, &(const char *){" "}, NULL, NULL);
    rig_refused(kiln_get_report(&report, rig_runtime, foreign, &rig_error), KILN_ERROR_NOT_FOUND,
                "not from this runtime");
    clReleaseProgram(foreign);
}

/* The driver soon puts a new program where a freed one was. */
Test(runtime_serve, a_twin_from_another_runtime_is_not_taken_for_a_freed_program)
{
    rig_open("", 0);
    kiln_runtime *runtimes[2] = {rig_runtime};
    cr_assert(!kiln_open(&runtimes[1], "", rig_device.context, rig_device.id, NULL, NULL));
    for (int i = 0; i < 12; i++) {
        cl_program program;
        const kiln_report *report;
        cr_assert(
            !kiln_build_program(&program, runtimes[i % 2], "kernel void k(void) {}", "", NULL));
        cr_assert(!kiln_get_report(&report, runtimes[i % 2], program, NULL));
        cr_assert_eq(kiln_get_report(&report, runtimes[!(i % 2)], program, NULL),
                     KILN_ERROR_NOT_FOUND);
        clReleaseProgram(program);
    }
    kiln_close(runtimes[1]);
}

static void damage_binaries(const char *path)
{
    struct kiln_bundle *bundle;
    const int fd = open(path, O_WRONLY);
    cr_assert(fd >= 0 && !kiln_bundle_open(&bundle, path, NULL));
    for (uint64_t i = 0; i < kiln_bundle_count(bundle, KILN_BINARIES); i++) {
        struct kiln_blob blob;
        struct kiln_extent extent;
        cr_assert(!kiln_bundle_row(&blob, bundle, KILN_BINARIES, i, NULL));
        /* It fails once the block that it shares with an earlier one is damaged. */
        if (kiln_bundle_extent(&extent, bundle, &blob, NULL) == KILN_OK)
            cr_assert_eq(pwrite(fd, "damage", 6, (off_t)extent.offset + 8), 6);
    }
    kiln_bundle_close(bundle);
    close(fd);
}

Test(runtime_serve, each_miss_falls_back_with_its_reason)
{
    rig_pack("a.kiln", RIG_SOURCES);
    rig_open("a.kiln", 0);
    assert_miss("-DN=1", 111, KILN_REASON_NOT_BUILT, "sources only");
    rig_pack("a.kiln", RIG_OTHER_DRIVER);
    rig_open("a.kiln", 0);
    assert_miss("-DN=1", 111, KILN_REASON_OTHER_TARGET, "driver version is");
    rig_pack("a.kiln", RIG_JUNK);
    rig_open("a.kiln", 0);
#ifndef KILN_CORE_ONLY
    assert_miss("-DN=1", 111, KILN_REASON_REJECTED, "refused");
#else
    assert_miss("-DN=1", 111, KILN_REASON_REJECTED, "no bitcode");
#endif
    assert_miss("-DN=3", 113, KILN_REASON_UNKNOWN_VARIANT, "these options");
    const kiln_stats stats = rig_stats();
    cr_assert(stats.from_source == 2 && stats.source_nanoseconds && !stats.load_nanoseconds);
    rig_open("a.kiln", 0); /* the last runtime may still hold the sound block that it read */
    damage_binaries("a.kiln");
    assert_miss("-DN=2", 112, KILN_REASON_DAMAGED, "checksum");
    cr_assert_eq(rig_stats().from_source, 1);
}

Test(runtime_serve, a_refused_binary_gives_way_to_the_spare_and_the_next_bundle)
{
    rig_pack("spares.kiln", RIG_JUNK_AND_SPARES);
    rig_pack("junk.kiln", RIG_JUNK);
    setenv("KILN_BUNDLE", "junk.kiln:spares.kiln", 1);
    rig_open(NULL, KILN_FLAG_STRICT);
    cr_assert_eq(rig_answer("sum", "-DN=1"), 111);
    cr_assert_eq(rig_report("sum.cl", "-DN=1")->reason, KILN_REASON_NONE);
}

Test(runtime_serve, disable_beats_strict_as_flag_and_as_variable)
{
    rig_pack("a.kiln", RIG_JUNK);
    rig_open("a.kiln", KILN_FLAG_STRICT | KILN_FLAG_DISABLE);
    assert_miss("-DN=1", 111, KILN_REASON_DISABLED, "off");
    setenv("KILN_STRICT", "1", 1);
    setenv("KILN_DISABLE", "0", 1);
    rig_open("a.kiln", 0);
    cl_program program;
    rig_refused(kiln_get_program(&program, rig_runtime, "sum.cl", "-DN=1", &rig_error),
                KILN_ERROR_MISS, "rejected");
    setenv("KILN_DISABLE", "1", 1);
    rig_open("a.kiln", 0);
    assert_miss("-DN=1", 111, KILN_REASON_DISABLED, "off");
}

Test(runtime_serve, the_log_has_a_line_for_each_program)
{
    rig_pack("a.kiln", RIG_BINARIES);
    const int saved = dup(STDERR_FILENO), log = creat("log", 0666);
    cr_assert_eq(dup2(log, STDERR_FILENO), STDERR_FILENO);
    for (int round = 0; round < 3; round++) {
        setenv("KILN_LOG", round == 2 ? "1" : "", 1);
        rig_open("a.kiln", round == 1 ? KILN_FLAG_LOG : 0);
        rig_report("sum.cl", round == 2 ? "-DN=3" : "-DN=1");
        rig_report("sum.cl", round == 2 ? "-DN=3" : "-DN=1");
    }
    dup2(saved, STDERR_FILENO);
    struct kiln_arena arena = {0};
    struct kiln_bytes text;
    cr_assert(!kiln_file_read(&text, "log", &arena, NULL));
    int end = 0;
    sscanf((const char *)text.data,
           "kiln: hit sum.cl [-DBASE=100 -DN=1]: from the bundle, %*f m%*[^\n]\n"
           "kiln: miss sum.cl [-DBASE=100 -DN=3]: unknown-variant (%*[^)]), built from source, "
           "%*f m%*[^\n]\n%n",
           &end);
    cr_assert(end && (size_t)end == text.size, "the log is %s", text.data);
    kiln_arena_release(&arena);
}

#ifndef KILN_CORE_ONLY
/* The text of these two has an #include. */
Test(runtime_serve, source_text_hits_by_content)
{
    rig_pack("a.kiln", RIG_BINARIES);
    rig_open("a.kiln", 0);
    struct kiln_arena arena = {0};
    struct kiln_bytes file;
    cr_assert(!kiln_file_read(&file, "library/sum.cl", &arena, NULL));
    const char *source = (const char *)file.data, *options = "-DN=1 -Ilibrary/include -DBASE=100";
    cr_assert_eq(answer_of_text(source, options, "sum"), 111);
    cr_assert_eq(rig_stats().from_bundle, 1);
    rig_write("library/include/step.h", "#define STEP 20\n");
    cr_assert_eq(answer_of_text(source, options, "sum"), 121);
    cr_assert_eq(rig_stats().from_source, 1);
    kiln_arena_release(&arena);
}

static cl_uint context_references(void)
{
    cl_uint count;
    cr_assert(!clGetContextInfo(rig_device.context, CL_CONTEXT_REFERENCE_COUNT, sizeof count,
                                &count, NULL));
    return count;
}

Test(runtime_serve, each_build_of_a_text_is_a_program_of_its_own)
{
    rig_pack("a.kiln", RIG_BINARIES);
    rig_open("a.kiln", KILN_FLAG_STRICT);
    struct kiln_arena arena = {0};
    struct kiln_bytes file;
    cr_assert(!kiln_file_read(&file, "library/sum.cl", &arena, NULL));
    cl_program programs[3];
    cr_assert(!kiln_get_program(&programs[0], rig_runtime, "sum.cl", "-DN=1", NULL));
    const cl_uint before = context_references();
    for (size_t i = 1; i < KILN_COUNT(programs); i++)
        cr_assert(!kiln_build_program(&programs[i], rig_runtime, (const char *)file.data,
                                      "-DN=1 -Ilibrary/include -DBASE=100", NULL));
    cr_assert(programs[1] != programs[0] && programs[2] != programs[0] &&
              programs[1] != programs[2]);
    cr_assert_eq(rig_stats().from_bundle, 3);

    /* A kernel keeps its program known to the runtime. */
    cl_kernel kernel = clCreateKernel(programs[2], "sum", NULL);
    for (size_t i = 0; i < KILN_COUNT(programs); i++)
        clReleaseProgram(programs[i]);
    size_t local = 0;
    cr_assert(!kiln_get_tuned_size(&local, rig_runtime, kernel, 1, &(size_t){64}, NULL));
    cr_assert_eq(local, 4);
    clReleaseKernel(kernel);
    cr_assert_eq(context_references(), before);
    kiln_arena_release(&arena);
}
#endif

Test(runtime_serve, what_cannot_be_keyed_is_built_each_time)
{
    const char *source = "#include \"library/include/step.h\"\nconstant char day[] = __DATE__;\n"
                         "kernel void k(global int *out) { out[0] = STEP; }";
    rig_open("", 0);
    cr_assert_eq(answer_of_text(source, "-I.", "k"), 10);
    rig_write("library/include/step.h", "#define STEP 20\n");
    cr_assert_eq(answer_of_text(source, "-I.", "k"), 20);
    rig_open("", KILN_FLAG_STRICT);
    cl_program program;
    rig_refused(kiln_build_program(&program, rig_runtime, source, NULL, &rig_error),
                KILN_ERROR_MISS, "unkeyable");
}

Test(runtime_serve, a_compile_error_carries_the_log_each_time)
{
    rig_open("", 0);
    for (int i = 0; i < 2; i++) {
        cl_program program;
        const kiln_status status = kiln_build_program(
            &program, rig_runtime, "kernel void k(void) { misspelt; }", NULL, &rig_error);
        cr_assert(strstr(kiln_error_log(rig_error), "misspelt"));
        cr_assert_eq(kiln_error_opencl(rig_error), CL_BUILD_PROGRAM_FAILURE);
        rig_refused(status, KILN_ERROR_BUILD, "does not compile");
    }
    cr_assert_eq(rig_stats().failed, 2);
}

#ifndef KILN_CORE_ONLY
Test(runtime_serve, the_kernel_path_wins_and_is_never_stale)
{
    rig_pack("a.kiln", RIG_BINARIES);
    rig_open("a.kiln", 0);
    cr_assert_eq(rig_answer("sum", "-DN=1"), 111);
    cr_assert(!kiln_set_kernel_path(rig_runtime, "library", NULL));
    cr_assert_eq(rig_report("sum.cl", "-DN=2")->origin, KILN_ORIGIN_BUNDLE);

    /* Only the header is there, with its size and time unchanged. */
    struct stat old;
    cr_assert(!unlink("library/sum.cl") && !stat("library/include/step.h", &old));
    rig_write("library/include/step.h", "#define STEP 20\n");
    utimensat(AT_FDCWD, "library/include/step.h", (struct timespec[]){old.st_atim, old.st_mtim}, 0);
    cr_assert_eq(rig_answer("sum", "-DN=1"), 121);
    cr_assert(!kiln_set_kernel_path(rig_runtime, "", NULL));
    cr_assert_eq(rig_answer("sum", "-DN=1"), 111);
}

Test(runtime_serve, the_kernel_path_serves_with_no_bundle)
{
    rig_open_with("", &(kiln_options){sizeof(kiln_options), .kernel_path = "library"});
    const char *options = "-DBASE=100 -DN=1 -Iinclude";
    cr_assert_eq(rig_answer("sum.cl:sum", options), 111);
    cr_assert_eq(rig_report("sum.cl", options)->reason, KILN_REASON_NO_BUNDLE);
    cl_kernel kernel;
    rig_refused(kiln_create_kernel(&kernel, rig_runtime, "none.cl:sum", NULL, &rig_error),
                KILN_ERROR_NOT_FOUND, "none.cl");
}
#endif

struct asker {
    pthread_t thread;
    pthread_barrier_t *start;
    const char *options;
    cl_kernel kernel;
};

static void *ask_at_once(void *argument)
{
    struct asker *asker = argument;
    pthread_barrier_wait(asker->start);
    kiln_create_kernel(&asker->kernel, rig_runtime, "sum", asker->options, NULL);
    return NULL;
}

Test(runtime_serve, sixteen_threads_share_one_load_and_one_build)
{
    rig_pack("a.kiln", RIG_BINARIES);
    rig_open("a.kiln", 0);
    pthread_barrier_t start;
    pthread_barrier_init(&start, NULL, THREADS);
    struct asker askers[THREADS];
    for (int i = 0; i < THREADS; i++) {
        askers[i] = (struct asker){.start = &start, .options = i % 2 ? "-DN=3" : "-DN=1"};
        cr_assert(!pthread_create(&askers[i].thread, NULL, ask_at_once, &askers[i]));
    }
    for (int i = 0; i < THREADS; i++)
        pthread_join(askers[i].thread, NULL);
    cl_program programs[THREADS];
    for (int i = 0; i < THREADS; i++) {
        cr_assert(!clGetKernelInfo(askers[i].kernel, CL_KERNEL_PROGRAM, sizeof *programs,
                                   &programs[i], NULL));
        cr_assert_eq(programs[i], programs[i % 2]);
        cr_assert_eq(rig_run(askers[i].kernel), i % 2 ? 113 : 111);
    }
    cr_assert(rig_stats().from_bundle == 1 && rig_stats().from_source == 1);
}

#ifndef KILN_CORE_ONLY
Test(runtime_serve, preload_loads_binaries_and_builds_nothing)
{
    const kiln_kernel_spec kernels[] = {
        {"none", NULL}, {"sum", "-DN=3"}, {"sum", "-DN=1"}, {"sum", "-DN=1"}, {"other", NULL}};
    rig_pack("a.kiln", RIG_BINARIES);
    rig_open("a.kiln", 0);
    cr_assert(!kiln_preload(rig_runtime, kernels, KILN_COUNT(kernels), NULL));
    for (int waited = 0; rig_stats().from_bundle < 2; waited++)
        cr_assert(waited < 6000 && !usleep(10000));
    cr_assert(!rig_stats().from_source && !rig_stats().failed);
    cr_assert_eq(rig_answer("sum", "-DN=1"), 111);
    cr_assert_eq(rig_answer("sum", "-DN=3"), 113);
    cr_assert_eq(rig_stats().from_bundle, 2);

    /* Asking for a kernel, and closing, while the loads are under way. */
    rig_open("a.kiln", 0);
    cr_assert(!kiln_preload(rig_runtime, kernels, KILN_COUNT(kernels), NULL));
    cr_assert_eq(rig_answer("other", NULL), 7);
    cr_assert(!kiln_preload(rig_runtime, &(kiln_kernel_spec){"sum", "-DN=2"}, 1, NULL));
}
#endif

Test(runtime_serve, a_tuned_size_is_for_one_variant_and_global_size)
{
    rig_pack("a.kiln", RIG_BINARIES);
    rig_open("a.kiln", 0);
    cl_kernel tuned, untuned;
    cr_assert(!kiln_create_kernel(&tuned, rig_runtime, "sum", "-DN=1", NULL));
    cr_assert(!kiln_create_kernel(&untuned, rig_runtime, "sum", "-DN=2", NULL));
    size_t local = 0;
    cr_assert(!kiln_get_tuned_size(&local, rig_runtime, tuned, 1, &(size_t){64}, NULL));
    cr_assert_eq(local, 4);
    rig_refused(kiln_get_tuned_size(&local, rig_runtime, tuned, 1, &(size_t){65}, &rig_error),
                KILN_ERROR_NOT_FOUND, "sum");
    rig_refused(kiln_get_tuned_size(&local, rig_runtime, untuned, 1, &(size_t){64}, &rig_error),
                KILN_ERROR_NOT_FOUND, "sum");
    rig_refused(kiln_get_tuned_size(&local, rig_runtime, tuned, 4, &local, &rig_error),
                KILN_ERROR_ARGUMENT, "out of range");
    clReleaseKernel(tuned);
    clReleaseKernel(untuned);
}

Test(runtime_serve, the_cache_options_beat_the_variables)
{
    rig_pack("a.kiln", RIG_SOURCES);
    setenv("KILN_CACHE_DIR", "unwanted", 1);
    setenv("KILN_CACHE_LIMIT", "1", 1);
    rig_open_with("a.kiln", &(kiln_options){sizeof(kiln_options), .cache_dir = ""});
    rig_report("sum.cl", "-DN=1");
    const kiln_options options = {sizeof options, .cache_dir = "cache", .cache_limit = 1 << 20};
    rig_open_with("a.kiln", &options);
    cr_assert(!chdir("library"));
    cr_assert_null(strstr(rig_report("sum.cl", "-DN=1")->detail, "local cache"));
    cr_assert(!chdir(".."));
    rig_open_with("a.kiln", &options);
    cr_assert(strstr(rig_report("sum.cl", "-DN=1")->detail, "kiln cache finish"));
    cr_assert_neq(access("unwanted", F_OK), 0);
}
