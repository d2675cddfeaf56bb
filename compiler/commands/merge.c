#include "compiler/merge/merge.h"

#include "cache/bundle/check.h"
#include "cache/bundle/remembered.h"
#include "cache/fail.h"
#include "cache/rewrite.h"
#include "compiler/cache/entries.h"
#include "compiler/commands/commands.h"
#include "compiler/interrupt.h"
#include "compiler/overwrite.h"
#include "runtime/host/drivers/driver_code.h"

#include <sys/stat.h>

static bool is_folder(const char *path)
{
    struct stat info;
    return !stat(path, &info) && S_ISDIR(info.st_mode);
}

/* Only time is lost with it, so one that is damaged is passed over. */
static void add_own_code(struct merge *merge, struct cli *cli, const struct kiln_local *local)
{
    const char *path = must(kiln_local_path(local, kiln_local_driver_code_key(), &cli->arena));
    struct kiln_bundle *bundle;
    if (kiln_local_open(&bundle, path, NULL) != KILN_OK)
        return;
    if (kiln_bundle_check_all(bundle, NULL) == KILN_OK)
        PUSH(&cli->arena, merge->inputs, (struct merge_input){.path = path});
    kiln_bundle_close(bundle);
}

static kiln_status add_cache(struct merge *merge, struct cli *cli, const char *folder,
                             kiln_error **error)
{
    const struct kiln_local local = {.folder = FORMAT(&cli->arena, "%s", folder)};
    struct kiln_local_files files;
    const kiln_status status = cache_list(&files, &local, &cli->arena, error);
    const size_t before = merge->inputs.count;
    KILN_EACH (const struct kiln_local_file, file, files)
        PUSH(&cli->arena, merge->inputs, (struct merge_input){file->path, .cached = true});
    if (status == KILN_OK && merge->inputs.count == before)
        print_warning("%s is a folder, but holds no entry of a local cache", folder);
    else
        add_own_code(merge, cli, &local);
    return status;
}

/* Bundles go first, so that an outdated cache entry yields to them. */
static kiln_status list_inputs(struct merge *merge, struct cli *cli, kiln_error **error)
{
    KILN_EACH (const char *, path, cli->operands)
        if (!is_folder(*path))
            PUSH(&cli->arena, merge->inputs, (struct merge_input){.path = *path});
    kiln_status status = KILN_OK;
    KILN_EACH (const char *, path, cli->operands)
        if (status == KILN_OK && is_folder(*path))
            status = add_cache(merge, cli, *path, error);
    return status;
}

/* Without --level, the one that the bundles agree on. */
static unsigned choose_level(const struct cli *cli)
{
    unsigned levels = 0; /* a bit for each */
    KILN_EACH (const char *, path, cli->operands) {
        struct kiln_bundle *bundle = NULL;
        if (!cli_flag(cli, "level") && kiln_bundle_open(&bundle, *path, NULL) == KILN_OK &&
            bundle->level <= 9)
            levels |= 1U << bundle->level;
        kiln_bundle_close(bundle);
    }
    return __builtin_popcount(levels) == 1 ? (unsigned)__builtin_ctz(levels) : cli_level(cli);
}

static bool has_source(const char *path)
{
    struct kiln_bundle *bundle = NULL;
    const bool has = kiln_bundle_open(&bundle, path, NULL) == KILN_OK &&
                     !kiln_bundle_remembers(bundle, KILN_NO_SOURCE);
    kiln_bundle_close(bundle);
    return has;
}

