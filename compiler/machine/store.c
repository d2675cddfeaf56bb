#include "compiler/machine/store.h"

#include "cache/fail.h"
#include "cache/file.h"
#include "cache/temporary.h"
#include "compiler/folder.h"
#include "compiler/print.h"
#include "runtime/host/machine.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#define LOCK_PATH KILN_MACHINE_FOLDER "/lock"

enum {
    AMPLE_BYTES = 256 << 20
};

static bool is_roots_file(const char *path, mode_t permissions)
{
    struct kiln_file_info info;
    return kiln_system_lstat(&info, path) && info.type == KILN_FILE_REGULAR && !info.owner &&
           (info.permissions & 0777) == permissions;
}

/* It may be a link to a folder on another disk. */
static kiln_status make_folder(kiln_error **error)
{
    struct kiln_file_info info;
    if (!kiln_system_stat(&info, KILN_MACHINE_FOLDER) || info.type != KILN_FILE_FOLDER)
        unlink(KILN_MACHINE_FOLDER);
    const kiln_status status = folder_make_parents(LOCK_PATH, error);
    if (status != KILN_OK)
        return status;
    if (!kiln_system_stat(&info, KILN_MACHINE_FOLDER))
        return KILN_FAIL_ERRNO(error, "read", KILN_MACHINE_FOLDER);
    if (!info.owner && (info.permissions & 0777) == 0755)
        return KILN_OK;
    /* Through a link, root could be made to give away any folder. */
    if (!kiln_system_lstat(&info, KILN_MACHINE_FOLDER) || info.type != KILN_FILE_FOLDER)
        return KILN_FAIL(error, KILN_ERROR_IO,
                         "%s must be a folder that root owns, with mode 755, or a link to one",
                         KILN_MACHINE_FOLDER);
    if (chown(KILN_MACHINE_FOLDER, 0, 0) || chmod(KILN_MACHINE_FOLDER, 0755))
        return KILN_FAIL_ERRNO(error, "take over", KILN_MACHINE_FOLDER);
    return KILN_OK;
}

kiln_status store_open(int *lock, kiln_error **error)
{
    umask(022);
    const kiln_status status = make_folder(error);
    if (status != KILN_OK)
        return status;
    struct kiln_file_info info;
    if (kiln_system_lstat(&info, LOCK_PATH) && !is_roots_file(LOCK_PATH, 0600))
        folder_remove(LOCK_PATH);
    *lock = open(LOCK_PATH, O_RDWR | O_CREAT | O_NOFOLLOW | O_CLOEXEC, 0600);
    return *lock < 0 ? KILN_FAIL_ERRNO(error, "write", LOCK_PATH) : KILN_OK;
}

bool store_is_gone(int lock)
{
    struct kiln_file_info held, named;
    return !kiln_system_fstat(&held, lock) || !kiln_system_stat(&named, LOCK_PATH) ||
           held.id.device != named.id.device || held.id.inode != named.id.inode;
}

bool store_is_nearly_full(void)
{
    struct kiln_disk_space disk;
    return kiln_system_disk_space(&disk, KILN_MACHINE_FOLDER) && disk.total &&
           disk.available < AMPLE_BYTES;
}

/* All but the lock and the turns, and what a file system of its own would have. */
static struct kiln_texts list_names(struct kiln_arena *arena)
{
    static const char *kept[] = {".", "..", "lock", "lost+found"};
    struct kiln_texts names = {0};
    struct kiln_listing *listing = kiln_system_listing_open(KILN_MACHINE_FOLDER);
    if (!listing)
        return names;
    for (const char *name; (name = kiln_system_listing_next(listing));)
        if (!texts_contain(&(struct kiln_texts){kept, KILN_COUNT(kept)}, name) &&
            kiln_temporary_kind_of(name) != KILN_TEMPORARY_TURN)
            PUSH(arena, names, FORMAT(arena, "%s", name));
    kiln_system_listing_close(listing);
    return names;
}

static bool wait_for_lock(int lock, bool quiet)
{
    if (!flock(lock, LOCK_EX | LOCK_NB))
        return true;
    if (errno == EWOULDBLOCK && !quiet)
        print_problem("waiting for another `kiln update` to end");
    return !flock(lock, LOCK_EX);
}

/* A lock is better than a turn: it ends at once with an update that a container took with it. */
kiln_status store_lock(const char **turn, int lock, bool quiet, struct kiln_arena *arena,
                       kiln_error **error)
{
    *turn = NULL;
    const kiln_status status =
        wait_for_lock(lock, quiet)
            ? KILN_OK
            : folder_take_turn(turn, KILN_MACHINE_FOLDER, quiet, arena, error);
    if (status != KILN_OK)
        return status;
    if (store_is_gone(lock))
        return KILN_FAIL(error, KILN_ERROR_IO, KILN_MACHINE_FOLDER " was removed");
    const struct kiln_texts names = list_names(arena);
    KILN_EACH (const char *, name, names)
        if (**name == '.' || !is_roots_file(index_path(*name, arena), 0644))
            folder_remove(index_path(*name, arena));
    return KILN_OK;
}

size_t store_sweep(const struct machine_index *index)
{
    struct kiln_arena arena = {0};
    struct kiln_texts used = {0};
    PUSH(&arena, used, kiln_base_name(KILN_MACHINE_INDEX));
    KILN_EACH (const struct machine_build, build, index->builds)
        PUSH(&arena, used, build->file);
    size_t removed = 0;
    const struct kiln_texts names = list_names(&arena);
    KILN_EACH (const char *, name, names) {
        if (texts_contain(&used, *name))
            continue;
        folder_remove(index_path(*name, &arena));
        removed += strstr(*name, ".kiln") != NULL;
    }
    kiln_arena_release(&arena);
    return removed;
}
