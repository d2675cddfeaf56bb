#include "cache/bundle/remembered.h"
#include "cache/fail.h"
#include "cache/unit/label.h"
#include "compiler/cache/entries.h"
#include "compiler/commands/commands.h"
#include "compiler/inspect/build_id.h"
#include "compiler/inspect/entry.h"
#include "compiler/library/candidate_sets.h"
#include "compiler/print.h"
#include "compiler/worker/devices.h"
#include "runtime/core/catalog/catalog.h"
#include "runtime/core/local/learned.h"
#include "runtime/core/local/user_folder.h"
#include "runtime/core/resolve/family.h"
#include "runtime/core/resolve/miss.h"
#include "runtime/core/resolve/resolve.h"

#include <unistd.h>

struct question {
    struct kiln_arena *arena;
    struct kiln_resolver resolver; /* with the one bundle, or the cache's entries for one build */
    struct pool *pool;
    const char *program; /* NULL: the question is about every variant of `library` */
    const char *options;
    const char *kernel; /* NULL for a build that was given by its id */
    bool cached;        /* no bundle was given */
    struct library library;
};

struct answer {
    kiln_reason reason;
    const char *detail;
};

/* Tries a binary in a worker, since the command itself never loads a driver. */
struct worker_test {
    struct kiln_binary_test base;
    struct pool *pool;
    const char *options;
};

static bool try_in_worker(const char **refusal, struct kiln_binary_test *self,
                          struct kiln_hits hits, struct kiln_arena *arena)
{
    const struct worker_test *test = (const struct worker_test *)self;
    struct task task = {.request = {.kind = REQUEST_CHECK,
                                    .target = hits.items->device->key,
                                    .options = test->options,
                                    .binary = hits.items->binary}};
    if (kiln_hit_entry(&task.request.entry, hits.items, arena) != KILN_OK)
        return false;
    pool_run(test->pool, &task);
    if (*task.reply.problem)
        *refusal = FORMAT(arena, "%s", task.reply.problem);
    kiln_arena_release(&task.arena);
    return true;
}

/* Resolves as a program on this device would. Sets `entry` on a hit. */
static struct kiln_lookup_result resolve(struct kiln_entry *entry, const struct question *question,
                                         const struct device *device, struct kiln_lookup asked,
                                         struct kiln_arena *arena)
{
    const struct kiln_device here = device_for_resolver(device);
    struct kiln_hit hit = {.device = &here};
    struct kiln_lookup_result result;
    asked.hits = (struct kiln_hits){&hit, 1};
    asked.peek = true;
    must_succeed(kiln_resolve(&result, &question->resolver, &asked, arena) == KILN_OK &&
                 (result.reason || kiln_hit_entry(entry, &hit, arena) == KILN_OK));
    return result;
}

/* With a NULL target, tuned macros get their defaults. */
static kiln_status find_variant(struct kiln_wanted *out, const struct question *question,
                                const struct kiln_target *target, kiln_error **error)
{
    const struct kiln_catalog catalog = {&question->resolver, NULL, question->arena, target};
    return kiln_catalog_variant(out, &catalog, question->program, question->options, error);
}

static struct answer ask_variant(const struct question *question, const struct device *device,
                                 const struct kiln_wanted *wanted)
{
    struct worker_test test = {{.run = try_in_worker}, question->pool, wanted->unit.options};
    const struct kiln_lookup asked = {wanted->key, wanted->unkeyable, wanted->program.name,
                                      .test = &test.base, .wanted = wanted};
    struct kiln_entry entry = {0};
    const struct kiln_lookup_result result =
        resolve(&entry, question, device, asked, question->arena);
    if (result.reason)
        return (struct answer){result.reason, result.detail};
    const struct kiln_device here = device_for_resolver(device);
    const char *name =
        must(kiln_build_label(wanted->program.name, kiln_key_to_text(wanted->key).text,
                              question->kernel ? "" : wanted->own_options, question->arena));
    const char *place =
        result.origin == KILN_ORIGIN_CACHE || question->cached ? " in the local cache" : "";
    if (!kiln_target_is_own(&here, entry.target))
        place = " for its family";
    if (result.failure)
        return (struct answer){
            KILN_REASON_NONE,
            FORMAT(question->arena, "%s fails to build, and that is stored%s", name, place)};
    bool found = !question->kernel;
    KILN_EACH (const struct kiln_kernel, kernel, entry.kernels)
        found = found || !strcmp(kernel->name, question->kernel);
    if (found)
        return (struct answer){KILN_REASON_NONE,
                               FORMAT(question->arena, "%s has a %s binary%s, which loads", name,
                                      entry_state_name(entry.state), place)};
    return (struct answer){KILN_REASON_NOT_BUILT,
                           FORMAT(question->arena, "this variant has no kernel \"%s\"%s",
                                  question->kernel,
                                  texts_contain(&wanted->program.provides, question->kernel)
                                      ? ", which the program provides only under other options"
                                      : "")};
}

