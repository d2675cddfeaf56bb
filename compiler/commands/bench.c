#include "cache/fail.h"
#include "compiler/bench/comparison.h"
#include "compiler/bench/workload.h"
#include "compiler/commands/commands.h"
#include "compiler/worker/devices.h"
#include "runtime/host/drivers/code_cache.h"
#include "runtime/host/drivers/known_caches.h"

enum {
    QUICK_RUNS = 3 /* in each round: short runs are the noisy ones, and cost little */
};

struct bench {
    struct cli *cli;
    struct library library;
    struct pool *pool;
    struct kiln_texts against; /* the sides' names; empty for all */
    unsigned rounds, jobs;
    json_t *results;          /* or NULL, for tables */
    size_t without_arguments; /* of the declared launches, on the device at hand */
    bool unequal;
};

static struct kiln_texts read_against(struct cli *cli)
{
    struct kiln_texts names = {0}, known = {0};
    const struct sides sides = sides_standard(&cli->arena);
    KILN_EACH (const struct side, side, sides)
        if (!side->after_boot)
            PUSH(&cli->arena, known, side->name);
    const struct kiln_texts lists = cli_values(cli, "against");
    char *rest = FORMAT(&cli->arena, "%s", texts_join(&lists, ",", &cli->arena));
    for (const char *name; (name = strtok_r(rest, ", ", &rest));) {
        if (!texts_contain(&known, name))
            cli_misuse(cli, "--against takes some of %s, not \"%s\"",
                       texts_join(&known, ", ", &cli->arena), name);
        PUSH(&cli->arena, names, name);
    }
    return names;
}

/* A side that starts after boot goes with the one whose name it extends. */
static struct sides choose_sides(const struct bench *bench, const struct device *device,
                                 struct kiln_arena *arena)
{
    const bool has_private_cache = kiln_code_cache_of(kiln_traits_of(&device->target));
    const struct sides standard = sides_standard(arena);
    struct sides chosen = {0};
    KILN_EACH (const struct side, side, standard) {
        const size_t length = strlen(side->name) - (side->after_boot ? strlen(BOOT_SUFFIX) : 0);
        const bool named =
            !bench->against.count || side->method == METHOD_KILN ||
            texts_contain(&bench->against, FORMAT(arena, "%.*s", (int)length, side->name));
        if (named && (!side->read_only || has_private_cache) &&
            (!side->after_boot || cli_flag(bench->cli, "boot")))
            PUSH(arena, chosen, *side);
    }
    return chosen;
}

static void report(struct bench *bench, const struct comparison *comparison)
{
    if (bench->results)
        json_array_append_new(bench->results, comparison_json(comparison));
    else
        comparison_print(comparison);
    if (bench->without_arguments)
        print_warning("%zu launch%s no `args`, and ran on zeros or not at all: "
                      "give them in the manifest, or record with `kiln record --values`",
                      bench->without_arguments, bench->without_arguments == 1 ? " has" : "es have");
    if (!strcmp(comparison->file_system, "tmpfs"))
        print_warning("the drivers' caches were on a file system in memory, so every time is too "
                      "good: give --dir a folder on a disk");
    KILN_EACH (const struct side, side, comparison->sides)
        KILN_EACH (const char *, launch, side->differing)
            print_problem("%s: the results of \"%s\" differ from those of the first \"%s\" run",
                          *launch, side->name, comparison->sides.items[0].name);
    bench->unequal |= !comparison_results_equal(comparison);
}

static kiln_status bench_device(struct bench *bench, struct device *device, kiln_error **error)
{
    struct kiln_arena *arena = &bench->cli->arena;
    struct comparison comparison = {.bundle = bench->library.bundle->path,
                                    .device = device,
                                    .sides = choose_sides(bench, device, arena),
                                    .quiet = cli_flag(bench->cli, "quiet"),
                                    .slow_runs = bench->rounds,
                                    .quick_runs = bench->rounds * QUICK_RUNS};
    if (!comparison.quiet &&
        (side_named(comparison.sides, "plain") || side_named(comparison.sides, "plain-warm")))
        print_note("making plain binaries for %s", device->target.device_name);
    kiln_status status = sides_build_plain(comparison.sides, &bench->library, device, bench->pool,
                                           bench->jobs, error);
    if (status == KILN_OK)
        status = comparison_run(&comparison, bench->pool, arena, error);
    if (status == KILN_OK)
        report(bench, &comparison);
    return status;
}

