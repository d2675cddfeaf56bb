/*
 * startup BUNDLE DEVICE FOLDER RUNS RESULT.json SIDE...
 *
 * `kiln bench` for a run that must end in minutes, and with more sides. A SIDE is one of these:
 *
 *     NAME                  a side of `kiln bench`
 *     undeclared            the same launches, on binaries for which no launch was declared
 *     NAME=BUNDLE           another bundle of the same library
 *     NAME=BUNDLE=LIBKILN   the same, loaded by that libkiln.so
 *
 * One of the last two starts with a cold page cache if its name ends with -boot.
 */
#include "compiler/bench/comparison.h"
#include "compiler/library/names.h"
#include "compiler/serve.h"
#include "compiler/worker/devices.h"
#include "tests/bench/require.h"

#include <unistd.h>

enum {
    SLOW_RUNS = 3,
    SECONDS_EACH = 10,
    FIRST_SIDE = 6
};

struct bench {
    struct library library;
    struct pool *pool;
    struct device *device;
    unsigned jobs;
};

static struct side read_side(char *word, struct kiln_arena *arena)
{
    struct side side = {.name = strsep(&word, "="), .method = METHOD_KILN};
    const struct side *standard = side_named(sides_standard(arena), side.name);
    if (standard)
        return *standard;
    if (!strcmp(side.name, "undeclared")) {
        side.description = "as kiln, with no launch declared";
        return side;
    }
    if (!word)
        require_no(FORMAT(arena, "there is no side %s", side.name));
    side.binaries = strsep(&word, "=");
    side.libkiln = word;
    side.after_boot = name_ends_with(side.name, BOOT_SUFFIX);
    side.description = FORMAT(arena, "as kiln, with %s", word ? word : side.binaries);
    return side;
}

/* Changes the library. */
static void build_undeclared(struct side *side, struct bench *bench)
{
    KILN_EACH (struct program *, program, bench->library.programs)
        KILN_EACH (struct kiln_variant, variant, (*program)->variants)
            variant->launches.count = 0;
    require(side_build(&side->binaries, side->name, &bench->library, bench->device, FINISH_FULLY,
                       bench->pool, bench->jobs, &error));
}

int main(int argc, char **argv)
{
    serve_if_worker(argc, argv);
    if (argc <= FIRST_SIDE || atoi(argv[4]) < 1) {
        print_problem("run this through tests/bench/run");
        return EXIT_USAGE;
    }
    struct bench bench = {.jobs = (unsigned)sysconf(_SC_NPROCESSORS_ONLN)};
    struct kiln_arena *arena = &bench.library.arena;
    const char *filter = argv[2];
    struct devices devices;
    require(library_load(&bench.library, argv[1], NULL, &error));
    require(pool_create(&bench.pool, (struct pool_settings){bench.jobs, 0, argv[3]}, &error));
    require(devices_find(&devices, bench.pool, (struct kiln_texts){&filter, 1}, arena, &error));
    bench.device = devices.items;

    const unsigned runs = (unsigned)atoi(argv[4]);
    struct comparison comparison = {.bundle = argv[1],
                                    .device = bench.device,
                                    .quiet = true,
                                    .slow_runs = runs < SLOW_RUNS ? runs : SLOW_RUNS,
                                    .quick_runs = runs,
                                    .seconds_each = SECONDS_EACH};
    for (int i = FIRST_SIDE; i < argc; i++)
        PUSH(arena, comparison.sides, read_side(argv[i], arena));
    require(sides_build_plain(comparison.sides, &bench.library, bench.device, bench.pool,
                              bench.jobs, &error));
    struct side *undeclared = side_named(comparison.sides, "undeclared");
    if (undeclared)
        build_undeclared(undeclared, &bench);
    require(comparison_run(&comparison, bench.pool, arena, &error));
    pool_free(bench.pool);
    comparison_print(&comparison);

    json_t *result = comparison_json(&comparison);
    const bool passed =
        !json_dump_file(result, argv[5], JSON_INDENT(2)) && comparison_results_equal(&comparison);
    json_decref(result);
    library_release(&bench.library);
    return passed ? EXIT_DONE : EXIT_FAILED;
}
