#include "compiler/record/watch.h"

#include "cache/fail.h"
#include "cache/file.h"
#include "cache/system.h"
#include "cache/temporary.h"
#include "compiler/folder.h"
#include "compiler/modules.h"
#include "compiler/print.h"
#include "compiler/tree.h"

#include <errno.h>
#include <fcntl.h>
#include <kiln/kiln.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/shm.h>
#include <sys/stat.h>
#include <unistd.h>

/* The lists have no way to escape these. LD_PRELOAD is the worst: it splits, and expands $LIB. */
#define UNLISTABLE ":"
#define UNPRELOADABLE ": $"

enum {
    MOST_CAUSES = 20,      /* lines in one summary */
    AMPLE_BYTES = 16 << 20 /* for a journal */
};

/* Takes the first folder that will do, and has that much room. */
static void try_scratch(struct watch *watch, uint64_t room)
{
    const char *const parents[] = {NULL, "/tmp", "/dev/shm"};
    for (size_t i = 0; !watch->scratch && i < KILN_COUNT(parents); i++) {
        const char *folder;
        if (folder_make_scratch(&folder, parents[i], watch->arena, NULL) != KILN_OK)
            continue;
        struct kiln_disk_space disk;
        if (strpbrk(folder, UNPRELOADABLE) ||
            (kiln_system_disk_space(&disk, folder) && disk.total && disk.available < room))
            folder_remove(folder);
        else
            watch->scratch = folder;
    }
}

static kiln_status need_scratch(struct watch *watch, kiln_error **error)
{
    try_scratch(watch, AMPLE_BYTES);
    try_scratch(watch, 0);
    return watch->scratch ? KILN_OK
                          : KILN_FAIL(error, KILN_ERROR_IO,
                                      "cannot make a temporary folder: set TMPDIR to one that "
                                      "is writable, with no space, colon or $ in its path");
}

/* A path with one of the `awkward` characters goes in by way of a link. */
static kiln_status list_first(struct watch *watch, const char *variable, const char *path,
                              const char *awkward, kiln_error **error)
{
    if (strpbrk(path, awkward)) {
        const kiln_status status = need_scratch(watch, error);
        if (status != KILN_OK)
            return status;
        const char *alias = FORMAT(watch->arena, "%s/link-%u", watch->scratch, ++watch->links);
        if (symlink(path, alias))
            return KILN_FAIL_ERRNO(error, "make the link", alias);
        folder_share_with_children(watch->scratch);
        path = alias;
    }
    const char *rest = getenv(variable);
    must_succeed(
        !setenv(variable, rest && *rest ? FORMAT(watch->arena, "%s:%s", path, rest) : path, 1));
    return KILN_OK;
}

kiln_status watch_list_file(struct watch *watch, const char *variable, const char *path,
                            kiln_error **error)
{
    /* The command may change its folder before it opens the file. */
    char here[PATH_MAX];
    if (*path != '/' && !getcwd(here, sizeof here))
        return KILN_FAIL_ERRNO(error, "find", "the current folder");
    return list_first(watch, variable,
                      *path == '/' ? path : FORMAT(watch->arena, "%s/%s", here, path), UNLISTABLE,
                      error);
}

kiln_status watch_attach(struct watch *watch, const char *module, kiln_error **error)
{
    char path[PATH_MAX];
    kiln_status status = find_module(path, module, watch->arena, error);
    /* The first layer is nearest the driver, so the user's own see what they would without Kiln. */
    if (status == KILN_OK)
        status = list_first(watch, "OPENCL_LAYERS", path, UNLISTABLE, error);
    if (status == KILN_OK)
        status = list_first(watch, "LD_PRELOAD", path, UNPRELOADABLE, error);
    /* A program built with AddressSanitizer refuses to start behind any preloaded library. */
    if (status == KILN_OK)
        status = list_first(watch, "ASAN_OPTIONS", "verify_asan_link_order=0", "", error);
    return status;
}

