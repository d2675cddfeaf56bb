#include "compiler/commands/commands.h"
#include "compiler/inspect/entry.h"
#include "compiler/library/library.h"
#include "compiler/worker/devices.h"
#include "runtime/catalog.h"
#include "runtime/miss.h"

struct question {
    struct kiln_arena *arena;
    struct kiln_resolver resolver; /* with the one bundle */
    struct pool *pool;
    const char *kernel; /* NULL: the question is about every variant of `library` */
    struct kiln_wanted wanted;
    struct library library;
};

struct answer {
    kiln_reason reason;
    const char *detail;
};

static struct answer explain_miss(const struct question *question, const struct device *device,
                                  struct kiln_key variant, const char *program)
{
    const struct kiln_device here = {.target = device->target, .key = device->key};
    struct answer answer;
    answer.reason = kiln_explain_miss(&answer.detail, &question->resolver, &here, variant, program,
                                      question->arena);
    must_succeed(answer.detail != NULL);
    return answer;
}

/* Leaves in `task` a request to load the binary, if there is one. */
static struct answer find_binary(const struct question *question, const struct device *device,
                                 struct kiln_key variant, const char *program, struct task *task)
{
    kiln_error *error = NULL;
    const kiln_status status = entry_read(&task->request, question->resolver.bundles[0], variant,
                                          device->key, &task->arena, &error);
    struct answer answer = {KILN_REASON_NONE, entry_state_name(task->request.entry.state)};
    if (status != KILN_OK && status != KILN_ERROR_NOT_FOUND)
        answer = (struct answer){KILN_REASON_DAMAGED,
                                 FORMAT(question->arena, "%s", kiln_error_message(error))};
    else if (!task->request.binary.size)
        answer = explain_miss(question, device, variant, program);
    kiln_error_free(error);
    return answer;
}

static struct answer ask_kernel(const struct question *question, const struct device *device)
{
    const struct kiln_wanted *wanted = &question->wanted;
    if (wanted->unkeyable)
        return (struct answer){KILN_REASON_UNKEYABLE, wanted->unkeyable};
    struct task task = {0};
    struct answer answer = find_binary(question, device, wanted->key, wanted->program.name, &task);
    bool has_kernel = false;
    KILN_EACH (const struct kiln_kernel, kernel, task.request.entry.kernels)
        has_kernel |= !strcmp(kernel->name, question->kernel);
    if (!answer.reason && !has_kernel)
        answer = (struct answer){
            KILN_REASON_NOT_BUILT,
            FORMAT(question->arena, "this variant has no kernel \"%s\"", question->kernel)};
    if (!answer.reason) {
        task.request.options = wanted->options.normal;
        pool_run(question->pool, &task);
        answer = *task.reply.problem
                     ? (struct answer){KILN_REASON_REJECTED,
                                       FORMAT(question->arena, "%s", task.reply.problem)}
                     : (struct answer){KILN_REASON_NONE,
                                       FORMAT(question->arena, "%s has a %s binary, which loads",
                                              wanted->program.name, answer.detail)};
    }
    kiln_arena_release(&task.arena);
    return answer;
}

/* A variant that the device skips, for lack of an extension, is no miss, unless all are. */
static struct answer ask_library(const struct question *question, const struct device *device)
{
    struct answer first = {0};
    size_t hits = 0, skips = 0, misses = 0;
    KILN_EACH (struct program *, program, question->library.programs) {
        KILN_EACH (const struct kiln_variant, variant, (*program)->variants) {
            struct task task = {0};
            const struct answer answer =
                find_binary(question, device, variant->key, variant->program, &task);
            const bool skipped = task.request.entry.state == KILN_ENTRY_SKIPPED;
            kiln_arena_release(&task.arena);
            if (answer.reason == KILN_REASON_OTHER_TARGET)
                return answer;
            if (answer.reason && !skipped && !misses)
                first = (struct answer){
                    answer.reason, FORMAT(question->arena, "; %s: %s",
                                          variant_label(variant, question->arena), answer.detail)};
            ++*(skipped ? &skips : answer.reason ? &misses : &hits);
        }
    }
    if (!hits && !misses)
        first.reason = KILN_REASON_NOT_BUILT;
    return (struct answer){
        first.reason, FORMAT(question->arena, "%zu of %zu variants have a binary%s%s", hits,
                             hits + skips + misses,
                             skips ? FORMAT(question->arena, ", and %zu are skipped", skips) : "",
                             misses ? first.detail : "")};
}

static json_t *differences_json(const struct question *question, const struct device *device)
{
    json_t *list = json_array();
    struct kiln_target nearest;
    if (!kiln_nearest_target(&nearest, &question->resolver, &device->target, question->arena))
        return list;
    for (unsigned i = 0; i < KILN_TARGET_FIELDS; i++) {
        const struct kiln_target_field here =
            kiln_target_field(&device->target, i, question->arena);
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
        const struct answer answer =
            question->resolver.flags & KILN_FLAG_DISABLE
                ? (struct answer){KILN_REASON_DISABLED, "KILN_DISABLE is set"}
            : question->kernel ? ask_kernel(question, device)
                               : ask_library(question, device);
        all &= !answer.reason;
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

static kiln_status read_question(struct question *question, struct cli *cli, kiln_error **error)
{
    struct kiln_bundle *bundle;
    kiln_status status = kiln_bundle_open(&bundle, cli->operands.items[0], error);
    if (status == KILN_OK)
        status = kiln_resolver_add(&question->resolver, bundle, error);
    if (status != KILN_OK || cli->operands.count == 1)
        return status == KILN_OK ? library_unpack(&question->library, bundle, error) : status;
    const struct kiln_catalog catalog = {.resolver = &question->resolver, .arena = &cli->arena};
    const char *program;
    status =
        kiln_catalog_kernel(&program, &question->kernel, &catalog, cli->operands.items[1], error);
    if (status != KILN_OK)
        return status;
    return kiln_catalog_variant(&question->wanted, &catalog, program,
                                texts_join(&cli->tail, " ", &cli->arena), error);
}

static int run(struct cli *cli)
{
    const struct pool_settings settings = {1, cli_timeout(cli), NULL};
    struct question question = {.arena = &cli->arena};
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
    .usage = "BUNDLE [KERNEL [BUILD-OPTIONS]] [OPTIONS]",
    .summary = "say whether this machine hits a bundle, and if not, why",
    .description =
        "Says, for each device here, whether the bundle has binaries for it: for all its\n"
        "variants, or for one kernel with its variant's options, which is then loaded.\n"
        "A miss gives its reason, such as the target field that differs. Exits with 1\n"
        "unless every device hits.\n",
    .options = (const struct cli_option[]){OPTION_DEVICE, OPTION_TIMEOUT, OPTION_JSON, {0}},
    .least_operands = 1,
    .most_operands = 2,
    .tail = TAIL_BUILD_OPTIONS,
    .run = run,
};
