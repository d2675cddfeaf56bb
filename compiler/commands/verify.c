#include "compiler/commands/commands.h"
#include "compiler/inspect/audit.h"
#include "compiler/inspect/entry.h"
#include "compiler/library/library.h"
#include "compiler/worker/devices.h"
#include "runtime/resolve/family.h"

#include <inttypes.h>

struct check {
    struct task task;  /* first, so that a task leads back to its check */
    const char *label; /* NULL while the check is idle */
};

struct verifier {
    struct kiln_arena *arena;
    const struct kiln_bundle *bundle;
    struct pool *pool;
    struct check *checks;
    unsigned jobs;
    struct kiln_map seen; /* entries: programs may share one */
    struct kiln_texts faults;
    uint64_t items, loaded;
};

/* Waits for one check, and returns it, idle. NULL if there is none to wait for. */
static struct check *collect(struct verifier *verifier)
{
    struct check *check = (struct check *)pool_wait(verifier->pool);
    if (!check)
        return NULL;
    if (*check->task.reply.problem)
        PUSH(verifier->arena, verifier->faults,
             FORMAT(verifier->arena, "%s: %s", check->label, check->task.reply.problem));
    else
        verifier->loaded++;
    check->label = NULL;
    return check;
}

/* What is damaged has been reported already, and is passed over. */
static bool start(struct verifier *verifier, struct check *check, const struct device *device,
                  struct kiln_key target, uint64_t position)
{
    struct kiln_arena *arena = &check->task.arena;
    struct request *request = &check->task.request;
    struct kiln_program program;
    struct kiln_variant variant;
    struct kiln_unit unit;
    const char *unkeyable = NULL;
    kiln_arena_release(arena);
    if (kiln_bundle_variant_at(&variant, verifier->bundle, position, arena, NULL) ||
        kiln_map_get(&verifier->seen, kiln_entry_key(variant.key, target)) ||
        kiln_bundle_get_program(&program, verifier->bundle, kiln_key_of_text(variant.program),
                                arena, NULL) ||
        kiln_unit_of_variant(&unit, &unkeyable, &program, variant.options, arena, NULL) ||
        !kiln_unit_is_executable(&unit) ||
        entry_read(request, verifier->bundle, variant.key, target, arena, NULL) ||
        !request->binary.size)
        return false;
    must_succeed(kiln_map_put(&verifier->seen, kiln_entry_key(variant.key, target), verifier));
    request->target = device->key;
    request->options = unit.options;
    check->label = FORMAT(arena, "%s on %s", variant_label(&variant, arena),
                          target_label(&device->target, arena));
    pool_start(verifier->pool, &check->task);
    return true;
}

static void load_entries(struct verifier *verifier, struct devices devices)
{
    const uint64_t variants = kiln_bundle_count(verifier->bundle, KILN_VARIANTS);
    unsigned used = 0;
    struct check *idle = &verifier->checks[used++];
    KILN_EACH (const struct device, device, devices) {
        const struct kiln_device here = device_for_resolver(device);
        const struct kiln_target_keys targets = kiln_target_keys_of(&here, verifier->arena);
        for (size_t i = 0; i < targets.count; i++)
            for (uint64_t at = 0; idle && at < variants; at++)
                if (start(verifier, idle, device, targets.items[i], at))
                    idle = used < verifier->jobs ? &verifier->checks[used++] : collect(verifier);
    }
    while (collect(verifier))
        ;
}

/* Having no device is no fault: the checksums still count. */
static kiln_status load_here(struct verifier *verifier, struct kiln_texts filters, unsigned timeout,
                             kiln_error **error)
{
    struct devices all = {0}, devices = {0};
    kiln_status status =
        pool_create(&verifier->pool, (struct pool_settings){verifier->jobs, timeout, NULL}, error);
    if (status == KILN_OK)
        status = devices_list(&all, verifier->pool, verifier->arena, error);
    if (status == KILN_OK && (all.count || filters.count))
        status = devices_select(&devices, all, filters, verifier->arena, error);
    verifier->checks = NEW(verifier->arena, struct check, verifier->jobs);
    if (status == KILN_OK)
        load_entries(verifier, devices);
    pool_free(verifier->pool);
    for (unsigned i = 0; i < verifier->jobs; i++)
        kiln_arena_release(&verifier->checks[i].task.arena);
    kiln_map_release(&verifier->seen);
    return status;
}

static void report(const struct verifier *verifier, const struct cli *cli, uint64_t binaries)
{
    const char *path = cli->operands.items[0];
    const size_t faults = verifier->faults.count;
    json_t *errors = cli_flag(cli, "json") ? must(json_array()) : NULL;
    KILN_EACH (const char *, fault, verifier->faults) {
        print_problem("%s", *fault);
        if (errors)
            json_array_append_new(errors, json_pack("{so}", "message", json_text(*fault)));
    }
    if (errors)
        print_json(json_pack("{so sb sI sI sI so}", "bundle", json_text(path), "ok", !faults,
                             "item_count", (json_int_t)verifier->items, "binary_count",
                             (json_int_t)binaries, "loaded", (json_int_t)verifier->loaded, "errors",
                             errors));
    else if (verifier->bundle)
        print_line(
            "%s: %s; %" PRIu64 " item%s checked, %" PRIu64 " of %" PRIu64 " binaries loaded here",
            path, faults ? FORMAT(verifier->arena, "%zu fault%s", faults, plural(faults)) : "ok",
            verifier->items, plural(verifier->items), verifier->loaded, binaries);
}

static int run(struct cli *cli)
{
    struct verifier verifier = {.arena = &cli->arena, .jobs = cli_jobs(cli)};
    const unsigned timeout = cli_timeout(cli);
    struct kiln_bundle *bundle;
    kiln_error *error = NULL;
    kiln_status status = kiln_bundle_open(&bundle, cli->operands.items[0], &error);
    const uint64_t binaries = bundle ? kiln_bundle_count(bundle, KILN_BINARIES) : 0;
    verifier.bundle = bundle;
    if (status == KILN_OK)
        verifier.items = audit_bundle(&verifier.faults, bundle, &cli->arena);
    if (binaries && !cli_flag(cli, "no-load"))
        status = load_here(&verifier, cli_values(cli, "device"), timeout, &error);
    if (status != KILN_OK)
        PUSH(&cli->arena, verifier.faults, FORMAT(&cli->arena, "%s", kiln_error_message(error)));
    report(&verifier, cli, binaries);
    kiln_error_free(error);
    kiln_bundle_close(bundle);
    return verifier.faults.count ? EXIT_FAILED : EXIT_DONE;
}

const struct command command_verify = {
    .name = "verify",
    .usage = "BUNDLE [OPTIONS]",
    .summary = "check a bundle's checksums, and load its binaries",
    .description =
        "Checks every checksum of a bundle. Then loads each binary that fits a device\n"
        "here, and compares its kernels with the source build's. Exits with 1 on a fault.\n",
    .options = (const struct cli_option[]){{"no-load", 0, NULL,
                                            "check the checksums only; needs no driver"},
                                           OPTION_DEVICE,
                                           OPTION_JOBS,
                                           OPTION_TIMEOUT,
                                           OPTION_JSON,
                                           {0}},
    .least_operands = 1,
    .most_operands = 1,
    .run = run,
};
