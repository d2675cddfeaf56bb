#include "cache/bundle/remembered.h"
#include "cache/fail.h"
#include "cache/output.h"
#include "cache/temporary.h"
#include "compiler/build/remembered.h"
#include "compiler/commands/commands.h"
#include "compiler/match.h"
#include "compiler/overwrite.h"
#include "compiler/tune/export.h"
#include "runtime/core/catalog/catalog.h"

#include <dirent.h>
#include <sys/stat.h>

/* An empty folder has nobody's work to overwrite, and no link that leads out of it. */
static bool is_vacant(const char *path)
{
    DIR *folder = opendir(path);
    struct stat info;
    if (!folder)
        return lstat(path, &info) != 0;
    bool empty = true;
    for (const struct dirent *item; empty && (item = readdir(folder));)
        empty = !strcmp(item->d_name, ".") || !strcmp(item->d_name, "..");
    closedir(folder);
    return empty;
}

static void warn_of_flag(const struct kiln_bundle *bundle, const char *flag)
{
    print_warning("%s was built with --%s, which the extracted folder does not remember: give it "
                  "again when you build that",
                  bundle->path, flag);
}

static kiln_status extract_library(const struct kiln_bundle *bundle, const char *folder,
                                   kiln_error **error)
{
    kiln_temporary_sweep(folder);
    if (!is_vacant(folder))
        return KILN_FAIL(error, KILN_ERROR_IO, "%s exists already: name a new or empty folder",
                         folder);
    struct library library = {0};
    kiln_status status = library_unpack(&library, bundle, error);
    if (status == KILN_OK)
        status = library_export_tunings(&library, folder, error);
    if (status == KILN_OK)
        status = library_save(&library, folder, error);
    if (status == KILN_OK && remembered_keep_ir(bundle))
        warn_of_flag(bundle, "keep-ir");
    if (status == KILN_OK && kiln_bundle_remembers(bundle, ALL_CANDIDATES))
        warn_of_flag(bundle, ALL_CANDIDATES);
    library_release(&library);
    return status;
}

static kiln_status find_variant(struct kiln_key *out, struct cli *cli, struct kiln_bundle *bundle,
                                const struct kiln_target *target, kiln_error **error)
{
    const struct kiln_resolver resolver = {.bundles = &bundle, .bundle_count = 1};
    const struct kiln_catalog catalog = {&resolver, NULL, &cli->arena, target};
    const char *name = cli_value(cli, "binary"), *program = name, *kernel;
    struct kiln_blob row;
    struct kiln_wanted wanted;
    kiln_status status = KILN_OK;
    if (kiln_bundle_find(&row, bundle, KILN_PROGRAMS, kiln_key_of_text(name), NULL) != KILN_OK)
        status = kiln_catalog_kernel(&program, &kernel, &catalog, name, error);
    if (status == KILN_OK)
        status = kiln_catalog_variant(&wanted, &catalog, program, cli_value(cli, "options"), error);
    if (status == KILN_OK)
        *out = wanted.key;
    return status;
}

/* The one matching target's row for the variant. */
static kiln_status find_binary(struct kiln_blob *out, struct cli *cli, struct kiln_bundle *bundle,
                               kiln_error **error)
{
    const char *text = cli_value(cli, "target");
    const bool spare = cli_flag(cli, "spare");
    struct kiln_texts found = {0};
    for (uint64_t i = 0; i < kiln_bundle_count(bundle, KILN_TARGETS); i++) {
        struct kiln_target target;
        struct kiln_blob row, binary;
        kiln_status status = kiln_bundle_row(&row, bundle, KILN_TARGETS, i, error);
        if (status || (status = kiln_bundle_target_at(&target, bundle, i, &cli->arena, error)))
            return status;
        if (text && !target_is_named(&target, row.key, text))
            continue;
        struct kiln_key variant;
        if ((status = find_variant(&variant, cli, bundle, &target, error)) != KILN_OK)
            return status;
        status = kiln_bundle_find(&binary, bundle, spare ? KILN_SPARES : KILN_BINARIES,
                                  kiln_entry_key(variant, row.key), error);
        if (status == KILN_ERROR_NOT_FOUND)
            continue;
        if (status != KILN_OK)
            return status;
        *out = binary;
        PUSH(&cli->arena, found,
             FORMAT(&cli->arena, "\n  %.8s  %s, %s %s", kiln_key_to_text(row.key).text,
                    target.device_name, target.platform_name, target.driver_version));
    }
    if (found.count > 1)
        return KILN_FAIL(error, KILN_ERROR_AMBIGUOUS,
                         "several targets have that binary: choose one with --target%s",
                         texts_join(&found, "", &cli->arena));
    if (!found.count)
        return KILN_FAIL(error, KILN_ERROR_NOT_FOUND,
                         "%s has no %sbinary of that variant%s: see `kiln list`", bundle->path,
                         spare ? "spare " : "", text ? " for that target" : "");
    return KILN_OK;
}

static kiln_status extract_binary(struct cli *cli, struct kiln_bundle *bundle, const char *path,
                                  kiln_error **error)
{
    struct kiln_key variant;
    struct kiln_blob row;
    struct kiln_bytes binary;
    kiln_status status = output_prepare(path, cli->operands, error);
    if (status == KILN_OK)
        status = may_write_other(path, "the binary", error);
    if (status == KILN_OK) /* A wrong name is reported even if no target matches. */
        status = find_variant(&variant, cli, bundle, NULL, error);
    if (status == KILN_OK)
        status = find_binary(&row, cli, bundle, error);
    if (status == KILN_OK)
        status = kiln_bundle_read(&binary, bundle, &row, &cli->arena, error);
    return status == KILN_OK ? kiln_output_save(path, binary, error) : status;
}

static int run(struct cli *cli)
{
    const char *output = cli_required(cli, "output");
    const bool binary = cli_flag(cli, "binary");
    if (!binary && (cli_flag(cli, "options") || cli_flag(cli, "target") || cli_flag(cli, "spare")))
        cli_misuse(cli, "--options, --target and --spare go with --binary");
    struct kiln_bundle *bundle;
    kiln_error *error = NULL;
    kiln_status status = kiln_bundle_open(&bundle, cli->operands.items[0], &error);
    if (status == KILN_OK && same_file(bundle->path, output))
        status = KILN_FAIL(&error, KILN_ERROR_IO, "%s is the bundle itself", output);
    if (status == KILN_OK)
        status = binary ? extract_binary(cli, bundle, output, &error)
                        : extract_library(bundle, output, &error);
    kiln_bundle_close(bundle);
    return status == KILN_OK ? EXIT_DONE : (int)print_error(error);
}

const struct command command_extract = {
    .name = "extract",
    .usage = "BUNDLE -o PATH [--binary NAME [OPTIONS]]",
    .summary = "write a bundle's library, or one binary, back out",
    .description =
        "Writes the bundle's library into a new or empty folder: a kiln.yaml, its tunings,\n"
        "and each program with its includes flattened. Building that folder gives the\n"
        "same keys.\n"
        "With --binary it writes one file, as clCreateProgramWithBinary() takes it.\n",
    .options =
        (const struct cli_option[]){
            {"output", 'o', "PATH", "the folder, or with --binary the file"},
            {"binary", 0, "NAME", "the binary of this kernel or program"},
            {"options", 0, "TEXT", "the variant's own options"},
            {"target", 0, "TEXT", "which target, named as for `kiln merge`"},
            {"spare", 0, NULL, "the fallback binary, such as NVIDIA's PTX"},
            {0},
        },
    .least_operands = 1,
    .most_operands = 1,
    .run = run,
};