static struct answer ask_kernel(const struct question *question, const struct device *device)
{
    struct kiln_wanted wanted;
    kiln_error *error = NULL;
    struct answer answer = {KILN_REASON_UNKNOWN_VARIANT, NULL};
    if (find_variant(&wanted, question, &device->target, &error) == KILN_OK)
        answer = ask_variant(question, device, &wanted);
    else
        answer.detail = FORMAT(question->arena, "%s", kiln_error_message(error));
    if (!error && wanted.tuned)
        answer.detail =
            FORMAT(question->arena, "tuned to [%s]: %s", wanted.own_options, answer.detail);
    kiln_error_free(error);
    return answer;
}

static bool is_skipped(const struct question *question, const struct device *device,
                       const struct kiln_variant *variant, struct kiln_arena *arena)
{
    const struct kiln_bundle *bundle = question->resolver.bundles[0];
    const struct kiln_device here = device_for_resolver(device);
    const struct kiln_key target = entry_target(bundle, variant->key, &here);
    struct kiln_entry entry;
    return kiln_bundle_get_entry(&entry, bundle, kiln_entry_key(variant->key, target), arena,
                                 NULL) == KILN_OK &&
           entry.state == KILN_ENTRY_SKIPPED;
}

struct tally {
    size_t hits, skips, misses;
    struct answer first; /* of the misses */
};

static void count_variant(struct tally *tally, const struct question *question,
                          const struct device *device, const struct kiln_variant *variant)
{
    struct kiln_arena arena = {0};
    struct kiln_entry entry;
    const struct kiln_lookup asked = {variant->key, .program_name = variant->program};
    const struct kiln_lookup_result result = resolve(&entry, question, device, asked, &arena);
    /* These two are not about one variant. */
    const bool general =
        result.reason == KILN_REASON_OTHER_TARGET || result.reason == KILN_REASON_DISABLED;
    if (!result.reason)
        tally->hits++;
    else if (!general && is_skipped(question, device, variant, &arena))
        tally->skips++;
    else if (!tally->misses++)
        tally->first =
            (struct answer){result.reason, FORMAT(question->arena, "%s%s%s",
                                                  general ? "" : variant_label(variant, &arena),
                                                  general ? "" : ": ", result.detail)};
    kiln_arena_release(&arena);
}

/* A variant that the device skips, for lack of an extension, is no miss, unless all are. */
static struct answer ask_library(const struct question *question, const struct device *device)
{
    struct tally tally = {0};
    struct kiln_map losers = candidate_sets_losers(&question->library, &device->target);
    KILN_EACH (struct program *, program, question->library.programs)
        KILN_EACH (const struct kiln_variant, variant, (*program)->variants)
            if (!variant_has_lost(variant, &losers))
                count_variant(&tally, question, device, variant);
    kiln_map_release(&losers);
    const kiln_reason reason =
        tally.hits || tally.misses ? tally.first.reason : KILN_REASON_NOT_BUILT;
    if (!tally.hits && (reason == KILN_REASON_OTHER_TARGET || reason == KILN_REASON_DISABLED))
        return tally.first;
    struct kiln_arena *arena = question->arena;
    return (struct answer){
        reason, FORMAT(arena, "%zu of %zu variants have a binary%s%s", tally.hits,
                       tally.hits + tally.skips + tally.misses,
                       tally.skips ? FORMAT(arena, ", and %zu are skipped", tally.skips) : "",
                       tally.misses ? FORMAT(arena, "; %s", tally.first.detail) : "")};
}

static json_t *differences_json(const struct question *question, const struct device *device)
{
    json_t *list = json_array();
    struct kiln_target nearest;
    const struct kiln_device own = device_for_resolver(device);
    if (!kiln_nearest_target(&nearest, &question->resolver, &own, question->arena))
        return list;
    const struct kiln_target view = kiln_family_view(&own, &nearest, question->arena);
    for (unsigned i = 0; i < KILN_TARGET_FIELDS; i++) {
        const struct kiln_target_field here = kiln_target_field(&view, i, question->arena);
        const struct kiln_target_field bundled = kiln_target_field(&nearest, i, question->arena);
        must_succeed(here.value && bundled.value);
        if (strcmp(here.value, bundled.value))
            json_array_append_new(list, json_pack("{ss so so}", "field", here.name, "here",
                                                  json_text(here.value), "bundle",
                                                  json_text(bundled.value)));
    }
    return list;
}

/* Returns whether every device hits. */
static bool report(const struct question *question, struct devices devices, bool as_json)
{
    bool all = true;
    json_t *list = as_json ? json_array() : NULL;
    KILN_EACH (const struct device, device, devices) {
        struct answer answer =
            question->program ? ask_kernel(question, device) : ask_library(question, device);
        all &= !answer.reason;
        if (answer.reason && kiln_bundle_remembers(question->resolver.bundles[0], KILN_NO_SOURCE))
            answer.detail = FORMAT(question->arena,
                                   "%s; with no source to fall back on, a program gets an error",
                                   answer.detail);
        if (list)
            json_array_append_new(list, json_pack("{so sb ss so so}", "target",
                                                  json_target(&device->target, device->key), "hit",
                                                  !answer.reason, "reason",
                                                  kiln_reason_text(answer.reason), "detail",
                                                  json_text(answer.detail), "differences",
                                                  differences_json(question, device)));
        else
            print_line("%s: %s%s\n  %s", target_label(&device->target, question->arena),
                       answer.reason ? "miss, " : "hit",
                       answer.reason ? kiln_reason_text(answer.reason) : "", answer.detail);
    }
    if (list)
        print_json(json_pack("{sb so}", "hit", all, "devices", list));
    return all;
}

