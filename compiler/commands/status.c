/* kiln status: says whether Kiln is on for the machine, what is built, and what it has saved. */
#include "compiler/cache/summary.h"
#include "compiler/commands/commands.h"
#include "compiler/counts/report.h"
#include "compiler/machine/report.h"
#include "runtime/core/local/user_folder.h"
#include "runtime/core/settings.h"
#include "runtime/host/counting.h"
#include "runtime/layer/learn/home.h"

#include <stdlib.h>
#include <unistd.h>

/* What is this user's own. */
struct own {
    struct kiln_local local; /* its folder is NULL if the user can have no cache */
    struct cache_summary cache;
    struct totals totals;
    struct kiln_texts problems;
};

/* The folder that this user's programs learn in, or NULL. */
static const char *learning_folder(const struct layer_state *layer, struct kiln_arena *arena)
{
    if (!layer->enabled || !kiln_setting("KILN_LEARN", true))
        return NULL;
    struct kiln_local local = {0};
    must_succeed(kiln_local_configure(&local, NULL, 0));
    const char *folder = kiln_home_choose(local.folder, arena);
    free(local.folder);
    return folder;
}

static struct kiln_local choose_cache(struct cli *cli)
{
    const char *given = cli_value(cli, "dir");
    struct kiln_file_info info;
    if (given && !(kiln_system_stat(&info, given) && info.type == KILN_FILE_FOLDER))
        cli_misuse(cli, "--dir takes the folder of a cache, and there is no folder \"%s\"", given);
    struct kiln_local named = {0};
    must_succeed(kiln_local_configure(&named, given, 0));
    const char *folder = named.folder ? named.folder : kiln_user_folder(&cli->arena);
    char *copy = folder ? FORMAT(&cli->arena, "%s", folder) : NULL;
    free(named.folder);
    return (struct kiln_local){copy, .limit = named.limit};
}

static void note_problem(struct own *own, kiln_error *error, struct kiln_arena *arena)
{
    if (error)
        PUSH(arena, own->problems, FORMAT(arena, "%s", kiln_error_message(error)));
    kiln_error_free(error);
}

static void examine(struct own *own, const char *application, struct kiln_arena *arena)
{
    if (!own->local.folder)
        return;
    kiln_error *of_cache = NULL, *of_counts = NULL;
    cache_summarise(&own->cache, &own->local, &of_cache);
    totals_read(&own->totals, own->local.folder, application, arena, &of_counts);
    note_problem(own, of_cache, arena);
    note_problem(own, of_counts, arena);
}

/* Says so if the application has no counts, since its name may be mistyped. */
static bool is_counted(const char *application, const char *folder, struct kiln_arena *arena)
{
    struct totals totals = {0};
    if (folder && totals_read(&totals, folder, NULL, arena, NULL) != KILN_OK)
        return true; /* the step that follows names the cause */
    struct kiln_texts names = {0};
    KILN_EACH (const struct kiln_counts, counts, totals.applications)
        if (*counts->application.name)
            PUSH(arena, names, counts->application.name);
    if (texts_contain(&names, application))
        return true;
    print_problem("no application \"%s\" has been counted%s: `kiln status` lists them", application,
                  suggestion(application, names.items, names.count).text);
    return false;
}

static void print_own(const struct own *own, struct kiln_arena *arena)
{
    if (!own->local.folder) {
        print_line("\nYou have no home for a cache, so nothing is counted: set KILN_CACHE_DIR.");
        return;
    }
    cache_summary_print(&own->cache);
    totals_print(&own->totals, arena);
    if (!kiln_counting_is_on())
        print_line("\nCounting is off: " KILN_STATS_VARIABLE " says so.");
    if (!geteuid() && getenv("SUDO_USER"))
        print_line("\nThose are root's counts: run `kiln status` without sudo to see yours.");
    KILN_EACH (const char *, problem, own->problems)
        print_warning("%s", *problem);
}

static void add_own(json_t *status, const struct own *own)
{
    json_object_set_new(status, "cache",
                        own->local.folder ? cache_summary_json(&own->cache) : json_null());
    json_object_set_new(status, "counting", json_boolean(kiln_counting_is_on()));
    json_object_set_new(status, "counts", totals_json(&own->totals));
    KILN_EACH (const char *, problem, own->problems)
        json_array_append_new(json_object_get(status, "warnings"), json_text(*problem));
}

static int run(struct cli *cli)
{
    struct own own = {.local = choose_cache(cli)};
    const char *application = cli_value(cli, "application"), *folder = own.local.folder;
    const bool reset = cli_flag(cli, "reset"), json = cli_flag(cli, "json");
    kiln_error *error = NULL;
    if (application && !is_counted(application, folder, &cli->arena))
        return EXIT_FAILED;
    if (reset && folder && totals_reset(folder, application, &error) != KILN_OK)
        return print_error(error);
    if (reset && !json) {
        print_line("The counts of %s have been reset.",
                   application ? application : "all applications");
        return EXIT_DONE;
    }

    const struct layer_state layer = layer_examine(&cli->arena);
    const struct machine_status machine = machine_status(&cli->arena);
    const char *learning = learning_folder(&layer, &cli->arena);
    examine(&own, application, &cli->arena);
    if (json) {
        json_t *status = machine_json(&layer, &machine, learning);
        add_own(status, &own);
        print_json(status);
    } else {
        machine_print(&layer, &machine, learning, &cli->arena);
        print_own(&own, &cli->arena);
    }
    return EXIT_DONE;
}

const struct command command_status = {
    .name = "status",
    .usage = "[--reset] [--application NAME] [OPTIONS]",
    .summary = "say whether Kiln is on, what is built, and what it has saved",
    .description =
        "Says whether programs get Kiln's layer, and for each installed bundle and driver\n"
        "whether it is built, or why not. It needs no rights, and starts no driver.\n"
        "\n"
        "It then shows what your cache holds, and for each application that you have run\n"
        "its hits, its misses by reason, and the time saved. That is what the builds took\n"
        "to compile on this machine, with the driver's own cache empty, less what their\n"
        "hits took. A hit on a build that was never timed here adds nothing.\n"
        "\n"
        "Programs count under the machine-wide layer, under `kiln run`, and where libkiln\n"
        "has a local cache. The counts lie in that cache, and `kiln cache clear` keeps\n"
        "them. A program that has KILN_STATS=0 is not counted.\n",
    .options =
        (const struct cli_option[]){
            {"application", 0, "NAME", "show or reset only this application's counts"},
            {"reset", 0, NULL, "set the counts to zero"},
            {"dir", 0, "FOLDER", "the cache (default: KILN_CACHE_DIR, or ~/.cache/kiln)"},
            OPTION_JSON,
            {0},
        },
    .run = run,
};
