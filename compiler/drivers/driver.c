#include "compiler/drivers/driver.h"

#include "cache/text.h"
#include "compiler/tree.h"
#include "runtime/host/counting.h"

#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

static const struct driver *const known[KILN_DRIVER_COUNT] = {
    [KILN_DRIVER_POCL] = &driver_pocl,
    [KILN_DRIVER_NVIDIA] = &driver_nvidia,
    [KILN_DRIVER_RUSTICL] = &driver_rusticl,
};

const struct driver *driver_of(const struct kiln_target *target)
{
    static const struct driver generic;
    const struct driver *driver = known[kiln_driver_of(target)];
    return driver ? driver : &generic;
}

void isolate_drivers(const char *cache)
{
    /* Were Kiln's layer set up for the whole machine, it would answer in the compiler's place. */
    static const char *const own[] = {"KILN_BUNDLE", "KILN_CACHE_DIR", "KILN_STRICT", "KILN_LOG",
                                      "KILN_DISABLE"};
    for (size_t i = 0; i < KILN_COUNT(own); i++)
        unsetenv(own[i]);
    must_succeed(!setenv("KILN_MACHINE", "0", 1) && !setenv(KILN_STATS_VARIABLE, "0", 1));
    for (size_t i = 0; i < KILN_DRIVER_COUNT; i++) {
        KILN_EACH_TEXT (name, kiln_traits[i].cache_variables)
            must_succeed(!setenv(name, cache, 1));
        if (known[i] && known[i]->prepare)
            known[i]->prepare();
    }
}

/* The index at the top stays each worker's own. With no hard links, each compiles them again. */
static void link_entries(const char *from, const char *to, struct kiln_arena *arena)
{
    struct tree tree;
    tree_list(&tree, from, TREE_STORED, arena, NULL);
    KILN_EACH (const struct tree_item, item, tree) {
        const char *path = FORMAT(arena, "%s/%s", to, item->depth ? item->name : "");
        if (item->type == KILN_FILE_FOLDER)
            mkdir(path, 0700);
        else if (item->depth > 1 && link(item->path, path))
            return;
    }
}

void share_start(const char *from, const char *to)
{
    struct kiln_arena arena = {0};
    for (size_t i = 0; i < KILN_DRIVER_COUNT; i++)
        if (known[i] && known[i]->start_folder)
            link_entries(FORMAT(&arena, "%s/%s", from, known[i]->start_folder),
                         FORMAT(&arena, "%s/%s", to, known[i]->start_folder), &arena);
    kiln_arena_release(&arena);
}
