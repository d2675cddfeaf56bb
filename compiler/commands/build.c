#include "cache/bundle/remembered.h"
#include "cache/fail.h"
#include "cache/output.h"
#include "cache/system.h"
#include "compiler/additions.h"
#include "compiler/build/depfile.h"
#include "compiler/build/remembered.h"
#include "compiler/build/setup.h"
#include "compiler/build/summary.h"
#include "compiler/commands/commands.h"
#include "compiler/interrupt.h"
#include "compiler/overwrite.h"

#include <stdlib.h>

static void read_shard(struct build_settings *settings, const struct cli *cli)
{
    const char *text = cli_value(cli, "shard");
    if (!text)
        return;
    char *end;
    const unsigned long shard = strtoul(text, &end, 10);
    const unsigned long shards = *end == '/' ? strtoul(end + 1, &end, 10) : 0;
    if (*end || !shard || shard > shards || shards > UINT16_MAX)
        cli_misuse(cli, "--shard takes I/N, with I from 1 to N, not \"%s\"", text);
    settings->shard = (unsigned)shard - 1;
    settings->shards = (unsigned)shards;
}

static struct build_settings read_settings(const struct cli *cli)
{
    struct build_settings settings = {
        .output = cli_required(cli, "output"),
        .level = cli_level(cli),
        .jobs = cli_jobs(cli),
        .finishing = cli_flag(cli, "keep-ir") ? FINISH_KEEPING_IR : FINISH_FULLY,
        .force = cli_flag(cli, "force"),
        .prune = cli_flag(cli, "prune") || cli_flag(cli, "source-only"),
        .driver_code = cli_flag(cli, "driver-code"),
        .no_driver_code = cli_flag(cli, "no-driver-code"),
        .keep_going = cli_flag(cli, "keep-going"),
        .keeps_work = true,
        .quiet = cli_flag(cli, "quiet"),
    };
    read_shard(&settings, cli);
    if (cli_flag(cli, "source-only") && cli_flag(cli, "device"))
        cli_misuse(cli, "--source-only builds for no device, so it takes no --device");
    if (cli_flag(cli, "source-only") && cli_flag(cli, "target"))
        cli_misuse(cli, "--source-only builds for no target, so it takes no --target");
    if (cli_flag(cli, "depfile") && same_file(cli_value(cli, "depfile"), settings.output))
        cli_misuse(cli, "--depfile and --output name the same file");
    if (cli_flag(cli, "keep-ir") && cli_flag(cli, "no-keep-ir"))
        cli_misuse(cli, "give --keep-ir or --no-keep-ir, not both");
    if (settings.driver_code && settings.no_driver_code)
        cli_misuse(cli, "give --driver-code or --no-driver-code, not both");
    if (cli_flag(cli, "all-candidates") && cli_flag(cli, "winners-only"))
        cli_misuse(cli, "give --all-candidates or --winners-only, not both");
    if (cli_flag(cli, "no-source") && (cli_flag(cli, "keep-ir") || cli_flag(cli, "source-only")))
        cli_misuse(cli, "--no-source goes with neither --keep-ir nor --source-only");
    if (settings.shards && same_file(cli->operands.items[0], settings.output))
        cli_misuse(cli, "--shard would drop the other parts of its input: write to another file");
    return settings;
}

/* A bundle that is the input gives its settings, unless the command line has others. */
static void recall_settings(struct build_settings *settings, const struct kiln_bundle *bundle,
                            const struct cli *cli)
{
    if (!cli_flag(cli, "level") && bundle->level <= 9)
        settings->level = bundle->level;
    if (!cli_flag(cli, "no-keep-ir") && !cli_flag(cli, "no-source") && remembered_keep_ir(bundle))
        settings->finishing = FINISH_KEEPING_IR;
    if (!settings->driver_code && kiln_bundle_remembers(bundle, NO_DRIVER_CODE))
        settings->no_driver_code = true;
}