static void summarise(const struct cli *cli, const struct merge *merge, const char *output)
{
    struct stat info = {0};
    stat(output, &info);
    const size_t variants = library_variant_count(&merge->library);
    if (cli_flag(cli, "json"))
        print_json(json_pack("{so sI sI sI sI}", "output", json_text(output), "variant_count",
                             (json_int_t)variants, "target_count", (json_int_t)merge->targets.count,
                             "entry_count", (json_int_t)merge->choices.count, "size",
                             (json_int_t)info.st_size));
    else if (!cli_flag(cli, "quiet"))
        print_line("%s: %zu variant%s, %zu target%s, %zu entr%s, %s", output, variants,
                   plural(variants), merge->targets.count, plural(merge->targets.count),
                   merge->choices.count, merge->choices.count == 1 ? "y" : "ies",
                   format_size((uint64_t)info.st_size).text);
}

static int run(struct cli *cli)
{
    const char *output = cli_required(cli, "output");
    const unsigned level = choose_level(cli);
    struct merge merge = {.keep = cli_values(cli, "keep"),
                          .drop = cli_values(cli, "drop"),
                          .no_source = cli_flag(cli, "no-source")};
    if (texts_contain(&merge.keep, "") || texts_contain(&merge.drop, ""))
        cli_misuse(cli, "--keep and --drop need a part of a target's name");
    KILN_EACH (const char *, path, cli->operands)
        if (merge.no_source && same_file(*path, output) && has_source(output))
            cli_misuse(cli,
                       "--no-source would drop the source from %s itself: write to another file",
                       output);
    struct kiln_rewrite rewrite = {0};
    KILN_EACH (const char *, path, cli->operands)
        if (!rewrite.path && same_file(*path, output))
            kiln_rewrite_begin(&rewrite, output, REWRITE_MILLISECONDS);
    struct kiln_writer *writer = NULL;
    kiln_error *error = NULL;
    kiln_status status = list_inputs(&merge, cli, &error);
    if (status == KILN_OK && !merge.inputs.count)
        status = KILN_FAIL(&error, KILN_ERROR_NOT_FOUND, "there is nothing to merge");
    if (status == KILN_OK)
        status = may_write_bundle(output, &error);
    if (status == KILN_OK)
        status = output_prepare(output, (struct kiln_texts){0}, &error);
    if (status == KILN_OK)
        status = kiln_writer_create(&writer, output, level, 0666, &error);
    if (status == KILN_OK)
        status = merge_bundles(&merge, writer, &error);
    interrupts_hold();
    if (status == KILN_OK)
        status = kiln_rewrite_check(&rewrite, &error);
    if (status == KILN_OK)
        status = kiln_writer_commit(writer, true, &error);
    kiln_rewrite_end(&rewrite);
    interrupts_release();
    if (status == KILN_OK)
        summarise(cli, &merge, output);
    kiln_writer_free(writer);
    merge_release(&merge);
    return status == KILN_OK ? EXIT_DONE : (int)print_error(error);
}

const struct command command_merge = {
    .name = "merge",
    .usage = "INPUT... -o OUT.kiln [OPTIONS]",
    .summary = "join bundles and local caches, and keep or drop targets",
    .description =
        "Joins bundles, and folders of the local cache, storing shared data once. It needs\n"
        "no device, and OUT.kiln may be one of the inputs. With one input, it converts a\n"
        "bundle of an earlier format.\n"
        "\n"
        "A program whose source or options differ between two bundles is a conflict, and\n"
        "nothing is written. Of two binaries for one variant and target, the more finished\n"
        "one is kept, or else the first.\n"
        "\n"
        "TEXT is part of a platform name, device name or driver version, or the first\n"
        "eight or more digits of a target's key.\n",
    .options =
        (const struct cli_option[]){
            {"output", 'o', "FILE", "the bundle to write"},
            {"keep", 0, "TEXT", "keep only the targets that match; repeatable"},
            {"drop", 0, "TEXT", "leave out the targets that match; repeatable"},
            {"no-source", 0, NULL, "drop what `kiln build --no-source` leaves out"},
            OPTION_LEVEL,
            OPTION_JSON,
            OPTION_QUIET,
            {0},
        },
    .least_operands = 1,
    .most_operands = SIZE_MAX,
    .run = run,
};
