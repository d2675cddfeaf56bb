#include "runtime/host/machine.h"

#include "cache/bundle/excerpt.h"
#include "cache/fail.h"
#include "runtime/core/identity/identity.h"
#include "runtime/core/opencl/target.h"
#include "runtime/host/old_stamps.h"

#include <limits.h>

#define T struct kiln_machine_place
KILN_SCHEMA(kiln_machine_place_schema, T,        //
            KILN_FIELD(1, TEXT, T, file, NULL),  //
            KILN_FIELD(2, KEY, T, stamps, NULL), //
            KILN_FIELD(3, U64, T, compile_time, NULL));
#undef T

static kiln_status distrust(const char *path, kiln_error **error)
{
    return KILN_FAIL(error, KILN_ERROR_IO, "%s is ignored: users other than root can write it",
                     path);
}

kiln_status kiln_machine_open(struct kiln_bundle **out, const char *path, kiln_error **error)
{
    *out = NULL;
    struct kiln_file_info info;
    if (!kiln_system_stat(&info, path) || !kiln_system_stat(&info, KILN_MACHINE_FOLDER))
        return KILN_ERROR_NOT_FOUND;
    if (!kiln_machine_trusts(&info))
        return distrust(KILN_MACHINE_FOLDER, error);
    const kiln_status status = kiln_bundle_open(out, path, error);
    if (status != KILN_OK || (kiln_system_fstat(&info, (*out)->fd) && kiln_machine_trusts(&info)))
        return status;
    kiln_bundle_close(*out);
    *out = NULL;
    return distrust(path, error);
}

bool kiln_machine_target_key(struct kiln_key *out, const struct kiln_target *target)
{
    struct kiln_target strings = *target;
    strings.driver = (struct kiln_key){{0}};
    return kiln_target_key(out, &strings);
}

const char *kiln_machine_changed_file(const struct kiln_device *device, struct kiln_arena *arena)
{
    struct kiln_bundle *index;
    struct kiln_key key;
    struct kiln_target built;
    const bool known = kiln_machine_open(&index, KILN_MACHINE_INDEX, NULL) == KILN_OK &&
                       kiln_machine_target_key(&key, &device->target) &&
                       kiln_bundle_record(&built, &kiln_target_schema, index, KILN_MACHINE_TARGETS,
                                          &key, 0, arena, NULL) == KILN_OK;
    kiln_bundle_close(index);
    return known ? kiln_identity_difference(device->files, built.files) : NULL;
}

bool kiln_machine_other_target(struct kiln_target *out, struct kiln_key variant,
                               const struct kiln_device *device, struct kiln_arena *arena)
{
    struct kiln_bundle *index;
    unsigned least = UINT_MAX;
    const uint64_t count = kiln_machine_open(&index, KILN_MACHINE_INDEX, NULL) == KILN_OK
                               ? kiln_bundle_count(index, KILN_MACHINE_TARGETS)
                               : 0;
    for (uint64_t at = 0; least && at < count; at++) {
        struct kiln_target target;
        struct kiln_key key;
        struct kiln_blob row;
        if (kiln_bundle_record(&target, &kiln_target_schema, index, KILN_MACHINE_TARGETS, NULL, at,
                               arena, NULL) != KILN_OK ||
            !kiln_target_key(&key, &target))
            continue;
        const unsigned distance = kiln_target_distance(&device->target, &target, arena);
        if (!distance ||
            (distance < least && kiln_bundle_find(&row, index, KILN_MACHINE_PLACES,
                                                  kiln_entry_key(variant, key), NULL) == KILN_OK)) {
            least = distance;
            *out = target;
        }
    }
    kiln_bundle_close(index);
    return least && least != UINT_MAX;
}

static kiln_status find_place(struct kiln_machine_place *place, const char **changed,
                              const struct kiln_bundle *index, struct kiln_key entry,
                              const struct kiln_device *device, struct kiln_arena *arena,
                              kiln_error **error)
{
    kiln_status status = kiln_bundle_record(place, &kiln_machine_place_schema, index,
                                            KILN_MACHINE_PLACES, &entry, 0, arena, error);
    if (status != KILN_OK || kiln_key_equal(place->stamps, (struct kiln_key){{0}}))
        return status;
    struct kiln_old_stamps stamps;
    status = kiln_bundle_record(&stamps, &kiln_old_stamps_schema, index, KILN_MACHINE_STAMPS,
                                &place->stamps, 0, arena, error);
    if (status != KILN_OK)
        return status;
    *changed = kiln_old_stamps_changed(&stamps, device, KILN_MACHINE_INDEX);
    return *changed ? KILN_ERROR_NOT_FOUND : KILN_OK;
}

kiln_status kiln_machine_read(const struct kiln_bundle **out, const char **changed,
                              struct kiln_key entry, const struct kiln_device *device,
                              struct kiln_arena *keep, kiln_error **error)
{
    static const enum kiln_section wanted[] = {KILN_ENTRIES, KILN_BINARIES, KILN_SPARES,
                                               KILN_DRIVER_CODE};
    struct kiln_bundle *index, *build = NULL;
    struct kiln_machine_place place;
    kiln_status status = kiln_machine_open(&index, KILN_MACHINE_INDEX, error);
    if (status == KILN_OK)
        status = find_place(&place, changed, index, entry, device, keep, error);
    kiln_bundle_close(index);
    if (status != KILN_OK)
        return status;
    const char *path = kiln_arena_format(keep, KILN_MACHINE_FOLDER "/%s", place.file);
    status = path ? kiln_machine_open(&build, path, error) : KILN_FAIL_MEMORY(error);
    if (status == KILN_OK)
        status = kiln_bundle_excerpt(out, build, wanted, KILN_COUNT(wanted), entry,
                                     place.compile_time, keep, error);
    kiln_bundle_close(build);
    return status;
}

uint64_t kiln_machine_compile_time(const struct kiln_bundle *entry)
{
    return kiln_excerpt_note(entry);
}
