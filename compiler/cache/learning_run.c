#include "compiler/cache/learning_run.h"

#include "compiler/cache/await.h"
#include "compiler/cache/entries.h"
#include "compiler/print.h"
#include "runtime/core/local/learned.h"
#include "runtime/core/settings.h"
#include "runtime/layer/learn/home.h"
#include "runtime/layer/learn/work_queue.h"

#include <kiln/kiln.h>
#include <stdlib.h>

struct kiln_local learning_run_begin(struct kiln_arena *arena)
{
    struct kiln_local named = {0};
    must_succeed(kiln_local_configure(&named, NULL, 0));
    const char *folder = kiln_home_choose(named.folder, arena);
    if (folder)
        must_succeed(!setenv(KILN_RUN_LEARN, "1", 1));
    else
        print_warning("nothing will be learned, since %s: set KILN_CACHE_DIR to a folder that only "
                      "you can write to",
                      named.folder ? FORMAT(arena, "%s is not yours alone", named.folder)
                                   : "you have no cache folder that is yours alone");
    free(named.folder);
    return (struct kiln_local){.folder = folder ? FORMAT(arena, "%s", folder) : NULL};
}

/* How many of the builds are stored, and how many of those will hit. */
struct progress {
    size_t stored, ready;
};

/* The command's devices are not known here, so an entry for any target counts. */
static struct progress read_progress(const struct kiln_local *local, const struct kiln_map *missed,
                                     struct kiln_arena *arena)
{
    struct kiln_local_files files;
    struct kiln_map stored = {0}, ready = {0};
    struct progress progress = {0};
    cache_list(&files, local, arena, NULL);
    KILN_EACH (const struct kiln_local_file, file, files) {
        struct kiln_arena scratch = {0};
        struct kiln_variant variant;
        const struct kiln_learning learning = kiln_learning_open(local, file->key, &scratch);
        if (kiln_learning_variant(&variant, &learning, &scratch) &&
            kiln_map_get(missed, variant.key)) {
            progress.stored += set_add(&stored, variant.key);
            if (kiln_entry_has_binary(&learning.entry) || learning.entry.failure)
                progress.ready += set_add(&ready, variant.key);
        }
        kiln_bundle_close(learning.bundle);
        kiln_arena_release(&scratch);
    }
    kiln_map_release(&stored);
    kiln_map_release(&ready);
    return progress;
}

void learning_run_end(const struct kiln_local *local, const struct events *events, bool wait,
                      struct kiln_arena *arena)
{
    struct kiln_map missed = {0};
    size_t count = 0;
    KILN_EACH (const struct kiln_event, event, *events)
        if (event->kind == KILN_EVENT_MISS && event->reason != KILN_REASON_UNKEYABLE &&
            event->reason != KILN_REASON_DISABLED)
            count += set_add(&missed, event->variant);
    bool ended = true;
    if (count && kiln_work_queue_is_busy(local)) {
        print_problem("compiling %zu build%s for the next run%s", count, plural(count),
                      wait ? "; Ctrl-C leaves that to the background" : ", in the background");
        ended = wait && await_cache_jobs(local);
    }
    if (count && ended) {
        const struct progress progress = read_progress(local, &missed, arena);
        if (progress.ready < count)
            print_warning("%zu of %zu build%s will miss again: %s", count - progress.ready, count,
                          plural(count),
                          progress.stored > progress.ready
                              ? "see `kiln cache`, or run `kiln cache finish`"
                              : "it failed, or could not be stored; KILN_LOG=1 may say why");
    }
    kiln_map_release(&missed);
}
