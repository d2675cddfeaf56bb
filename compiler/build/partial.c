#include "compiler/build/partial.h"

#include "cache/bundle/remembered.h"
#include "cache/file.h"
#include "cache/system.h"
#include "cache/temporary.h"
#include "compiler/build/remembered.h"
#include "compiler/library/places.h"
#include "compiler/memory.h"

static const char *path_of(const char *output, struct kiln_arena *arena)
{
    return FORMAT(arena, "%s.%s.partial", base_of(output, arena), kiln_base_name(output));
}

/* The user never named this file, and the output may be in a folder where anyone can make one. */
struct kiln_bundle *partial_open(const char *output)
{
    struct kiln_arena arena = {0};
    const char *path = path_of(output, &arena);
    struct kiln_bundle *bundle = NULL;
    struct kiln_file_info named, opened;
    if (kiln_system_lstat(&named, path) && named.type == KILN_FILE_REGULAR &&
        kiln_bundle_open(&bundle, path, NULL) == KILN_OK &&
        !(kiln_system_fstat(&opened, bundle->fd) &&
          !memcmp(&opened.id, &named.id, sizeof named.id) &&
          kiln_file_is_safe_for(&opened, kiln_system_user()))) {
        kiln_bundle_close(bundle);
        bundle = NULL;
    }
    kiln_arena_release(&arena);
    return bundle;
}

/* Under a name of its own first, since a commit would follow a link that someone has put there. */
void partial_save(struct kiln_writer *writer, const char *output, bool no_source)
{
    struct kiln_arena arena = {0};
    struct kiln_temporary file;
    if ((!no_source || remember(writer, KILN_NO_SOURCE, NULL) == KILN_OK) &&
        kiln_temporary_make(&file, KILN_TEMPORARY_FILE, base_of(output, &arena), 0600)) {
        kiln_writer_set_path(writer, file.path);
        if (kiln_writer_commit(writer, false, NULL) == KILN_OK &&
            kiln_system_rename(file.path, path_of(output, &arena)))
            kiln_temporary_release(&file);
        else
            kiln_temporary_remove(&file);
    }
    kiln_arena_release(&arena);
}

void partial_remove(const char *output)
{
    struct kiln_arena arena = {0};
    kiln_system_unlink(path_of(output, &arena));
    kiln_arena_release(&arena);
}
