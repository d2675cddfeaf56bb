#include "compiler/tune/export.h"

#include "cache/fail.h"
#include "cache/limits.h"
#include "cache/output.h"
#include "compiler/folder.h"
#include "compiler/library/names.h"
#include "runtime/tune/tuner.h"

#define NOTE "from a bundle"

/* A bundle keeps no times. What no person vouches for gets the lowest level of a search. */
static struct kiln_bytes print_tunings(const struct kiln_tuning *first, size_t count,
                                       struct kiln_arena *arena)
{
    struct kiln_tunings tunings = {0};
    for (size_t i = 0; i < count; i++) {
        struct kiln_result result = {
            .tuning = first[i],
            .level = first[i].proof == KILN_PROOF_PERSON ? KILN_TUNING_NONE : KILN_TUNING_RAPID,
            .note = first[i].proof == KILN_PROOF_SOURCE ? NOTE KILN_NOTE_CHECKED : NOTE};
        must_succeed(kiln_tuning_key(&result.key, &result.tuning) &&
                     kiln_tunings_put(&tunings, &result));
    }
    struct kiln_buffer text = {0};
    kiln_tunings_print(&text, &tunings);
    kiln_tunings_release(&tunings);
    return keep_buffer(&text, arena);
}

/* What is too much for one file is halved. */
static kiln_status export_range(struct library *library, const struct kiln_tuning *first,
                                size_t count, const char *folder, kiln_error **error)
{
    struct kiln_arena *arena = &library->arena;
    const struct kiln_bytes text = print_tunings(first, count, arena);
    if (text.size > KILN_MAX_FILE_BYTES && count == 1)
        return KILN_FAIL(error, KILN_ERROR_LIMIT, "a tuning is past the limit of %d MiB",
                         KILN_MAX_FILE_BYTES >> 20);
    if (text.size > KILN_MAX_FILE_BYTES) {
        const size_t half = count / 2;
        const kiln_status status = export_range(library, first, half, folder, error);
        return status == KILN_OK ? export_range(library, first + half, count - half, folder, error)
                                 : status;
    }
    const size_t earlier = library->tuning_files.count;
    const char *name =
        earlier ? FORMAT(arena, LIBRARY_TUNING_FILE ".%zu", earlier + 1) : LIBRARY_TUNING_FILE;
    const char *path = FORMAT(arena, "%s/%s", folder, name);
    PUSH(arena, library->tuning_files, name);
    const kiln_status status = folder_make_parents(path, error);
    return status == KILN_OK ? kiln_output_save(path, text, error) : status;
}

kiln_status library_export_tunings(struct library *library, const char *folder, kiln_error **error)
{
    if (!library->tunings.count)
        return KILN_OK;
    return export_range(library, library->tunings.items, library->tunings.count, folder, error);
}