/* A bundle with no source can be trimmed, or given tunings, but nothing can be compiled for it. */
static kiln_status settle_source(struct library *library, const struct cli *cli, kiln_error **error)
{
    const char *input = cli->operands.items[0];
    if (library->no_source && (cli_flag(cli, "source-only") || cli_flag(cli, "keep-ir")))
        return KILN_FAIL(error, KILN_ERROR_ARGUMENT,
                         "%s was built with --no-source, so it has no source and no IR to keep",
                         input);
    if (!library->no_source && cli_flag(cli, "no-source") &&
        same_file(input, cli_value(cli, "output")))
        return KILN_FAIL(error, KILN_ERROR_ARGUMENT,
                         "--no-source would drop the source from %s itself: write to another file",
                         input);
    library->no_source |= cli_flag(cli, "no-source");
    return KILN_OK;
}

static kiln_status read_inputs(struct library *library, struct cli *cli, kiln_error **error)
{
    const struct library_additions additions = cli_additions(cli);
    kiln_status status = library_load(library, cli->operands.items[0], &additions, error);
    if (status == KILN_OK)
        status = settle_source(library, cli, error);
    return status == KILN_OK ? setup_tunings(library, cli, error) : status;
}

static kiln_status prepare_outputs(struct kiln_buffer *depfile_text, const struct library *library,
                                   const struct cli *cli, kiln_error **error)
{
    const char *output = cli_value(cli, "output"), *depfile = cli_value(cli, "depfile");
    /* A bundle may replace itself, and is then the first of the inputs. */
    const size_t own = library->bundle != NULL;
    kiln_status status = output_prepare(
        output, (struct kiln_texts){library->inputs.items + own, library->inputs.count - own},
        error);
    if (status == KILN_OK)
        status = may_write_bundle(output, error);
    if (status != KILN_OK || !depfile)
        return status;
    status = output_prepare(depfile, library->inputs, error);
    if (status == KILN_OK)
        status = may_write_other(depfile, "the depfile", error);
    return status == KILN_OK ? depfile_make(depfile_text, depfile, output, library->inputs, error)
                             : status;
}

/* Asks again, since only now can a file system that ignores letter case show the two to be one. */
static kiln_status save_depfile(const char *path, const struct kiln_buffer *text,
                                kiln_error **error)
{
    const kiln_status status = may_write_other(path, "the depfile", error);
    return status == KILN_OK ? kiln_output_save(path, kiln_buffer_bytes(text), error) : status;
}

/* No compiler sees a source-only library until it is on a user's machine. */
static void warn_of_gaps(const struct library *library, bool source_only)
{
    KILN_EACH (struct program *, item, library->programs) {
        const struct program *program = *item;
        const struct kiln_program *record = &program->record;
        if (program_is_unbuilt(program, source_only) && !record->kernels.count &&
            !record->provides.count && !program->found.count)
            print_warning("%s lists no `kernels` or `provides`, so this bundle serves them only as "
                          "%s:KERNEL",
                          record->name, record->name);
    }
}

static kiln_status build(struct build_summary *summary, struct library *library, struct cli *cli,
                         const struct build_settings *settings, unsigned timeout,
                         kiln_error **error)
{
    struct pool *pool = NULL;
    kiln_status status = KILN_OK;
    warn_of_gaps(library, cli_flag(cli, "source-only"));
    if (!cli_flag(cli, "source-only"))
        status = pool_create(&pool, (struct pool_settings){settings->jobs, timeout, NULL}, error);
    const struct target_choice choice = setup_targets(library, cli);
    if (pool)
        status = targets_find(&summary->devices, pool, &choice, &cli->arena, error);
    if (status == KILN_OK)
        status = build_library(summary->result, library, summary->devices, pool, settings, error);
    pool_free(pool);
    compile_times_save_for_user(summary->result->times);
    return status;
}

