#include "cache/file.h"
#include "cache/system.h"
#include "compiler/additions.h"
#include "compiler/build/setup.h"
#include "compiler/build/summary.h"
#include "compiler/commands/commands.h"
#include "compiler/worker/devices.h"

struct checking {
    struct cli *cli;
    struct library *libraries;
    struct check_input *inputs;
    struct kiln_texts paths;
    size_t count;
    struct devices devices; /* of all the inputs */
};

/* An input that cannot be read does not keep the others from being checked. */
static void read_inputs(struct checking *checking)
{
    struct cli *cli = checking->cli;
    const struct library_additions additions = cli_additions(cli);
    checking->libraries = NEW(&cli->arena, struct library, cli->operands.count);
    checking->inputs = NEW(&cli->arena, struct check_input, cli->operands.count);
    KILN_EACH (const char *, path, cli->operands) {
        struct library *library = &checking->libraries[checking->count];
        kiln_error *error = NULL;
        *library = (struct library){0};
        if (library_load(library, *path, &additions, &error) == KILN_OK &&
            setup_tunings(library, cli, &error) == KILN_OK) {
            PUSH(&cli->arena, checking->paths, *path);
            checking->inputs[checking->count++] =
                (struct check_input){library, .all_candidates = setup_all_candidates(library, cli)};
        } else {
            print_error(error);
            library_release(library);
        }
    }
}

/* Messages name a variant by its program, and two inputs may each have a kernel.cl. */
static void tell_programs_apart(const struct checking *checking, size_t input)
{
    struct library *library = &checking->libraries[input];
    const char *path = checking->paths.items[input];
    KILN_EACH (struct program *, program, library->programs) {
        const char *name = (*program)->record.name;
        bool shared = false;
        for (size_t i = 0; i < checking->count && !shared; i++)
            shared = i != input && library_find(&checking->libraries[i], name);
        if (!shared)
            continue;
        name = strcmp(kiln_base_name(path), name) ? FORMAT(&library->arena, "%s(%s)", path, name)
                                                  : path;
        KILN_EACH (struct kiln_variant, variant, (*program)->variants)
            variant->program = name;
    }
}

static bool same_texts(struct kiln_texts a, struct kiln_texts b)
{
    bool same = a.count == b.count;
    for (size_t i = 0; same && i < a.count; i++)
        same = !strcmp(a.items[i], b.items[i]);
    return same;
}

/* Finding targets starts their drivers, so inputs that make the same choice share the answer. */
static kiln_status find_targets(struct checking *checking, struct pool *pool, kiln_error **error)
{
    struct kiln_arena *arena = &checking->cli->arena;
    struct target_choice *choices = NEW(arena, struct target_choice, checking->count);
    for (size_t i = 0; i < checking->count; i++) {
        struct devices *devices = &checking->inputs[i].devices;
        choices[i] = setup_targets(&checking->libraries[i], checking->cli);
        size_t first = 0;
        while (!same_texts(choices[first].patterns, choices[i].patterns) ||
               !same_texts(choices[first].extensions, choices[i].extensions))
            first++;
        *devices = checking->inputs[first].devices;
        const kiln_status status =
            first < i ? KILN_OK : targets_find(devices, pool, &choices[i], arena, error);
        if (status != KILN_OK)
            return status;
        KILN_EACH (const struct device, device, *devices)
            if (!devices_with(checking->devices, device->key))
                PUSH(arena, checking->devices, *device);
    }
    return KILN_OK;
}

static kiln_status check(struct build_result *result, struct checking *checking,
                         struct pool_settings limits, kiln_error **error)
{
    struct pool *pool;
    kiln_status status = pool_create(&pool, limits, error);
    if (status != KILN_OK)
        return status;
    pool_keep_listers(pool);
    status = find_targets(checking, pool, error);
    if (status == KILN_OK)
        status = check_libraries(result, checking->inputs, checking->count, pool,
                                 &(struct build_settings){.jobs = limits.jobs}, error);
    pool_free(pool);
    return status;
}

static int run(struct cli *cli)
{
    const uint64_t start = kiln_system_nanoseconds();
    const struct pool_settings limits = {cli_jobs(cli), cli_timeout(cli), NULL};
    struct checking checking = {.cli = cli};
    struct build_result result = {.report.warnings = cli_warnings(cli)};
    kiln_error *error = NULL;

    read_inputs(&checking);
    for (size_t i = 0; i < checking.count; i++)
        tell_programs_apart(&checking, i);
    const kiln_status status = checking.count ? check(&result, &checking, limits, &error) : KILN_OK;
    result.failed += cli->operands.count - checking.count;

    const struct build_summary summary = {
        &result, checking.libraries, checking.count, checking.devices,
        .seconds = (double)(kiln_system_nanoseconds() - start) / 1e9};
    if (status != KILN_OK)
        print_error(error);
    else if (cli_flag(cli, "json"))
        summary_print_json(&summary);
    else if (checking.count && !cli_flag(cli, "quiet"))
        summary_print(&summary);
    const bool clean = status == KILN_OK && !result.failed;
    kiln_arena_release(&result.arena);
    for (size_t i = 0; i < checking.count; i++)
        library_release(&checking.libraries[i]);
    return clean ? EXIT_DONE : EXIT_FAILED;
}

const struct command command_check = {
    .name = "check",
    .usage = "INPUT... [OPTIONS]",
    .summary = "find the errors and warnings in kernels, and write nothing",
    .description =
        "Compiles every variant that `kiln build` would, for every device here, or for\n"
        "the targets that --target or the manifest names. Each INPUT is a source file, a\n"
        "folder, a manifest or a bundle. The compiler stops before it makes machine code,\n"
        "if it can. So only a build tests the manifest's limits, and finds what only a\n"
        "code generator refuses. The exit status is 1 if there is an error.\n"
        "Only with Rusticl is a file kept: the driver's own start-up code, in\n"
        "~/.cache/kiln, which spares each later check some seconds.\n",
    .options =
        (const struct cli_option[]){
            OPTION_DEVICE,
            OPTION_TARGET,
            OPTION_JOBS,
            OPTION_DEFINE,
            OPTION_INCLUDE,
            OPTION_OPTIONS,
            OPTION_CL,
            OPTION_WERROR,
            OPTION_NO_WARNINGS,
            {"all-candidates", 0, NULL, "check every value of tuned macros, not only the winners"},
            OPTION_TIMEOUT,
            OPTION_QUIET,
            OPTION_JSON,
            {0}},
    .least_operands = 1,
    .most_operands = SIZE_MAX,
    .run = run,
};
