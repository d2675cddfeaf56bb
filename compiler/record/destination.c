#include "compiler/record/destination.h"

#include "cache/fail.h"
#include "cache/file.h"
#include "cache/output.h"
#include "cache/temporary.h"
#include "compiler/folder.h"
#include "compiler/library/places.h"
#include "compiler/overwrite.h"
#include "compiler/print.h"

#include <unistd.h>

static const char *path_of(struct destination *destination, const char *name)
{
    return FORMAT(&destination->library.arena, "%s/%s", destination->folder, name);
}

static bool has(struct destination *destination, const char *name)
{
    return !access(path_of(destination, name), F_OK);
}

static kiln_status load(struct destination *destination, kiln_error **error)
{
    if (has(destination, "kiln.yml"))
        return KILN_FAIL(error, KILN_ERROR_AMBIGUOUS,
                         "a recording goes into kiln.yaml: give %s that name first, or name it "
                         "to -o if the program uses libkiln",
                         path_of(destination, "kiln.yml"));
    kiln_error *cause = NULL;
    kiln_status status = library_load(&destination->library, destination->folder, NULL, &cause);
    if (status == KILN_ERROR_NOT_FOUND && !has(destination, "kiln.yaml"))
        status = KILN_OK;
    if (status != KILN_OK)
        kiln_error_set(error, status, 0, NULL, "%s", kiln_error_message(cause));
    kiln_error_free(cause);
    return status;
}

/* The manifest is written anew from the programs' names, and those have no absolute paths. */
static kiln_status keep_in_place(struct destination *destination, struct program *program,
                                 kiln_error **error)
{
    bool found = true;
    const struct programs parts = program_parts(program, &destination->library.arena);
    KILN_EACH (struct program *, part, parts) {
        const struct kiln_program *record = &(*part)->record;
        found &= record->form == KILN_FORM_LINK ||
                 same_file(path_of(destination, kiln_program_file(record)), (*part)->path);
        (*part)->in_place = true;
    }
    return found ? KILN_OK
                 : KILN_FAIL(error, KILN_ERROR_ARGUMENT,
                             "%s: %s uses an absolute path, or .. after a link, which would be "
                             "lost: record into another folder, or name the manifest to -o if the "
                             "program uses libkiln",
                             program->origin, program->record.name);
}

static kiln_status take_turn(struct destination *destination, kiln_error **error)
{
    const char *folder = destination->folder;
    if (access(path_of(destination, "."), W_OK))
        return KILN_FAIL_ERRNO(error, "record into", folder);
    kiln_temporary_sweep(folder);
    return folder_take_turn(&destination->turn, folder, false, &destination->library.arena, error);
}

kiln_status destination_open_manifest(struct destination *out, const char *manifest,
                                      kiln_error **error)
{
    *out = (struct destination){.manifest = manifest};
    const char *base = base_of(manifest, &out->library.arena);
    out->folder = *base ? base : ".";
    const kiln_status status = take_turn(out, error);
    return status == KILN_OK ? library_load(&out->library, manifest, NULL, error) : status;
}

kiln_status destination_open(struct destination *out, const char *folder, kiln_error **error)
{
    *out = (struct destination){.folder = folder};
    const bool slashed = *folder && folder[strlen(folder) - 1] == '/';
    out->manifest = FORMAT(&out->library.arena, "%s%skiln.yaml", folder, slashed ? "" : "/");
    kiln_status status = folder_make_parents(out->manifest, error);
    if (status != KILN_OK || (status = take_turn(out, error)) != KILN_OK)
        return status;
    status = load(out, error);
    out->library.in_pieces = true;
    KILN_EACH (struct program *, program, out->library.programs)
        if (status == KILN_OK)
            status = keep_in_place(out, *program, error);
    struct kiln_bytes manifest;
    if (status == KILN_OK &&
        kiln_file_read(&manifest, path_of(out, "kiln.yaml"), &out->library.arena, NULL) ==
            KILN_OK &&
        !library_saves_as(&out->library, manifest))
        out->edited = manifest;
    return status;
}

/* Its meaning survives loading and saving; its comments, anchors and matrices do not. */
static kiln_status keep_edited(struct destination *destination, kiln_error **error)
{
    struct kiln_arena *arena = &destination->library.arena;
    const char *manifest = path_of(destination, "kiln.yaml");
    if (!destination->edited.size)
        return KILN_OK;
    const char *copy = FORMAT(arena, "%s.orig", manifest);
    for (unsigned number = 2; !access(copy, F_OK); number++)
        copy = FORMAT(arena, "%s.orig.%u", manifest, number);
    print_warning("%s is written anew, in Kiln's own layout: the old one is now %s", manifest,
                  copy);
    return kiln_output_save(copy, destination->edited, error);
}

/* Removes the parts that the manifest no longer names, unless someone has edited them. */
static void remove_old_parts(struct destination *destination)
{
    struct kiln_arena *arena = &destination->library.arena;
    struct kiln_bytes manifest, part;
    if (destination->edited.size ||
        kiln_file_read(&manifest, path_of(destination, "kiln.yaml"), arena, NULL) != KILN_OK)
        return;
    KILN_EACH (const char *, name, destination->library.parts)
        if (!strstr((const char *)manifest.data, *name) &&
            kiln_file_read(&part, path_of(destination, *name), arena, NULL) == KILN_OK &&
            !strcmp(library_part_name(part, arena), *name))
            unlink(path_of(destination, *name));
}

kiln_status destination_save(struct destination *destination, kiln_error **error)
{
    kiln_status status = keep_edited(destination, error);
    if (status == KILN_OK)
        status = library_save(&destination->library, destination->folder, error);
    if (status == KILN_OK)
        remove_old_parts(destination);
    return status;
}

kiln_status destination_amend(struct destination *destination, struct amendments amendments,
                              kiln_error **error)
{
    if (!access(destination->manifest, F_OK))
        return library_amend(&destination->library, destination->manifest, amendments, error);
    kiln_status status = KILN_OK;
    KILN_EACH (const struct kiln_variant, variant, amendments)
        if (status == KILN_OK)
            status = library_add_variant(&destination->library,
                                         library_find(&destination->library, variant->program),
                                         *variant, error);
    return status == KILN_OK ? destination_save(destination, error) : status;
}

void destination_close(struct destination *destination)
{
    if (destination->turn)
        folder_remove(destination->turn);
    library_release(&destination->library);
}
