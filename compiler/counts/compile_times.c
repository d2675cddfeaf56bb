#include "compiler/counts/compile_times.h"

#include "cache/system.h"
#include "compiler/memory.h"
#include "runtime/core/settings.h"
#include "runtime/host/counting.h"
#include "runtime/host/counts_file.h"
#include "runtime/layer/learn/home.h"

#include <stdlib.h>
#include <sys/resource.h>

#define T struct compile_time
KILN_SCHEMA(compile_time_schema, T,             //
            KILN_FIELD(1, KEY, T, entry, NULL), //
            KILN_FIELD(2, U64, T, nanoseconds, NULL));
#undef T

/*
 * A partial time is not added to the one before: no single run of a program need make all the
 * launches that were learned from many.
 */
static void save(struct compile_times times, const char *folder, enum kiln_counts_access access)
{
    struct kiln_counts_file file;
    if (!times.count || !kiln_counting_is_on() || !kiln_counts_open(&file, folder, access))
        return;
    KILN_EACH (const struct compile_time, time, times)
        if (!time->partial || time->nanoseconds > kiln_compile_time_get(file, time->entry))
            kiln_compile_time_put(file, time->entry, time->nanoseconds);
    kiln_counts_close(file);
}

void compile_times_save(struct compile_times times, const char *folder)
{
    save(times, folder, KILN_COUNTS_CREATE);
}

void compile_times_save_for_user(struct compile_times times)
{
    struct kiln_arena arena = {0};
    struct kiln_local named = {0};
    must_succeed(kiln_local_configure(&named, NULL, 0));
    const char *folder = named.folder || kiln_setting("KILN_LEARN", true)
                             ? kiln_home_choose(named.folder, &arena)
                             : NULL;
    if (folder && !kiln_setting("KILN_DISABLE", false))
        save(times, folder, named.folder ? KILN_COUNTS_CREATE : KILN_COUNTS_MAKE_FOLDER);
    free(named.folder);
    kiln_arena_release(&arena);
}

static uint64_t processor_time_of(int who)
{
    struct rusage usage = {0};
    getrusage(who, &usage);
    return (uint64_t)(usage.ru_utime.tv_sec + usage.ru_stime.tv_sec) * 1000000000 +
           (uint64_t)(usage.ru_utime.tv_usec + usage.ru_stime.tv_usec) * 1000;
}

struct stopwatch stopwatch_start(void)
{
    return (struct stopwatch){kiln_system_nanoseconds(),
                              processor_time_of(RUSAGE_SELF) + processor_time_of(RUSAGE_CHILDREN)};
}

uint64_t stopwatch_read(struct stopwatch start)
{
    const struct stopwatch now = stopwatch_start();
    const uint64_t wall = now.wall - start.wall, processor = now.processor - start.processor;
    return processor < wall ? processor : wall;
}