/* Modules find it under /proc, so the descriptor stays open. They can do without it. */
static void offer_memory(struct watch *watch)
{
    struct kiln_journal_memory *memory = MAP_FAILED;
    const int fd = memfd_create("kiln-journal", MFD_CLOEXEC | MFD_ALLOW_SEALING);
    if (fd < 0)
        return;
    if (kiln_system_resize(fd, sizeof *memory) && !fcntl(fd, F_ADD_SEALS, F_SEAL_SHRINK))
        memory = mmap(NULL, sizeof *memory, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
    if (memory == MAP_FAILED) {
        close(fd);
        return;
    }
    snprintf(memory->journal, sizeof memory->journal, "%s", watch->journal);
    watch->memory = memory;
    watch->memory_link = FORMAT(watch->arena, "%s" KILN_JOURNAL_MEMORY_SUFFIX, watch->journal);
    if (symlink(FORMAT(watch->arena, "/proc/%d/fd/%d", getpid(), fd), watch->memory_link))
        watch->memory_link = NULL;
}

/* Linux lets a removed segment be attached until its last user ends, so a kill leaves none. */
static void offer_segment(struct watch *watch, const char *variable)
{
    const int id = shmget(IPC_PRIVATE, sizeof *watch->segment, 0600);
    if (id < 0)
        return;
    struct kiln_journal_memory *memory = shmat(id, NULL, 0);
    shmctl(id, IPC_RMID, NULL);
    if (memory == MAP_FAILED)
        return;
    snprintf(memory->journal, sizeof memory->journal, "%s", watch->journal);
    watch->segment = memory;
    must_succeed(!setenv(FORMAT(watch->arena, "%s" KILN_JOURNAL_SEGMENT_SUFFIX, variable),
                         FORMAT(watch->arena, "%d", id), 1));
}

kiln_status watch_start_journal(struct watch *watch, const char *variable, kiln_error **error)
{
    const kiln_status status = need_scratch(watch, error);
    if (status != KILN_OK)
        return status;
    const char *path = FORMAT(watch->arena, "%s/journal", watch->scratch);
    const int fd = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, KILN_JOURNAL_MODE);
    if (fd < 0)
        return KILN_FAIL_ERRNO(error, "create", path);
    /* Whatever the umask. A file system that keeps no modes has one of its own. */
    struct stat info;
    fchmod(fd, KILN_JOURNAL_MODE);
    watch->journal_mode = fstat(fd, &info) ? 0 : info.st_mode;
    close(fd);
    watch->journal = path;
    offer_memory(watch);
    offer_segment(watch, variable);
    must_succeed(!setenv(variable, path, 1));
    return KILN_OK;
}

/* Returns false if some of the bytes are no event. */
static bool take_events(struct watch *watch, struct kiln_bytes rest)
{
    bool damaged = false;
    for (struct kiln_event event; kiln_journal_next(&event, &rest, &damaged, watch->arena);)
        PUSH(watch->arena, watch->events, event);
    return !damaged;
}

/* From a copy, since a process that is left may still write there. */
static bool take_memory(struct watch *watch, const struct kiln_journal_memory *memory)
{
    const size_t size = memory ? memory->used : 0;
    if (!size || size > sizeof memory->events)
        return !size;
    const uint8_t *copy = memcpy(NEW(watch->arena, uint8_t, size), memory->events, size);
    return take_events(watch, (struct kiln_bytes){copy, size});
}

