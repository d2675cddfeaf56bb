#include "compiler/bench/rivals.h"

#include "compiler/build/build.h"

const struct contender rivals[RIVAL_COUNT] = {
    {"source", "built from source, empty driver cache", METHOD_SOURCE, .slow = true},
    {"plain", "the driver's binaries as it gives them", METHOD_BINARIES, .slow = true},
    {"warm", "built from source, driver cache filled", METHOD_SOURCE, .warm = true},
    {"floor", "Kiln's binaries, already in memory", METHOD_BINARIES, .slow = false},
    {"kiln", "the bundle, one kernel at a time", METHOD_KILN, .slow = false},
    {"preload", "the bundle, with kiln_preload()", METHOD_PRELOAD, .slow = false},
};

kiln_status rivals_build(const char *path, struct library *library, struct device *device,
                         enum finishing finishing, struct pool *pool, unsigned jobs,
                         kiln_error **error)
{
    const struct build_settings settings = {.output = path,
                                            .jobs = jobs,
                                            .finishing = finishing,
                                            .force = true,
                                            .prune = true,
                                            .keep_going = true,
                                            .quiet = true};
    struct build_result result = {0};
    const kiln_status status =
        build_library(&result, library, (struct devices){device, 1}, pool, &settings, error);
    kiln_arena_release(&result.arena);
    return status;
}