static kiln_status choose_build(struct question *question, struct cli *cli, const char *id,
                                kiln_error **error)
{
    struct kiln_variant variant;
    const kiln_status status = build_find(&variant, question->resolver.bundles[0], id, cli, error);
    if (status == KILN_OK) {
        question->program = variant.program;
        question->options = variant.options;
    }
    return status;
}

/* Each entry is a small bundle. There is one for each target that the build has missed on. */
static kiln_status add_entries(struct question *question, const char *id, kiln_error **error)
{
    struct kiln_local *local = &question->resolver.local;
    if (!local->folder)
        must_succeed(kiln_local_configure(local, kiln_user_folder(question->arena), 0));
    struct kiln_local_files files = {0};
    kiln_status status =
        local->folder ? cache_list(&files, local, question->arena, error) : KILN_OK;
    for (size_t i = 0; status == KILN_OK && i < files.count; i++) {
        struct kiln_variant variant;
        const struct kiln_learning entry =
            kiln_learning_open(local, files.items[i].key, question->arena);
        if (kiln_learning_variant(&variant, &entry, question->arena) && key_has_id(variant.key, id))
            status = kiln_resolver_add(&question->resolver, entry.bundle, error);
        else
            kiln_bundle_close(entry.bundle);
    }
    question->cached = true;
    if (status != KILN_OK || question->resolver.bundle_count)
        return status;
    return KILN_FAIL(error, KILN_ERROR_NOT_FOUND,
                     "%s is no file, and no build in the local cache: see `kiln cache`, or put a "
                     "bundle before it",
                     id);
}

static kiln_status read_question(struct question *question, struct cli *cli, kiln_error **error)
{
    const char *last = cli->operands.items[cli->operands.count - 1];
    if (cli->operands.count == 1 && is_build_id(last) && access(last, F_OK)) {
        const kiln_status status = add_entries(question, last, error);
        return status == KILN_OK ? choose_build(question, cli, last, error) : status;
    }
    struct kiln_bundle *bundle;
    kiln_status status = kiln_bundle_open(&bundle, cli->operands.items[0], error);
    if (status == KILN_OK)
        status = kiln_resolver_add(&question->resolver, bundle, error);
    if (status != KILN_OK || cli->operands.count == 1)
        return status == KILN_OK ? library_unpack(&question->library, bundle, error) : status;
    if (names_build(bundle, last))
        return choose_build(question, cli, last, error);
    const struct kiln_catalog catalog = {.resolver = &question->resolver, .arena = &cli->arena};
    struct kiln_wanted wanted;
    question->options = texts_join(&cli->tail, " ", &cli->arena);
    status = kiln_catalog_kernel(&question->program, &question->kernel, &catalog,
                                 cli->operands.items[1], error);
    return status == KILN_OK ? find_variant(&wanted, question, NULL, error) : status;
}

static int run(struct cli *cli)
{
    const struct pool_settings settings = {1, cli_timeout(cli), NULL};
    struct question question = {.arena = &cli->arena, .library.needs_no_source = true};
    struct devices devices;
    kiln_error *error = NULL;
    kiln_resolver_init(&question.resolver, NULL, 0);
    kiln_status status = read_question(&question, cli, &error);
    if (status == KILN_OK)
        status = pool_create(&question.pool, settings, &error);
    if (status == KILN_OK)
        status =
            devices_find(&devices, question.pool, cli_values(cli, "device"), &cli->arena, &error);
    const bool hit = status == KILN_OK && report(&question, devices, cli_flag(cli, "json"));
    pool_free(question.pool);
    library_release(&question.library);
    kiln_resolver_release(&question.resolver);
    return status != KILN_OK ? print_error(error) : hit ? EXIT_DONE : EXIT_FAILED;
}

const struct command command_explain = {
    .name = "explain",
    .usage = "BUNDLE [KERNEL [BUILD-OPTIONS] | ID] [OPTIONS]",
    .summary = "say whether this machine hits a bundle, and if not, why",
    .description =
        "Says, for each device here, whether the bundle has binaries for it: for all its\n"
        "variants, or for one kernel with its variant's options, which is then loaded.\n"
        "A miss gives its reason, such as the target field that differs. The local cache\n"
        "counts as it would for a program. Exits with 1 unless every device hits.\n"
        "\n"
        "ID is a build's id, as KILN_LOG=1, `kiln cache` and `kiln list` show it. With no\n"
        "bundle, `kiln explain ID` asks about that build in your local cache.\n",
    .options = (const struct cli_option[]){OPTION_DEVICE, OPTION_TIMEOUT, OPTION_JSON, {0}},
    .least_operands = 1,
    .most_operands = 2,
    .tail = TAIL_BUILD_OPTIONS,
    .run = run,
};
