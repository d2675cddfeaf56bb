#include "compiler/machine/index.h"

#include "cache/bundle/check.h"
#include "cache/bundle/writer.h"
#include "cache/fail.h"
#include "runtime/host/machine.h"

#define T struct machine_driver
KILN_SCHEMA(machine_driver_schema, T,               //
            KILN_FIELD(1, TEXT, T, vendor, NULL),   //
            KILN_FIELD(2, TEXT, T, library, NULL),  //
            KILN_FIELD(5, KEY, T, key, NULL),       //
            KILN_FIELD(6, TEXTS, T, devices, NULL), //
            KILN_FIELD(7, TEXT, T, problem, NULL),  //
            KILN_FIELD(8, BOOL, T, away, NULL),     //
            KILN_FIELD(9, RECORDS, T, files, &kiln_driver_file_schema),
            KILN_FIELD(10, RECORDS, T, targets, &kiln_target_schema));
#undef T

#define T struct machine_build
KILN_SCHEMA(machine_build_schema, T,               //
            KILN_FIELD(1, TEXT, T, bundle, NULL),  //
            KILN_FIELD(2, TEXT, T, vendor, NULL),  //
            KILN_FIELD(3, KEY, T, contents, NULL), //
            KILN_FIELD(4, KEY, T, driver, NULL),   //
            KILN_FIELD(5, TEXT, T, version, NULL), //
            KILN_FIELD(6, TEXT, T, file, NULL),    //
            KILN_FIELD(7, U64, T, binaries, NULL), //
            KILN_FIELD(8, U32, T, attempts, NULL), //
            KILN_FIELD(9, TEXT, T, problem, NULL), //
            KILN_FIELD(10, RECORDS, T, times, &compile_time_schema));
#undef T

#define T struct machine_index
static KILN_SCHEMA(state_schema, T, //
                   KILN_FIELD(1, RECORDS, T, drivers, &machine_driver_schema),
                   KILN_FIELD(2, RECORDS, T, builds, &machine_build_schema));
#undef T

const char *index_path(const char *file, struct kiln_arena *arena)
{
    return FORMAT(arena, KILN_MACHINE_FOLDER "/%s", file);
}

static kiln_status open_sound(struct kiln_bundle **out, const char *path, kiln_error **error)
{
    const kiln_status status = kiln_machine_open(out, path, error);
    return status == KILN_OK ? kiln_bundle_check_all(*out, error) : status;
}

kiln_status index_check_file(const char *path, kiln_error **error)
{
    struct kiln_bundle *bundle;
    const kiln_status status = open_sound(&bundle, path, error);
    kiln_bundle_close(bundle);
    return status;
}

kiln_status index_read(struct machine_index *out, struct kiln_arena *arena, kiln_error **error)
{
    struct kiln_bundle *file;
    kiln_status status = open_sound(&file, KILN_MACHINE_INDEX, error);
    if (status == KILN_OK)
        status = kiln_bundle_record(out, &state_schema, file, KILN_MACHINE_STATE,
                                    &(struct kiln_key){{0}}, 0, arena, error);
    if (status == KILN_OK)
        out->is_stored = true;
    else
        *out = (struct machine_index){0};
    kiln_bundle_close(file);
    return status == KILN_ERROR_NOT_FOUND ? KILN_OK : status;
}

static struct kiln_bytes encode(const struct kiln_schema *schema, const void *record,
                                struct kiln_arena *arena)
{
    struct kiln_buffer bytes = {0};
    kiln_fields_encode(&bytes, schema, record);
    return keep_buffer(&bytes, arena);
}

/* A build that cannot be read is left out, and the next update makes it again. */
static kiln_status add_places(struct kiln_writer *writer, const struct machine_build *build,
                              enum kiln_section section, struct kiln_arena *arena,
                              kiln_error **error)
{
    struct kiln_bundle *bundle;
    if (!*build->file || kiln_machine_open(&bundle, index_path(build->file, arena), NULL))
        return KILN_OK;
    struct kiln_map times = {0};
    KILN_EACH (struct compile_time, time, build->times)
        must_succeed(kiln_map_put(&times, time->entry, time));
    kiln_status status = KILN_OK;
    struct kiln_blob row;
    for (uint64_t i = 0; status == KILN_OK && i < kiln_bundle_count(bundle, section); i++) {
        if (kiln_bundle_row(&row, bundle, section, i, NULL) != KILN_OK ||
            kiln_writer_has(writer, KILN_MACHINE_PLACES, row.key))
            continue;
        const struct compile_time *time = kiln_map_get(&times, row.key);
        const struct kiln_machine_place place = {build->file,
                                                 .compile_time = time ? time->nanoseconds : 0};
        status = kiln_writer_add(writer, KILN_MACHINE_PLACES, row.key,
                                 encode(&kiln_machine_place_schema, &place, arena), error);
    }
    kiln_map_release(&times);
    kiln_bundle_close(bundle);
    return status;
}

static kiln_status add_targets(struct kiln_writer *writer, const struct machine_driver *driver,
                               struct kiln_arena *arena, kiln_error **error)
{
    kiln_status status = KILN_OK;
    KILN_EACH (const struct kiln_target, target, driver->targets) {
        struct kiln_key key;
        must_succeed(kiln_machine_target_key(&key, target));
        if (status == KILN_OK)
            status = kiln_writer_add(writer, KILN_MACHINE_TARGETS, key,
                                     encode(&kiln_target_schema, target, arena), error);
    }
    return status;
}

kiln_status index_write(const struct machine_index *index, kiln_error **error)
{
    struct kiln_arena arena = {0};
    struct kiln_writer *writer = NULL;
    kiln_status status = kiln_writer_create(&writer, KILN_MACHINE_INDEX, 0, 0644, error);
    if (status == KILN_OK)
        status = kiln_writer_add(writer, KILN_MACHINE_STATE, (struct kiln_key){{0}},
                                 encode(&state_schema, index, &arena), error);
    KILN_EACH (const struct machine_driver, driver, index->drivers)
        if (status == KILN_OK)
            status = add_targets(writer, driver, &arena, error);
    /* An entry with no binary must not hide another bundle's that has one. */
    static const enum kiln_section sections[] = {KILN_BINARIES, KILN_ENTRIES, KILN_DRIVER_CODE};
    for (size_t i = 0; i < KILN_COUNT(sections); i++)
        KILN_EACH (const struct machine_build, build, index->builds)
            if (status == KILN_OK)
                status = add_places(writer, build, sections[i], &arena, error);
    if (status == KILN_OK)
        status = kiln_writer_commit(writer, true, error);
    kiln_writer_free(writer);
    kiln_arena_release(&arena);
    return status;
}

bool index_equal(const struct machine_index *a, const struct machine_index *b)
{
    struct kiln_key first, second;
    must_succeed(kiln_fields_key(&first, &state_schema, a));
    must_succeed(kiln_fields_key(&second, &state_schema, b));
    return kiln_key_equal(first, second);
}

struct machine_driver *index_driver(const struct machine_index *index, const char *vendor)
{
    KILN_EACH (struct machine_driver, driver, index->drivers)
        if (!strcmp(driver->vendor, vendor))
            return driver;
    return NULL;
}

struct machine_build *index_build(const struct machine_index *index, const char *bundle,
                                  const char *vendor)
{
    KILN_EACH (struct machine_build, build, index->builds)
        if (!strcmp(build->bundle, bundle) && !strcmp(build->vendor, vendor))
            return build;
    return NULL;
}
