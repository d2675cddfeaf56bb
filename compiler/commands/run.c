/* kiln run: runs an unmodified program on a bundle, or lets it learn. */
#include "compiler/cache/learning_run.h"
#include "compiler/commands/commands.h"
#include "compiler/record/watch.h"
#include "runtime/core/resolve/resolver.h"
#include "runtime/host/drivers/driver_code.h"
#include "runtime/layer/keying.h"

#include <stdlib.h>
#include <unistd.h>

static double seconds_of(const struct events *events, enum kiln_event_kind kind)
{
    double seconds = 0;
    KILN_EACH (const struct kiln_event, event, *events)
        seconds += event->kind == kind ? (double)event->nanoseconds / 1e9 : 0;
    return seconds;
}

static void print_stats(const struct events *events)
{
    const size_t hits = events_count(events, KILN_EVENT_HIT);
    const size_t own = events_count(events, KILN_EVENT_OWN_BINARY);
    const size_t misses =
        events_count(events, KILN_EVENT_MISS) + events_count(events, KILN_EVENT_REFUSED);
    print_problem("%zu hit%s in %s, %zu miss%s in %s", hits, plural(hits),
                  format_time(seconds_of(events, KILN_EVENT_HIT)).text, misses,
                  misses == 1 ? "" : "es", format_time(seconds_of(events, KILN_EVENT_MISS)).text);
    events_print_causes(events, KILN_EVENT_MISS);
    if (own) {
        print_problem("%zu build%s passed through", own, plural(own));
        print_note("%6zu  " KILN_OWN_BINARY, own);
    }
}

/* A list, as in KILN_BUNDLE, unless something has that very name. An empty item names nothing. */
static struct kiln_texts split_bundles(struct cli *cli)
{
    const char *operand = cli->operands.count ? cli->operands.items[0] : NULL;
    if (!operand || !access(operand, F_OK))
        return cli->operands;
    struct kiln_texts paths = {0};
    char *rest = FORMAT(&cli->arena, "%s", operand);
    for (const char *path; (path = strtok_r(rest, ":", &rest));)
        PUSH(&cli->arena, paths, path);
    if (!paths.count)
        print_warning("\"%s\" names no bundle, so none is added", operand);
    return paths;
}

/*
 * With a bundle that does not open the program runs all the same, as it would if the bundle were
 * lost after it started. The drivers' start is prepared here because a layer comes too late for it.
 */
static void look_at_bundles(struct kiln_texts paths, const struct kiln_local *local)
{
    struct kiln_resolver resolver;
    kiln_resolver_init(&resolver, NULL, 0);
    must_succeed(kiln_local_configure(&resolver.local, local->folder, 0));
    KILN_EACH (const char *, path, paths) {
        must_succeed(kiln_resolver_add_path(&resolver, *path));
        if (resolver.skipped)
            print_warning("%s", kiln_error_message(resolver.skipped));
        kiln_error_free(resolver.skipped);
        resolver.skipped = NULL;
    }
    kiln_resolver_add_listed(&resolver, NULL);
    kiln_driver_code_before_start(&resolver, kiln_set_variable_if_alone);
    kiln_resolver_release(&resolver);
}

static kiln_status prepare(struct watch *watch, const struct cli *cli, struct kiln_texts bundles,
                           kiln_error **error)
{
    const bool strict = cli_flag(cli, "strict");
    if (strict)
        must_succeed(!setenv("KILN_STRICT", "1", 1));
    kiln_status status = watch_attach(watch, "libkiln-layer.so", error);
    for (size_t i = bundles.count; status == KILN_OK && i--;)
        status = watch_list_file(watch, "KILN_BUNDLE", bundles.items[i], error);
    if (status != KILN_OK)
        return status;
    /* Serving needs no journal, so a system with nothing writable can do without. */
    const bool needed = strict || cli_flag(cli, "stats");
    status = watch_start_journal(watch, KILN_RUN_JOURNAL, needed ? error : NULL);
    return needed ? status : KILN_OK;
}

static int run(struct cli *cli)
{
    struct watch watch = {.arena = &cli->arena};
    kiln_error *error = NULL;
    const struct kiln_texts bundles = split_bundles(cli);
    const struct kiln_local local =
        cli->operands.count ? (struct kiln_local){0} : learning_run_begin(&cli->arena);
    /* First, since a private cache is given only to a process with one thread. */
    look_at_bundles(bundles, &local);
    if (prepare(&watch, cli, bundles, &error) != KILN_OK) {
        watch_close(&watch);
        return print_error(error);
    }
    watch_run(&watch, cli->tail.items);
    watch_close(&watch);

    if (cli_flag(cli, "stats") && watch.ending.started)
        print_stats(&watch.events);
    const size_t refused = events_count(&watch.events, KILN_EVENT_REFUSED);
    if (refused) {
        print_problem("strict mode refused %zu build%s", refused, plural(refused));
        events_print_causes(&watch.events, KILN_EVENT_REFUSED);
    }
    if (local.folder)
        learning_run_end(&local, &watch.events, !cli_flag(cli, "no-wait") && !watch.ending.signal,
                         &cli->arena);
    const int status = ending_pass_on(&watch.ending);
    /* A refusal may be among what the journal lost. */
    const bool failed = refused || (cli_flag(cli, "strict") && watch.incomplete);
    return failed && status == EXIT_DONE ? EXIT_FAILED : status;
}

const struct command command_run = {
    .name = "run",
    .usage = "[--strict] [--stats] [--no-wait] [BUNDLE] -- COMMAND...",
    .summary = "run an unmodified program on a bundle, or on your own cache",
    .description =
        "Runs COMMAND, and serves the OpenCL programs that it and its child processes\n"
        "build from BUNDLE. What the bundle lacks is built from source, as it would be\n"
        "without Kiln. Signals go to COMMAND, and its exit status is Kiln's.\n"
        "BUNDLE may be a folder of bundles, or a list of either with colons between.\n"
        "\n"
        "With no BUNDLE, what COMMAND builds is learned into your local cache, which\n"
        "needs no root. After COMMAND has ended, Kiln waits until the builds that missed\n"
        "have been compiled, so that the next run hits. --strict learns nothing that it\n"
        "refuses.\n",
    .options =
        (const struct cli_option[]){
            {"strict", 0, NULL, "fail each build that misses, and then exit non-zero"},
            {"stats", 0, NULL, "sum up hits, misses and their reasons on standard error"},
            {"no-wait", 0, NULL, "with no BUNDLE: leave the compiling to the background"},
            {0},
        },
    .most_operands = 1,
    .tail = TAIL_COMMAND,
    .run = run,
};
