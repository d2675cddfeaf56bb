#include "runtime/host/counting.h"

#include "runtime/core/identity/libraries.h"
#include "runtime/core/local/sandbox.h"
#include "runtime/core/local/store.h"
#include "runtime/core/local/user_folder.h"
#include "runtime/core/settings.h"
#include "runtime/host/counts_file.h"
#include "runtime/host/machine.h"

#include <errno.h>
#include <stdatomic.h>

_Static_assert(KILN_COUNTER_MISSES + KILN_REASON_CRASHED <= KILN_COUNTERS, "each reason is stored");

bool kiln_counting_is_on(void)
{
    return kiln_setting(KILN_STATS_VARIABLE, true);
}

const struct kiln_device *kiln_counted_device(const struct kiln_counted *build)
{
    static const struct kiln_device unknown = {.target.platform_name = ""};
    return build->hits.count ? build->hits.items->device : &unknown;
}

/* A family's binary stands for the compile that this very device would have made. */
static struct kiln_key entry_of(const struct kiln_counted *build)
{
    return kiln_entry_key(build->wanted->key, build->hits.items->device->key);
}

/* With several devices the first stands for all, since a driver may compile once for them. */
static void count_hit(uint64_t *values, const struct kiln_counted *build,
                      struct kiln_counts_file file)
{
    const struct kiln_hit *hit = build->hits.items;
    const bool of_machine = hit->bundle == hit->machine;
    values[of_machine                   ? KILN_COUNTER_MACHINE_HITS
           : hit->bundle == hit->cached ? KILN_COUNTER_CACHE_HITS
                                        : KILN_COUNTER_BUNDLE_HITS] = 1;
    /* An object or a library saves nothing until its link hits, and that one's time includes it. */
    if (!kiln_unit_is_executable(&build->wanted->unit))
        return;
    uint64_t compile = of_machine ? kiln_machine_compile_time(hit->machine) : 0;
    if (!compile)
        compile = kiln_compile_time_get(file, entry_of(build));
    values[KILN_COUNTER_UNTIMED_HITS] = !compile;
    values[KILN_COUNTER_COMPILE_TIME] = compile;
    values[KILN_COUNTER_HIT_TIME] = compile ? build->report->nanoseconds : 0;
}

/*
 * Only a build's first miss is timed: the driver's own cache may answer the later ones. Nor is one
 * that has also spent time on a binary that failed.
 */
static void count_miss(uint64_t *values, const struct kiln_counted *build,
                       struct kiln_counts_file file)
{
    const kiln_report *report = build->report;
    values[KILN_COUNTER_MISSES + report->reason - 1] = 1;
    values[KILN_COUNTER_MISS_TIME] = report->nanoseconds;
    if (build->status == KILN_OK && report->reason <= KILN_REASON_NOT_BUILT &&
        build->hits.count == 1 && !kiln_compile_time_get(file, entry_of(build)))
        kiln_compile_time_put(file, entry_of(build), report->nanoseconds);
}

/*
 * A program that only ever hits has no cache yet. But what the user has removed stays removed: a
 * folder is not made again by a process that has counted, nor in a home that has gone.
 */
static bool open_counts(struct kiln_counts_file *out, const char *folder, bool is_named)
{
    static atomic_bool has_counted;
    bool opened = kiln_counts_open(out, folder, KILN_COUNTS_CREATE);
    if (!opened && errno == ENOENT && !has_counted) {
        struct kiln_arena arena = {0};
        const char *usual = is_named ? folder : kiln_user_folder(&arena);
        opened = usual && !strcmp(usual, folder) &&
                 kiln_counts_open(out, folder, KILN_COUNTS_MAKE_FOLDER);
        kiln_arena_release(&arena);
    }
    if (opened)
        has_counted = true;
    return opened;
}

static void count(const char *folder, bool is_named, const struct kiln_counted *build)
{
    const int saved = errno;
    struct kiln_counts_file file;
    if (open_counts(&file, folder, is_named)) {
        struct kiln_counts counts = {0};
        const char *name = kiln_application_name();
        memcpy(counts.application.name, name, strlen(name));
        counts.values[KILN_COUNTER_FIRST_DATE] = counts.values[KILN_COUNTER_LAST_DATE] =
            (uint64_t)kiln_system_now().tv_sec;
        (build->report->reason ? count_miss : count_hit)(counts.values, build, file);
        kiln_counts_add(file, &counts);
        kiln_counts_close(file);
    }
    errno = saved;
}

void kiln_count_in_folder(const char *folder, const struct kiln_counted *build)
{
    count(folder, false, build);
}

/*
 * A hit that was marked has asked already. A program that names a folder may store under a filter
 * of its own, but that need not allow the calls that counting makes.
 */
static bool may_count(const struct kiln_resolver *resolver, const struct kiln_counted *build)
{
    const bool marked = !build->report->reason && build->hits.items->marked;
    return (marked || kiln_store_may_write(resolver, kiln_counted_device(build))) &&
           (resolver->learn || !resolver->filters || !kiln_is_sandboxed());
}

static bool environment_names_folder(void)
{
    const char *folder = kiln_system_variable("KILN_CACHE_DIR");
    return folder && *folder;
}

static bool counts_in_cache(const struct kiln_resolver *resolver, const struct kiln_counted *build)
{
    return resolver->local.folder && !(resolver->flags & KILN_FLAG_DISABLE) &&
           kiln_counting_is_on() && may_count(resolver, build);
}

void kiln_count_in_cache(const struct kiln_resolver *resolver, const struct kiln_counted *build)
{
    if (counts_in_cache(resolver, build))
        count(resolver->local.folder, environment_names_folder(), build);
}

/* Whether a layer sees libkiln's source builds, and counts them in the environment's folder. */
static bool is_under_counting_layer(void)
{
    if (!environment_names_folder() && !kiln_setting("KILN_LEARN", true) &&
        !kiln_setting(KILN_RUN_LEARN, false))
        return false;
    if (kiln_is_watched())
        return !kiln_system_variable(KILN_RECORD_JOURNAL);
    struct kiln_arena arena = {0};
    struct kiln_libraries loaded;
    const bool found = kiln_setting("KILN_MACHINE", true) &&
                       kiln_libraries_loaded(&loaded, &arena) &&
                       kiln_library_named(loaded, "libkiln-machine.so");
    kiln_arena_release(&arena);
    return found;
}

void kiln_count_for_library(const struct kiln_resolver *resolver, const kiln_report *report,
                            kiln_status status, const struct kiln_wanted *wanted,
                            const struct kiln_hits *hits)
{
    const struct kiln_counted build = {report, status, wanted, *hits};
    const bool by_program = resolver->local.by_program;
    const bool reached_driver = report->reason && status != KILN_ERROR_MISS;
    if (counts_in_cache(resolver, &build) &&
        (by_program || !reached_driver || !is_under_counting_layer()))
        count(resolver->local.folder, by_program || environment_names_folder(), &build);
}
