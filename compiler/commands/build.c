#include "cache/fail.h"
#include "cache/output.h"
#include "compiler/additions.h"
#include "compiler/build/depfile.h"
#include "compiler/build/summary.h"
#include "compiler/commands/commands.h"
#include "compiler/interrupt.h"
#include "compiler/overwrite.h"
#include "compiler/tune/import.h"
#include "compiler/worker/devices.h"
#include "runtime/clock.h"

#include <stdlib.h>
#include <unistd.h>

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
        .keep_going = cli_flag(cli, "keep-going"),
        .quiet = cli_flag(cli, "quiet"),
    };
    read_shard(&settings, cli);
    if (cli_flag(cli, "source-only") && cli_flag(cli, "device"))
        cli_misuse(cli, "--source-only builds for no device, so it takes no --device");
    if (cli_flag(cli, "depfile") && !strcmp(cli_value(cli, "depfile"), settings.output))
        cli_misuse(cli, "--depfile and --output name the same file");
    if (settings.shards && same_file(cli->operands.items[0], settings.output))
        cli_misuse(cli, "--shard would drop the other parts of its input: write to another file");
    return settings;
}

static kiln_status protect_inputs(const struct library *library, const char *path,
                                  kiln_error **error)
{
    if (!path || access(path, F_OK))
        return KILN_OK;
    KILN_EACH (const char *, name, library->inputs)
        if (same_file(*name, path))
            return KILN_FAIL(error, KILN_ERROR_ARGUMENT,
                             "%s is one of the inputs: write to another file", path);
    return KILN_OK;
}

static kiln_status read_inputs(struct library *library, struct kiln_buffer *depfile,
                               struct cli *cli, const char *output, kiln_error **error)
{
    const struct library_additions additions = cli_additions(cli);
    kiln_status status = library_load(library, cli->operands.items[0], &additions, error);
    const struct kiln_texts tunings = cli_values(cli, "tuning");
    for (size_t i = 0; status == KILN_OK && i < tunings.count; i++)
        status = library_import_tunings(library, tunings.items[i], error);
    if (status == KILN_OK && !library->bundle)
        status = protect_inputs(library, output, error);
    if (status == KILN_OK)
        status = may_write_bundle(output, error);
    if (status == KILN_OK)
        status = protect_inputs(library, cli_value(cli, "depfile"), error);
    if (status == KILN_OK && cli_flag(cli, "depfile"))
        status = depfile_make(depfile, output, library->inputs, error);
    return status;
}

/* No compiler sees a source-only library until it is on a user's machine. */
static void warn_of_gaps(const struct library *library)
{
    KILN_EACH (struct program *, item, library->programs) {
        const struct program *program = *item;
        if (!program->variants.count || program->variants.items[0].optional)
            continue;
        if (!program->record.kernels.count && !program->found.count)
            print_warning("%s lists no `kernels`, so this bundle serves them only as %s:KERNEL",
                          program->record.name, program->record.name);
        if (strstr(program->text, KILN_MISSING_INCLUDE))
            print_warning("%s has an #include that is not found, and builds only where that is in "
                          "a dead branch",
                          program->record.name);
    }
}

static kiln_status build(struct build_summary *summary, struct library *library, struct cli *cli,
                         const struct build_settings *settings, unsigned timeout,
                         kiln_error **error)
{
    struct pool *pool = NULL;
    kiln_status status = KILN_OK;
    if (cli_flag(cli, "source-only"))
        warn_of_gaps(library);
    else
        status = pool_create(&pool, (struct pool_settings){settings->jobs, timeout, NULL}, error);
    if (pool)
        status =
            devices_find(&summary->devices, pool, cli_values(cli, "device"), &cli->arena, error);
    if (status == KILN_OK)
        status = build_library(summary->result, library, summary->devices, pool, settings, error);
    pool_free(pool);
    return status;
}

static int run(struct cli *cli)
{
    const uint64_t start = kiln_nanoseconds();
    struct build_settings settings = read_settings(cli);
    const unsigned timeout = cli_timeout(cli);
    struct library library = {0};
    struct build_result result = {0};
    struct build_summary summary = {&result, &library, .output = settings.output};
    struct kiln_buffer depfile = {0};
    kiln_error *error = NULL;

    kiln_status status = read_inputs(&library, &depfile, cli, settings.output, &error);
    if (library.bundle && !cli_flag(cli, "level") && library.bundle->level <= 9)
        settings.level = library.bundle->level;
    interrupts_hold();
    if (status == KILN_OK)
        status = build(&summary, &library, cli, &settings, timeout, &error);
    if (result.written && depfile.size)
        status = kiln_output_save(cli_value(cli, "depfile"), kiln_buffer_bytes(&depfile), &error);
    interrupts_release();

    summary.seconds = (double)(kiln_nanoseconds() - start) / 1e9;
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
        "Compiles every variant of a library for every device here. INPUT is a folder, a\n"
        "manifest, a .cl file or a bundle. Entries of an existing OUT.kiln that still\n"
        "hold are reused for the devices here. After any failure the output is left as it\n"
        "was.\n",
    .options =
        (const struct cli_option[]){
            {"output", 'o', "FILE", "the bundle to write"},
            OPTION_DEVICE,
            OPTION_JOBS,
            OPTION_DEFINE,
            OPTION_INCLUDE,
            OPTION_OPTIONS,
            {"tuning", 0, "FILE",
             "store the results of `kiln tune`, and build for them; repeatable"},
            {"keep-ir", 0, NULL,
             "keep PoCL's bitcode, so that new launch shapes compile at run time"},
            {"source-only", 0, NULL, "pack the library with no binaries; needs no device"},
            {"keep-going", 'k', NULL, "pack what did build, and still exit with 1"},
            {"force", 0, NULL, "reuse nothing"},
            {"prune", 0, NULL, "drop the other targets of a bundle that is the INPUT"},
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
