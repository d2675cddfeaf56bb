#include "runtime/resolve/machine.h"

#include "cache/fail.h"
#include "cache/file.h"
#include "cache/limits.h"
#include "runtime/identity/identity.h"
#include "runtime/resolve/old_stamps.h"

#define T struct kiln_machine_place
KILN_SCHEMA(kiln_machine_place_schema, T,       //
            KILN_FIELD(1, TEXT, T, file, NULL), //
            KILN_FIELD(2, KEY, T, stamps, NULL));
#undef T

static kiln_status distrust(const char *path, kiln_error **error)
{
    return KILN_FAIL(error, KILN_ERROR_IO, "%s is ignored: not only root can write it", path);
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

/* Copies one row and its blob, as a section of their own. Reading them there checks them. */
static kiln_status copy_item(struct kiln_bundle *excerpt, uint8_t *bytes, enum kiln_section section,
                             struct kiln_blob blob, const struct kiln_bundle *build,
                             kiln_error **error)
{
    const uint64_t row = excerpt->size;
    if (!kiln_file_read_at(build->fd, bytes + row + KILN_ROW_BYTES, blob.stored_size, blob.offset))
        return KILN_FAIL_ERRNO(error, "read", build->path);
    blob.offset = row + KILN_ROW_BYTES;
    kiln_row_encode(bytes + row, &blob, excerpt->id + row);
    excerpt->indexes[excerpt->index_count++] = (struct kiln_index){section, row, 1};
    excerpt->size = blob.offset + blob.stored_size;
    return KILN_OK;
}

static kiln_status read_excerpt(const struct kiln_bundle **out, const struct kiln_bundle *build,
                                struct kiln_key entry, struct kiln_arena *keep, kiln_error **error)
{
    static const enum kiln_section wanted[] = {KILN_ENTRIES, KILN_BINARIES, KILN_SPARES,
                                               KILN_DRIVER_CODE};
    enum kiln_section sections[KILN_COUNT(wanted)];
    struct kiln_blob blobs[KILN_COUNT(wanted)];
    size_t count = 0, size = 0;
    for (size_t i = 0; i < KILN_COUNT(wanted); i++) {
        const kiln_status found = kiln_bundle_find(&blobs[count], build, wanted[i], entry, error);
        if (found == KILN_ERROR_NOT_FOUND)
            continue;
        if (found != KILN_OK)
            return found;
        if (blobs[count].stored_size > KILN_MAX_BLOB_BYTES)
            return KILN_FAIL(error, KILN_ERROR_FORMAT, "%s is damaged", build->path);
        size += KILN_ROW_BYTES + (size_t)blobs[count].stored_size;
        sections[count++] = wanted[i];
    }
    if (!count)
        return KILN_ERROR_NOT_FOUND;
    const size_t path_size = strlen(build->path) + 1;
    struct kiln_bundle *excerpt = kiln_arena_array(keep, 1, sizeof *excerpt + path_size);
    uint8_t *bytes = kiln_arena_array(keep, size, 1);
    if (!excerpt || !bytes)
        return KILN_FAIL_MEMORY(error);
    excerpt->fd = -1;
    excerpt->memory = (struct kiln_bytes){bytes, size};
    excerpt->actual_size = size;
    memcpy(excerpt->path, build->path, path_size);
    kiln_status status = KILN_OK;
    for (size_t i = 0; status == KILN_OK && i < count; i++)
        status = copy_item(excerpt, bytes, sections[i], blobs[i], build, error);
    if (status == KILN_OK)
        *out = excerpt;
    return status;
}

kiln_status kiln_machine_read(const struct kiln_bundle **out, const char **changed,
                              struct kiln_key entry, const struct kiln_device *device,
                              struct kiln_arena *keep, kiln_error **error)
{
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
        status = read_excerpt(out, build, entry, keep, error);
    kiln_bundle_close(build);
    return status;
}