static int run(struct cli *cli)
{
    const uint64_t start = kiln_system_nanoseconds();
    struct build_settings settings = read_settings(cli);
    const unsigned timeout = cli_timeout(cli);
    struct library library = {.needs_no_source = true};
    struct build_result result = {.report.warnings = cli_warnings(cli)};
    struct build_summary summary = {&result, &library, 1, .output = settings.output};
    struct kiln_buffer depfile = {0};
    kiln_error *error = NULL;

    kiln_status status = read_inputs(&library, cli, &error);
    if (status == KILN_OK)
        status = prepare_outputs(&depfile, &library, cli, &error);
    if (library.bundle)
        recall_settings(&settings, library.bundle, cli);
    settings.all_candidates = setup_all_candidates(&library, cli);
    interrupts_hold();
    if (status == KILN_OK)
        status = build(&summary, &library, cli, &settings, timeout, &error);
    if (result.written && depfile.size)
        status = save_depfile(cli_value(cli, "depfile"), &depfile, &error);
    interrupts_release();

    summary.seconds = (double)(kiln_system_nanoseconds() - start) / 1e9;
    if (status != KILN_OK)
        print_error(error);
    else if (cli_flag(cli, "json"))
        summary_print_json(&summary);
    else if (!settings.quiet)
        summary_print(&summary);
    if (status == KILN_OK && !result.written)
        print_problem("%s was not written; --keep-going packs what did build", settings.output);
    const bool done = status == KILN_OK && !result.failed;
    kiln_buffer_release(&depfile);
    kiln_arena_release(&result.arena);
    library_release(&library);
    return done ? EXIT_DONE : EXIT_FAILED;
}

const struct command command_build = {
    .name = "build",
    .usage = "INPUT -o OUT.kiln [OPTIONS]",
    .summary = "compile a kernel library into a bundle",
    .description =
        "Compiles every variant of a library for every device here, or for the targets\n"
        "that --target or the manifest names. INPUT is a folder, a manifest, a source\n"
        "file or a bundle. Entries of an existing OUT.kiln that still hold are kept, for\n"
        "any target. After any failure the output is left as it was, and what did compile\n"
        "waits beside it, in .OUT.kiln.partial, for the next build.\n"
        "A bundle that is the INPUT gives its tunings, --level, --keep-ir and\n"
        "--all-candidates.\n",
    .options =
        (const struct cli_option[]){
            {"output", 'o', "FILE", "the bundle to write"},
            OPTION_DEVICE,
            OPTION_TARGET,
            OPTION_JOBS,
            OPTION_DEFINE,
            OPTION_INCLUDE,
            OPTION_OPTIONS,
            OPTION_CL,
            OPTION_WERROR,
            OPTION_NO_WARNINGS,
            {"tuning", 0, "FILE",
             "store the results of `kiln tune`, and build for them; repeatable"},
            {"no-tuning", 0, NULL, "drop the tunings that INPUT has or names"},
            {"all-candidates", 0, NULL, "build every value of tuned macros, not only the winners"},
            {"winners-only", 0, NULL, "build only the winners, although INPUT has every candidate"},
            {"keep-ir", 0, NULL, "on PoCL, compile new launch shapes at run time"},
            {"no-keep-ir", 0, NULL, "finish fully, although INPUT was built with --keep-ir"},
            {"driver-code", 0, NULL,
             "also carry the code that NVIDIA's driver compiles for itself"},
            {"no-driver-code", 0, NULL, "carry neither that nor the entries of Mesa's cache"},
            {"source-only", 0, NULL, "pack no binaries, and drop those of OUT; needs no device"},
            {"no-source", 0, NULL, "pack no source text, logs or IR that can be dropped"},
            {"keep-going", 'k', NULL, "pack what did build, and still exit with 1"},
            {"force", 0, NULL, "reuse nothing"},
            {"prune", 0, NULL, "drop the targets that are not built here"},
            {"shard", 0, "I/N", "build only part I of N, from 1; `kiln merge` joins the parts"},
            {"depfile", 0, "FILE", "write the list of inputs, for Make or Ninja"},
            OPTION_LEVEL,
            OPTION_TIMEOUT,
            OPTION_QUIET,
            OPTION_JSON,
            {0}},
    .least_operands = 1,
    .most_operands = 1,
    .run = run,
};
