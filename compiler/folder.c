#include "compiler/folder.h"

#include "cache/fail.h"
#include "cache/file.h"
#include "cache/turn.h"
#include "compiler/memory.h"
#include "compiler/print.h"
#include "runtime/host/thread.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <semaphore.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    BRIEF_MILLISECONDS = 200,
    SILENT_MILLISECONDS = 2000
};

kiln_status folder_make_parents(const char *file, kiln_error **error)
{
    if (kiln_file_make_parents(file, 0, 0777))
        return KILN_OK;
    return KILN_FAIL_ERRNO(error, "make the folder for", file);
}

/* The scratch folders and the turns of this process. */
static struct held {
    struct held *next;
    struct kiln_temporary temporary;
} * all_held;

static struct held **find_held(const char *path)
{
    struct held **link = &all_held;
    while (*link && strcmp((*link)->temporary.path, path))
        link = &(*link)->next;
    return link;
}

static sem_t toucher_started;

/* Another host can tell only by its time that the path is in use. This ends once the path has gone.
 */
static void *keep_touching(void *path)
{
    sem_post(&toucher_started);
    do
        sleep(KILN_TEMPORARY_TOUCH_SECONDS);
    while (!utimensat(AT_FDCWD, path, NULL, AT_SYMLINK_NOFOLLOW) || errno != ENOENT);
    free(path);
    return NULL;
}

/*
 * Returns once the thread holds no lock. As it starts it may hold a sanitizer's, and the child of a
 * fork() at that moment would wait for that for ever.
 */
static void start_toucher(const char *touched)
{
    char *path = must(strdup(touched));
    pthread_t thread;
    sem_init(&toucher_started, 0, 0);
    if (!kiln_thread_start(&thread, keep_touching, path)) {
        free(path);
        return;
    }
    pthread_detach(thread);
    while (sem_wait(&toucher_started) && errno == EINTR)
        ;
}

static const char *hold(struct kiln_temporary temporary, struct kiln_arena *arena)
{
    struct held *held = must(malloc(sizeof *held));
    *held = (struct held){all_held, temporary};
    all_held = held;
    start_toucher(temporary.path);
    return FORMAT(arena, "%s", temporary.path);
}

void folder_remove(const char *path)
{
    struct held **link = find_held(path), *held = *link;
    if (!held) {
        kiln_system_remove_tree(path);
        return;
    }
    *link = held->next;
    kiln_temporary_remove(&held->temporary);
    free(held);
}

const char *folder_for_temporaries(void)
{
    const char *named = secure_getenv("TMPDIR");
    return named && *named ? named : "/tmp";
}

/* An absolute path stays as it is, since it may lead through a descriptor on purpose. */
kiln_status folder_make_scratch(const char **out, const char *parent, struct kiln_arena *arena,
                                kiln_error **error)
{
    *out = NULL;
    if (!parent || !*parent)
        parent = folder_for_temporaries();
    char real[PATH_MAX];
    const char *absolute = *parent == '/' ? parent : realpath(parent, real);
    struct kiln_temporary scratch;
    if (absolute)
        kiln_temporary_sweep(absolute);
    if (!absolute || !kiln_temporary_make(&scratch, KILN_TEMPORARY_FOLDER, absolute, 0700))
        return KILN_FAIL_ERRNO(error, "make a temporary folder in", parent);
    *out = hold(scratch, arena);
    return KILN_OK;
}

void folder_share_with_children(const char *scratch)
{
    const struct held *held = *find_held(scratch);
    if (held)
        fcntl(held->temporary.fd, F_SETFD, 0);
}

kiln_status folder_take_turn(const char **out, const char *folder, bool quiet,
                             struct kiln_arena *arena, kiln_error **error)
{
    *out = NULL;
    struct kiln_temporary turn;
    for (; !kiln_turn_take(&turn, folder, SILENT_MILLISECONDS); quiet = true) {
        if (errno != EWOULDBLOCK)
            return KILN_FAIL_ERRNO(error, "write in", folder);
        if (!quiet)
            print_problem("waiting for another command that writes in %s", folder);
    }
    *out = hold(turn, arena);
    return KILN_OK;
}

const char *folder_try_turn(const char *folder, struct kiln_arena *arena)
{
    struct kiln_temporary turn;
    return kiln_turn_take(&turn, folder, BRIEF_MILLISECONDS) ? hold(turn, arena) : NULL;
}