/* Returns why some of it is lost, or NULL. */
static const char *read_file(struct watch *watch, const char *path, bool with_memory)
{
    const int fd = open(path, O_RDONLY | O_CLOEXEC);
    if (fd < 0 && errno == ENOENT)
        return FORMAT(watch->arena, "%s was removed: set TMPDIR to a folder that nothing empties",
                      path);
    struct stat info = {0};
    const size_t size = fd < 0 || fstat(fd, &info) ? 0 : (size_t)info.st_size;
    uint8_t *bytes = NEW(watch->arena, uint8_t, size);
    const int cause = fd >= 0 && kiln_file_read_at(fd, bytes, size, 0) ? 0 : errno;
    if (fd >= 0)
        close(fd);
    bool whole = take_events(watch, (struct kiln_bytes){bytes, size});
    whole &= !with_memory || take_memory(watch, watch->memory);
    whole &= !with_memory || take_memory(watch, watch->segment);
    if (cause)
        return FORMAT(watch->arena, "%s cannot be read: %s", path, strerror(cause));
    if (info.st_mode != watch->journal_mode || (watch->memory && watch->memory->incomplete))
        return FORMAT(watch->arena,
                      "a process could not write to %s: it met a full disk or a limit on its "
                      "files, or gave up its rights",
                      path);
    if (watch->segment && watch->segment->incomplete)
        return FORMAT(watch->arena,
                      "a process could not see %s, and filled the memory that stands in for it: "
                      "set TMPDIR to a folder that its sandbox shares",
                      path);
    return whole ? NULL : FORMAT(watch->arena, "%s is damaged or cut short", path);
}

/* With the files of processes on other hosts. Any that is left running must stop adding to its own.
 */
static const char *read_journal(struct watch *watch)
{
    const char *loss = read_file(watch, watch->journal, true);
    struct tree files;
    tree_list(&files, watch->scratch, TREE_STORED, watch->arena, NULL);
    KILN_EACH (const struct tree_item, file, files) {
        if (kiln_temporary_kind_of(file->name) != KILN_TEMPORARY_FILE)
            continue;
        const char *its = read_file(watch, file->path, false);
        loss = loss ? loss : its;
        unlink(file->path);
    }
    return loss;
}

void watch_run(struct watch *watch, const char *const *command)
{
    watch->ending = supervise(command);
    if (!watch->ending.started || !watch->journal)
        return;
    watch->incomplete = read_journal(watch);
    if (watch->incomplete)
        print_warning("some of what %s did is not known: %s", command[0], watch->incomplete);
    else if (!watch->events.count)
        print_warning("Kiln never saw an OpenCL call from %s. Either it made none, or Kiln cannot "
                      "get into it: that is so if it clears its environment, is set-uid, is linked "
                      "statically, or opens an OpenCL loader that has no layers.",
                      command[0]);
}

void watch_close(const struct watch *watch)
{
    /* Processes that are left may yet follow the links, and would complain if they were gone.
     * They hold the folder's lock, so a later run sweeps it away once they have ended. */
    if (watch->journal)
        unlink(watch->journal);
    if (watch->memory_link)
        unlink(watch->memory_link);
    if (watch->scratch && !(watch->links && watch->ending.stragglers))
        folder_remove(watch->scratch);
}

size_t events_count(const struct events *events, enum kiln_event_kind kind)
{
    size_t count = 0;
    KILN_EACH (const struct kiln_event, event, *events)
        count += event->kind == kind;
    return count;
}

void events_print_causes(const struct events *events, enum kiln_event_kind kind)
{
    struct {
        const struct kiln_event *first;
        size_t count;
    } causes[MOST_CAUSES];
    size_t known = 0, others = 0;
    KILN_EACH (const struct kiln_event, event, *events) {
        if (event->kind != kind)
            continue;
        size_t i = 0;
        while (i < known && strcmp(causes[i].first->text, event->text))
            i++;
        if (i == known && known < MOST_CAUSES)
            causes[known].first = event, causes[known++].count = 0;
        ++*(i < known ? &causes[i].count : &others);
    }
    for (size_t i = 0; i < known; i++) {
        const struct kiln_event *event = causes[i].first;
        print_note("%6zu  %s%s%s", causes[i].count,
                   event->reason ? kiln_reason_text((kiln_reason)event->reason) : "",
                   event->reason ? ": " : "", event->text);
    }
    if (others)
        print_note("%6zu  for other reasons", others);
}
