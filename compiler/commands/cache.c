#include "cache/fail.h"
#include "compiler/cache/entries.h"
#include "compiler/cache/finish.h"
#include "compiler/cache/learn_requests.h"
#include "compiler/cache/listing.h"
#include "compiler/commands/commands.h"
#include "compiler/worker/devices.h"
#include "runtime/core/local/trim.h"
#include "runtime/core/local/user_folder.h"
#include "runtime/layer/learn/work_queue.h"

#include <errno.h>
#include <stdlib.h>
#include <unistd.h>

struct usage {
    struct kiln_local_files entries;
    uint64_t bytes;
};

static kiln_status measure(struct usage *out, struct cli *cli, const struct kiln_local *local,
                           kiln_error **error)
{
    *out = (struct usage){.bytes = 0};
    const kiln_status status = cache_list(&out->entries, local, &cli->arena, error);
    KILN_EACH (const struct kiln_local_file, file, out->entries)
        out->bytes += file->size;
    return status;
}

static kiln_status finish_all(struct cache_finish *finish, struct cli *cli, kiln_error **error)
{
    const struct pool_settings settings = {finish->jobs, cli_timeout(cli), NULL};
    struct devices all, chosen = {0};
    kiln_status status = pool_create(&finish->pool, settings, error);
    if (status == KILN_OK)
        status = devices_list(&all, finish->pool, (struct kiln_texts){0}, &cli->arena, error);
    if (status == KILN_OK)
        status = devices_select(&chosen, all, cli_values(cli, "device"), &cli->arena, error);
    for (size_t i = 0; status == KILN_OK && i < chosen.count; i++)
        status = cache_finish_device(finish, &chosen.items[i], all, error);
    pool_free(finish->pool);
    return status;
}

static const char *entries_text(size_t count, uint64_t bytes, struct kiln_arena *arena)
{
    return FORMAT(arena, "%zu entr%s, %s", count, count == 1 ? "y" : "ies",
                  format_size(bytes).text);
}

/* What the command has done, and what it leaves. */
struct outcome {
    const struct cache_finish *finish;
    size_t removed;
    struct usage usage;
    struct kiln_local_files listed;
};

static void print_outcome(const struct outcome *outcome, struct kiln_arena *arena)
{
    const struct cache_finish *finish = outcome->finish;
    const struct kiln_local *local = finish->local;
    if (finish->built + finish->failed)
        print_line("%zu built, %zu failed", finish->built, finish->failed);
    if (outcome->removed)
        print_line("%zu removed", outcome->removed);
    print_line("%s: %s of %s", local->folder,
               entries_text(outcome->usage.entries.count, outcome->usage.bytes, arena),
               format_size(local->limit).text);
    if (kiln_work_queue_is_busy(local))
        print_line("A background job is waiting or at work.");
    KILN_EACH (const struct kiln_local_file, file, outcome->listed)
        cache_print_entry(local, file);
    const struct holdings holdings = cache_holdings(local, outcome->listed, arena);
    if (holdings.count)
        print_line("By application:");
    KILN_EACH (const struct holding, holding, holdings)
        print_line("  %s: %s", holding->application,
                   entries_text(holding->count, holding->bytes, arena));
}

static json_t *outcome_json(const struct outcome *outcome, struct kiln_arena *arena)
{
    const struct cache_finish *finish = outcome->finish;
    const struct kiln_local *local = finish->local;
    const bool busy = kiln_work_queue_is_busy(local);
    json_t *entries = must(json_array()), *applications = must(json_array());
    KILN_EACH (const struct kiln_local_file, file, outcome->listed)
        json_array_append_new(entries, cache_entry_json(local, file));
    const struct holdings holdings = cache_holdings(local, outcome->listed, arena);
    KILN_EACH (const struct holding, holding, holdings)
        json_array_append_new(applications,
                              json_pack("{so sI sI}", "name", json_text(holding->application),
                                        "entry_count", (json_int_t)holding->count, "size",
                                        (json_int_t)holding->bytes));
    return json_pack("{so sI sI sI sI sI sb so so}", "folder", json_text(local->folder),          //
                     "size", (json_int_t)outcome->usage.bytes, "limit", (json_int_t)local->limit, //
                     "built", (json_int_t)finish->built, "failed", (json_int_t)finish->failed,    //
                     "removed", (json_int_t)outcome->removed, "learning", busy,                   //
                     "applications", applications, "entries", entries);
}

static kiln_status clear_application(const struct kiln_local *local, struct kiln_local_files files,
                                     const char *application, struct kiln_arena *arena,
                                     kiln_error **error)
{
    const kiln_status status = cache_select(&files, local, application, arena, error);
    if (status != KILN_OK)
        return status;
    KILN_EACH (const struct kiln_local_file, file, files)
        if (!cache_remove(local, file->key) && errno != ENOENT)
            return KILN_FAIL_ERRNO(error, "remove", file->path);
    /* This counts the size anew, and evicts nothing. */
    return kiln_local_trim(&(struct kiln_local){local->folder, .limit = INT64_MAX}, error);
}

