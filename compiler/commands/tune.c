#include "cache/fail.h"
#include "cache/system.h"
#include "compiler/additions.h"
#include "compiler/commands/commands.h"
#include "compiler/interrupt.h"
#include "compiler/overwrite.h"
#include "compiler/tune/report.h"
#include "compiler/worker/devices.h"

static struct tuning_run read_settings(const struct cli *cli)
{
    struct tuning_run run = {.path = cli_required(cli, "output"),
                             .level = KILN_TUNING_NORMAL,
                             .budget = cli_number(cli, "budget", 0, UINT32_MAX, 0),
                             .quiet = cli_flag(cli, "quiet")};
    const char *level = cli_value(cli, "level");
    if (level && !kiln_level_from_text(&run.level, level))
        cli_misuse(cli, "--level takes none, rapid, normal, exhaustive, or 0 to 3, not \"%s\"",
                   level);
    return run;
}

static kiln_status check_launches(const struct library *library, struct cli *cli,
                                  kiln_error **error)
{
    struct kiln_texts launched = {0};
    KILN_EACH (struct program *, program, library->programs)
        KILN_EACH (const struct kiln_variant, variant, (*program)->variants)
            KILN_EACH (const struct kiln_launch, launch, variant->launches)
                PUSH(&cli->arena, launched, launch->kernel);
    if (!launched.count)
        return KILN_FAIL(error, KILN_ERROR_NOT_FOUND,
                         "%s has nothing to tune: declare `launches` with `args` in its manifest",
                         cli->operands.items[0]);
    const struct kiln_texts wanted = cli_values(cli, "kernel");
    KILN_EACH (const char *, name, wanted)
        if (!texts_contain(&launched, *name))
            return KILN_FAIL(error, KILN_ERROR_NOT_FOUND, "no launch of \"%s\" is declared%s",
                             *name, suggestion(*name, launched.items, launched.count).text);
    return KILN_OK;
}

/* Saving first shows at once, not after the first search, that the file cannot be written. */
static kiln_status try_saving(struct tuning_run *run, kiln_error **error)
{
    if (run->tunings.count && !tuning_run_count(run, JOB_LEFT))
        return KILN_OK;
    return kiln_tunings_record(&run->tunings, NULL, run->path, error);
}

static kiln_status tune_macros(struct tuning_run *run, struct library *library,
                               struct devices devices, struct pool *pool, struct cli *cli,
                               kiln_error **error)
{
    run->candidate_sets = macro_jobs_make(library, devices, cli_values(cli, "kernel"), &cli->arena);
    if (!cli_flag(cli, "force"))
        macro_jobs_resume(run->candidate_sets, &run->tunings, run->level);
    kiln_status status = KILN_OK;
    if (run->level != KILN_TUNING_NONE && (status = try_saving(run, error)) == KILN_OK)
        status = tuning_run_candidate_sets(run, pool, &cli->arena, error);
    /* It is the winners whose local sizes are tuned. */
    KILN_EACH (const struct macro_job, job, run->candidate_sets)
        if (job->state == JOB_TUNED || job->state == JOB_STORED)
            PUSH(&library->arena, library->tunings, job->result.tuning);
    return status;
}

static kiln_status tune_sizes(struct tuning_run *run, const struct library *library,
                              struct devices devices, struct pool *pool, struct cli *cli,
                              kiln_error **error)
{
    run->jobs = tuning_jobs_make(library, devices, cli_values(cli, "kernel"), &cli->arena);
    if (!cli_flag(cli, "force"))
        tuning_jobs_resume(run->jobs, &run->tunings, run->level);
    if (run->level == KILN_TUNING_NONE || interrupted())
        return KILN_OK;
    const kiln_status status = try_saving(run, error);
    return status == KILN_OK ? tuning_run_jobs(run, pool, &cli->arena, error) : status;
}

static kiln_status tune(struct tuning_run *run, struct library *library, struct cli *cli,
                        unsigned timeout, kiln_error **error)
{
    struct pool *pool;
    struct devices devices;
    kiln_status status = pool_create(&pool, (struct pool_settings){1, timeout, NULL}, error);
    if (status == KILN_OK)
        status = devices_find(&devices, pool, cli_values(cli, "device"), &cli->arena, error);
    run->start = kiln_system_nanoseconds();
    if (status == KILN_OK)
        status = tune_macros(run, library, devices, pool, cli, error);
    if (status == KILN_OK)
        status = tune_sizes(run, library, devices, pool, cli, error);
    pool_free(pool);
    return status;
}

static int run_command(struct cli *cli)
{
    struct tuning_run run = read_settings(cli);
    const unsigned timeout = cli_timeout(cli);
    const struct library_additions additions = cli_additions(cli);
    struct library library = {0};
    kiln_error *error = NULL;
    kiln_status status = library_load(&library, cli->operands.items[0], &additions, &error);
    if (status == KILN_OK)
        status = check_launches(&library, cli, &error);
    if (status == KILN_OK)
        status = output_prepare(run.path, library.inputs, &error);
    if (status == KILN_OK)
        status = kiln_tunings_load_if_present(&run.tunings, run.path, &error);
    if (status == KILN_OK)
        status = tune(&run, &library, cli, timeout, &error);

    if (status != KILN_OK)
        print_error(error);
    else if (cli_flag(cli, "json"))
        tuning_run_print_json(&run);
    else if (!run.quiet)
        tuning_run_print(&run, &cli->arena);
    const bool done = status == KILN_OK && !tuning_run_count(&run, JOB_FAILED);
    kiln_tunings_release(&run.tunings);
    library_release(&library);
    return done ? EXIT_DONE : EXIT_FAILED;
}

const struct command command_tune = {
    .name = "tune",
    .usage = "INPUT -o FILE [OPTIONS]",
    .summary = "find the fastest macros and local sizes for the declared launches",
    .description =
        "Compares the candidates of each program that has `tune`, then times local sizes\n"
        "for every declared launch that has `args`, on every device here. INPUT is a\n"
        "folder, a manifest or a bundle. Each result is merged into FILE as it is found,\n"
        "and a later run goes on from there. `kiln build --tuning FILE` puts the results\n"
        "in a bundle.\n"
        "\n"
        "Macros are tuned again when the source, the candidates, their launches or the\n"
        "tolerance change. A higher level or --force tunes everything again. A variant\n"
        "has one winner on a device, chosen by the sum of its launches' times. If a later\n"
        "driver cannot build it or has no room for it, applications get the default.\n"
        "\n"
        "A `zeros` buffer gets test data of the kernel's parameter type. If the driver\n"
        "then crashes, as on a bad index, tuning starts again with zeros.\n",
    .options =
        (const struct cli_option[]){
            {"output", 'o', "FILE", "the tuning file to add to"},
            {"level", 0, "LEVEL", "none, rapid, normal, exhaustive, or 0 to 3 (default: normal)"},
            {"budget", 0, "SECONDS",
             "stop at the first result after this long (default: 0: never)"},
            {"kernel", 0, "NAME", "only what launches this kernel; repeatable"},
            OPTION_DEVICE,
            OPTION_DEFINE,
            OPTION_INCLUDE,
            OPTION_OPTIONS,
            OPTION_CL,
            {"force", 0, NULL, "tune again what has a result"},
            OPTION_TIMEOUT,
            OPTION_QUIET,
            OPTION_JSON,
            {0}},
    .least_operands = 1,
    .most_operands = 1,
    .run = run_command,
};
