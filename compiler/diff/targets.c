/* A target whose driver was updated has a new key, so targets are paired by what they are for. */
#include "compiler/diff/changes.h"
#include "compiler/drivers/hardware.h"
#include "compiler/inspect/entry.h"
#include "runtime/core/drivers/traits.h"

/* What two targets must share in one round. Each round asks for less than the last. */
static const struct round {
    bool name, version, environment;
} rounds[] = {{true, true, true},  {true, false, true},  {false, false, true},
              {true, true, false}, {true, false, false}, {false, false, false}};

bool target_has_changed(const struct target_change *change)
{
    return !change->targets[BEFORE] || !change->targets[AFTER] || causes_exist(&change->causes);
}

static struct kiln_key key_in_round(const struct kiln_target *target, const struct round *round,
                                    struct kiln_arena *arena)
{
    const enum kiln_driver driver = kiln_driver_of(target);
    struct kiln_target part = {
        .platform_name =
            driver == KILN_DRIVER_OTHER ? target->platform_name : kiln_traits[driver].platform,
        .device_name = round->name ? target->device_name : hardware_name(target, arena),
        .driver_version = round->version ? target->driver_version : "",
        .architecture = kiln_target_is_family(target) ? "some" : ""};
    if (round->environment) {
        part.environment = target->environment;
        part.salt = target->salt;
    }
    struct kiln_key key;
    must_succeed(kiln_fields_key(&key, &kiln_target_schema, &part));
    return key;
}

static struct pairs pair_targets(const struct devices targets[SIDES], struct kiln_arena *arena)
{
    struct pairing pairing = pairing_start(targets[BEFORE].count, targets[AFTER].count, arena);
    for (size_t round = 0; round <= KILN_COUNT(rounds); round++) {
        for (enum side side = 0; side < SIDES; side++) {
            for (size_t i = 0; i < targets[side].count; i++) {
                const struct device *device = &targets[side].items[i];
                pairing.keys[side][i] =
                    round ? key_in_round(&device->target, &rounds[round - 1], arena) : device->key;
            }
        }
        pairing_round(&pairing);
    }
    return pairing_list(&pairing, arena);
}

/* Earlier releases stored the list as the driver spaced it. */
static bool has_extensions_of(const struct kiln_target *target, const struct kiln_target *other,
                              struct kiln_arena *arena)
{
    for (char *rest = FORMAT(arena, "%s", other->extensions); rest;) {
        const char *word = strsep(&rest, " ");
        if (*word && !kiln_target_has_extension(target, word))
            return false;
    }
    return true;
}

static void compare_field(struct causes *causes, enum cause cause, const char *name,
                          const char *before, const char *after, struct kiln_arena *arena)
{
    if (strcmp(before, after))
        cause_add(causes, cause, FORMAT(arena, "%s %s", name, change_text(before, after, arena)),
                  arena);
}

static void compare_files(struct causes *causes, const struct kiln_target *before,
                          const struct kiln_target *after, struct kiln_arena *arena)
{
    cause_add(causes, CAUSE_DRIVER, "", arena);
    KILN_EACH (const struct kiln_driver_file, file, after->files) {
        bool known = false;
        KILN_EACH (const struct kiln_driver_file, old, before->files)
            known |= kiln_key_equal(old->key, file->key);
        if (!known)
            cause_add(causes, CAUSE_DRIVER, FORMAT(arena, "another %s", file->path), arena);
    }
}

/* One sign of a new driver says enough. Earlier releases did not know a driver by its files. */
static void compare_drivers(struct causes *causes, const struct kiln_target *before,
                            const struct kiln_target *after, struct kiln_arena *arena)
{
    const struct {
        const char *name, *before, *after;
    } fields[] = {
        {"version", before->driver_version, after->driver_version},
        {"platform", before->platform_name, after->platform_name},
        {"platform version", before->platform_version, after->platform_version},
        {"device version", before->device_version, after->device_version},
        {"device name",
         must((char *)kiln_lasting_device_name(before->platform_name, before->device_name, arena)),
         must((char *)kiln_lasting_device_name(after->platform_name, after->device_name, arena))},
        {"architecture", before->architecture, after->architecture},
        {"vendor", before->device_vendor, after->device_vendor},
        {"address bits", before->address_bits, after->address_bits},
        {"OpenCL C version", before->c_version, after->c_version}};
    for (size_t i = 0; i < KILN_COUNT(fields) && !causes->details[CAUSE_DRIVER]; i++)
        compare_field(causes, CAUSE_DRIVER, fields[i].name, fields[i].before, fields[i].after,
                      arena);
    if (causes->details[CAUSE_DRIVER])
        return;
    if (!has_extensions_of(before, after, arena) || !has_extensions_of(after, before, arena))
        cause_add(causes, CAUSE_DRIVER, "other extensions", arena);
    else if (kiln_target_has_driver(before) && kiln_target_has_driver(after) &&
             !kiln_key_equal(before->driver, after->driver))
        compare_files(causes, before, after, arena);
}

static bool has_driver_code(const struct changes *changes, const struct target_change *change,
                            enum side side)
{
    struct kiln_blob row;
    return kiln_bundle_find(&row, changes->libraries[side].bundle, KILN_DRIVER_CODE,
                            change->targets[side]->key, NULL) == KILN_OK;
}

static void compare_pair(struct target_change *change, struct changes *changes)
{
    struct kiln_arena *arena = &changes->arena;
    const struct kiln_target *before = &change->targets[BEFORE]->target;
    const struct kiln_target *after = &change->targets[AFTER]->target;
    if (!kiln_key_equal(change->targets[BEFORE]->key, change->targets[AFTER]->key)) {
        compare_drivers(&change->causes, before, after, arena);
        compare_field(&change->causes, CAUSE_ENVIRONMENT, "variables",
                      texts_join(&before->environment, " ", arena),
                      texts_join(&after->environment, " ", arena), arena);
        compare_field(&change->causes, CAUSE_ENVIRONMENT, "salt", before->salt, after->salt, arena);
    }
    const bool carried = has_driver_code(changes, change, AFTER);
    if (carried != has_driver_code(changes, change, BEFORE))
        cause_add(&change->causes, CAUSE_DRIVER_CODE, carried ? "added" : "removed", arena);
}

kiln_status compare_targets(struct changes *changes, kiln_error **error)
{
    struct devices targets[SIDES];
    for (enum side side = 0; side < SIDES; side++) {
        const kiln_status status =
            bundle_targets(&targets[side], changes->libraries[side].bundle, &changes->arena, error);
        if (status != KILN_OK)
            return status;
    }
    const struct pairs pairs = pair_targets(targets, &changes->arena);
    KILN_EACH (const struct pair, pair, pairs) {
        struct target_change change = {.targets = {PAIRED(pair, BEFORE, targets[BEFORE]),
                                                   PAIRED(pair, AFTER, targets[AFTER])}};
        if (change.targets[BEFORE] && change.targets[AFTER])
            compare_pair(&change, changes);
        PUSH(&changes->arena, changes->targets, change);
    }
    return KILN_OK;
}
