#include "cache/fail.h"
#include "compiler/bench/rivals.h"
#include "compiler/bench/workload.h"
#include "compiler/commands/commands.h"
#include "compiler/worker/devices.h"

struct bench {
    struct cli *cli;
    struct library library;
    struct pool *pool;
    struct kiln_texts against; /* the contenders' names; empty for all */
    unsigned rounds, jobs;
    json_t *results; /* or NULL, for tables */
    bool unequal;
};

static struct kiln_texts read_against(struct cli *cli)
{
    struct kiln_texts names = {0}, known = {0};
    for (size_t i = 0; i < RIVAL_COUNT; i++)
        PUSH(&cli->arena, known, rivals[i].name);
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

static void report(struct bench *bench, const struct contest *contest)
{
    if (bench->results)
        json_array_append_new(bench->results, contest_json(contest));
    else
        contest_print(contest);
    if (!strcmp(contest->file_system, "tmpfs"))
        print_warning("the driver caches were in memory, which flatters every row: give --dir a "
                      "folder on a disk");
    KILN_EACH (const struct contender, contender, contest->contenders) {
        KILN_EACH (const char *, launch, contender->differing)
            print_problem("%s: the results of \"%s\" differ from those of the first \"%s\" run",
                          *launch, contender->name, contest->contenders.items[0].name);
        bench->unequal |= contender->differing.count > 0;
    }
}

static kiln_status bench_device(struct bench *bench, struct device *device, kiln_error **error)
{
    struct kiln_arena *arena = &bench->cli->arena;
    struct contest contest = {.bundle = bench->library.bundle->path,
                              .device = device,
                              .rounds = bench->rounds,
                              .quiet = cli_flag(bench->cli, "quiet")};
    kiln_status status = KILN_OK;
    for (size_t i = 0; status == KILN_OK && i < RIVAL_COUNT; i++) {
        struct contender contender = rivals[i];
        if (bench->against.count && contender.method != METHOD_KILN &&
            !texts_contain(&bench->against, contender.name))
            continue;
        contender.binaries = contest.bundle;
        if (i == RIVAL_PLAIN) {
            if (!contest.quiet)
                print_note("making plain binaries for %s", device->target.device_name);
            contender.binaries = FORMAT(arena, "%s/plain.kiln", pool_scratch(bench->pool));
            status = rivals_build(contender.binaries, &bench->library, device, FINISH_NOTHING,
                                  bench->pool, bench->jobs, error);
        }
        PUSH(arena, contest.contenders, contender);
    }
    if (status == KILN_OK)
        status = contest_run(&contest, bench->pool, arena, error);
    if (status == KILN_OK)
        report(bench, &contest);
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
        if (!workload_of(&bench->library, devices.items[i].key).count)
            continue;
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
        "launch has finished, less one steady launch of each. Every run is a new process\n"
        "with a driver cache of its own. Exits with 1 if the runs' results differ.\n",
    .options =
        (const struct cli_option[]){
            {"against", 0, "NAMES",
             "compare with some of source,plain,warm,floor,preload (default: all)"},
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