static struct kiln_local read_settings(struct cli *cli)
{
    const char *limit = cli_value(cli, "limit"), *variable = secure_getenv("KILN_CACHE_LIMIT");
    const char *size = limit ? limit : variable && *variable ? variable : NULL;
    uint64_t bytes = KILN_LOCAL_DEFAULT_LIMIT;
    if (size && (!kiln_local_parse_size(&bytes, size) || bytes > INT64_MAX))
        cli_misuse(cli, "%s takes a size such as 1048576, 1024K, 64M or 1G, not \"%s\"",
                   limit ? "--limit" : "KILN_CACHE_LIMIT", size);
    struct kiln_local local = {0};
    must_succeed(kiln_local_configure(&local, cli_value(cli, "dir"), 0));
    const char *own = local.folder ? NULL : kiln_user_folder(&cli->arena);
    if (own && !access(own, F_OK))
        must_succeed(kiln_local_configure(&local, own, 0));
    if (!local.folder)
        cli_misuse(cli, "you have no local cache yet: set KILN_CACHE_DIR, or give --dir");
    char *folder = FORMAT(&cli->arena, "%s", local.folder);
    free(local.folder);
    return (struct kiln_local){folder, .limit = bytes};
}

static int run(struct cli *cli)
{
    static const char *actions[] = {"show", "trim", "clear", "finish"};
    const char *action = cli->operands.count ? cli->operands.items[0] : "show";
    if (!texts_contain(&(struct kiln_texts){actions, KILN_COUNT(actions)}, action))
        cli_misuse(cli, "unknown action \"%s\"%s", action,
                   suggestion(action, actions, KILN_COUNT(actions)).text);
    const bool show = !strcmp(action, "show"), clear = !strcmp(action, "clear");
    const char *application = cli_value(cli, "application");
    if (application && !show && !clear)
        cli_misuse(cli, "--application goes with `show` or `clear`");
    if (cli_values(cli, "application").count > 1)
        cli_misuse(cli, "give --application only once");
    const struct kiln_local local = read_settings(cli);
    const struct kiln_local kept = {local.folder, .limit = clear ? 0 : local.limit};
    struct cache_finish finish = {&local, .jobs = cli_jobs(cli), .quiet = cli_flag(cli, "quiet")};

    struct usage before, after;
    kiln_error *error = NULL;
    kiln_status status = measure(&before, cli, &local, &error);
    if (status == KILN_OK && !strcmp(action, "finish") && before.entries.count &&
        (status = finish_all(&finish, cli, &error)) == KILN_OK)
        status = measure(&before, cli, &local, &error);
    after = before;
    if (clear && !application)
        learn_requests_clear(&local);
    if (status == KILN_OK && !show)
        status = application
                     ? clear_application(&local, before.entries, application, &cli->arena, &error)
                     : kiln_local_trim(&kept, &error);
    if (status == KILN_OK && !show)
        status = measure(&after, cli, &local, &error);
    struct kiln_local_files listed =
        show || cli_flag(cli, "json") ? after.entries : (struct kiln_local_files){0};
    if (status == KILN_OK && show && application)
        status = cache_select(&listed, &local, application, &cli->arena, &error);
    if (status != KILN_OK)
        return (int)print_error(error);
    const size_t left = after.entries.count;
    const struct outcome outcome = {
        &finish, before.entries.count > left ? before.entries.count - left : 0, after, listed};
    if (cli_flag(cli, "json"))
        print_json(outcome_json(&outcome, &cli->arena));
    else if (!finish.quiet)
        print_outcome(&outcome, &cli->arena);
    return finish.failed ? EXIT_FAILED : EXIT_DONE;
}

const struct command command_cache = {
    .name = "cache",
    .usage = "[show|trim|clear|finish] [OPTIONS]",
    .summary = "show, trim, clear or finish the local cache",
    .description =
        "Works on the writable local cache, and touches only files that Kiln wrote.\n"
        "\n"
        "  show    lists the entries, last used first (the default)\n"
        "  trim    evicts the least recently used, down to the limit\n"
        "  clear   removes them all, or those of one application\n"
        "  finish  compiles and finishes them for the devices here, then trims\n"
        "\n"
        "Each entry is listed under its build's id, as KILN_LOG=1 and `kiln list` show\n"
        "it, with its application and kernels. An entry belongs to the application that\n"
        "stored it. If it is removed, another that used it misses once, and stores it\n"
        "again.\n",
    .options =
        (const struct cli_option[]){
            {"dir", 0, "FOLDER", "the cache (default: KILN_CACHE_DIR, or ~/.cache/kiln)"},
            {"limit", 0, "SIZE", "its size cap (default: KILN_CACHE_LIMIT, or 256M)"},
            {"application", 0, "NAME", "show or clear only what this application stored"},
            OPTION_DEVICE,
            OPTION_JOBS,
            OPTION_TIMEOUT,
            OPTION_QUIET,
            OPTION_JSON,
            {0},
        },
    .most_operands = 1,
    .run = run,
};