static kiln_status bench_devices(struct bench *bench, kiln_error **error)
{
    struct cli *cli = bench->cli;
    struct devices devices;
    size_t measured = 0;
    kiln_status status =
        devices_find(&devices, bench->pool, cli_values(cli, "device"), &cli->arena, error);
    for (size_t i = 0; status == KILN_OK && i < devices.count; i++) {
        const struct kiln_device device = device_for_resolver(&devices.items[i]);
        const struct workload steps = workload_of(&bench->library, &device);
        if (!steps.count)
            continue;
        bench->without_arguments = 0;
        KILN_EACH (const struct step, step, steps)
            bench->without_arguments += !step->runs && step->variant->launches.count;
        if (measured++ && !bench->results)
            print_line("%s", "");
        status = bench_device(bench, &devices.items[i], error);
    }
    if (status == KILN_OK && !measured)
        return KILN_FAIL(error, KILN_ERROR_MISS,
                         "%s has no binary for a device here: see `kiln explain`",
                         bench->library.bundle->path);
    return status;
}

static int run(struct cli *cli)
{
    struct bench bench = {.cli = cli,
                          .against = read_against(cli),
                          .rounds = (unsigned)cli_number(cli, "rounds", 1, 1000, 3),
                          .jobs = cli_jobs(cli)};
    const struct pool_settings settings = {
        bench.jobs, cli_timeout(cli), cli_flag(cli, "dir") ? cli_value(cli, "dir") : "/var/tmp"};
    bench.results = cli_flag(cli, "json") ? json_array() : NULL;
    kiln_error *error = NULL;
    kiln_status status = kiln_bundle_open(&bench.library.bundle, cli->operands.items[0], &error);
    if (status == KILN_OK)
        status = library_unpack(&bench.library, bench.library.bundle, &error);
    if (status == KILN_OK)
        status = pool_create(&bench.pool, settings, &error);
    if (status == KILN_OK)
        status = bench_devices(&bench, &error);
    pool_free(bench.pool);
    if (status == KILN_OK && bench.results)
        print_json(json_pack("{sO}", "devices", bench.results));
    json_decref(bench.results);
    library_release(&bench.library);
    return status != KILN_OK ? print_error(error) : bench.unequal ? EXIT_FAILED : EXIT_DONE;
}

const struct command command_bench = {
    .name = "bench",
    .usage = "BUNDLE [OPTIONS]",
    .summary = "measure start-up beside the alternatives",
    .description =
        "Measures start-up: the time from opening the bundle until each kernel's first\n"
        "launch has finished, less one steady launch of each. Beside it stand the same\n"
        "with the context, and the whole process. Every run is a new process with a\n"
        "driver cache of its own. Exits with 1 if a launch fails or results differ.\n"
        "It runs a variant's declared launches, or else every kernel. A launch with no\n"
        "`args` runs on zeros, and one that takes an image or a struct is only created.\n"
        "`kiln record --values` gives launches their `args`.\n",
    .options =
        (const struct cli_option[]){
            {"against", 0, "NAMES",
             "compare with some of source,plain,warm,plain-warm,floor,preload"},
            {"boot", 0, NULL, "also measure with a cold page cache, as after boot"},
            {"rounds", 0, "N", "measure everything N times, in turns (default: 3)"},
            {"dir", 0, "FOLDER", "keep the driver caches here, on a disk (default: /var/tmp)"},
            OPTION_DEVICE,
            OPTION_JOBS,
            OPTION_TIMEOUT,
            OPTION_QUIET,
            OPTION_JSON,
            {0}},
    .least_operands = 1,
    .most_operands = 1,
    .run = run,
};
