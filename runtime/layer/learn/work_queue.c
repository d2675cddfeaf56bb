#include "runtime/layer/learn/work_queue.h"

#include "cache/file.h"
#include "cache/system.h"
#include "cache/turn.h"

#include <fcntl.h>
#include <unistd.h>

enum {
    MOST_QUEUES = 32,
    MOST_BYTES = 256 << 10, /* of each: some 2,000 requests */
    MOST_JOBS = 8
};

/*
 * The bytes of the file of locks. A job holds its target's claim and one seat from its start, which
 * limits the jobs to one for each target and MOST_JOBS in all. It also holds the turn while it
 * builds.
 */
enum {
    TURN,
    FIRST_SEAT,
    FIRST_CLAIM = FIRST_SEAT + MOST_JOBS
};

char *kiln_work_queue_folder(const struct kiln_local *local, struct kiln_arena *arena)
{
    return kiln_arena_format(arena, "%s/" KILN_WORK_QUEUE_FOLDER, local->folder);
}

char *kiln_work_queue_path(const struct kiln_local *local, struct kiln_key target,
                           struct kiln_arena *arena)
{
    return kiln_arena_format(arena, "%s/" KILN_WORK_QUEUE_FOLDER "/%s" KILN_WORK_QUEUE_SUFFIX,
                             local->folder, kiln_key_to_text(target).text);
}

/* Where no job can start, nothing else takes work queues away. */
static void drop_oldest(const char *folder, struct kiln_arena *arena)
{
    struct kiln_texts paths;
    if (kiln_file_list(&paths, folder, KILN_WORK_QUEUE_SUFFIX, arena, NULL) != KILN_OK ||
        paths.count < MOST_QUEUES)
        return;
    const char *oldest = NULL;
    time_t oldest_time = 0;
    KILN_EACH (const char *, path, paths) {
        struct kiln_file_info info;
        if (kiln_system_lstat(&info, *path) && (!oldest || info.modified.tv_sec < oldest_time)) {
            oldest = *path;
            oldest_time = info.modified.tv_sec;
        }
    }
    if (oldest)
        kiln_system_unlink(oldest);
}

/* Makes the work queue if need be. False if it is full. */
static bool prepare(const char *path, const char *folder, struct kiln_arena *arena)
{
    struct kiln_file_info info;
    if (kiln_system_lstat(&info, path))
        return info.type == KILN_FILE_REGULAR && info.size < MOST_BYTES;
    kiln_system_make_folder(folder, 0700);
    drop_oldest(folder, arena);
    const int fd = kiln_system_open_to_append(path, KILN_JOURNAL_MODE);
    return fd >= 0 && kiln_system_close(fd);
}

void kiln_work_queue_add(const struct kiln_local *local, struct kiln_key target,
                         struct kiln_key variant, const struct kiln_launch *launch)
{
    struct kiln_event event = {
        .kind = KILN_EVENT_MISS, .process = (uint32_t)kiln_system_process(), .variant = variant};
    if (launch) {
        event.kind = KILN_EVENT_LAUNCH;
        event.launch = *launch;
    }
    struct kiln_arena arena = {0};
    const char *folder = kiln_work_queue_folder(local, &arena);
    const char *path = kiln_work_queue_path(local, target, &arena);
    /* A job may take the work queue between the two steps. */
    for (int tries = 2; folder && path && tries && prepare(path, folder, &arena); tries--)
        if (kiln_journal_append(path, &event))
            break;
    kiln_arena_release(&arena);
}

static int open_locks(const struct kiln_local *local, int flags)
{
    struct kiln_arena arena = {0};
    const char *path =
        kiln_arena_format(&arena, "%s/" KILN_WORK_QUEUE_FOLDER "/locks", local->folder);
    const int fd = path ? open(path, flags | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK, 0600) : -1;
    kiln_arena_release(&arena);
    return fd;
}

int kiln_work_queue_open_locks(const struct kiln_local *local)
{
    return open_locks(local, O_RDWR | O_CREAT);
}

static bool lock_byte(int locks, int command, off_t byte)
{
    return !fcntl(locks, command, &(struct flock){.l_type = F_WRLCK, .l_start = byte, .l_len = 1});
}

bool kiln_work_queue_has_locks(int locks)
{
    return !fcntl(locks, F_OFD_GETLK, &(struct flock){.l_type = F_WRLCK});
}

static bool is_turn_taken(const struct kiln_local *local)
{
    struct kiln_arena arena = {0};
    const char *folder = kiln_work_queue_folder(local, &arena);
    const bool taken = !folder || kiln_turn_is_taken(folder);
    kiln_arena_release(&arena);
    return taken;
}

bool kiln_work_queue_claim(const struct kiln_local *local, int locks, struct kiln_key target)
{
    if (!lock_byte(locks, F_OFD_SETLK, FIRST_CLAIM + (kiln_load32(target.bytes) >> 2)))
        return !kiln_work_queue_has_locks(locks) && !is_turn_taken(local);
    for (off_t seat = FIRST_SEAT; seat < FIRST_CLAIM; seat++)
        if (lock_byte(locks, F_OFD_SETLK, seat))
            return true;
    kiln_work_queue_unlock(locks);
    return false;
}

bool kiln_work_queue_take_turn(int locks)
{
    return lock_byte(locks, F_OFD_SETLKW, TURN);
}

void kiln_work_queue_end_turn(int locks)
{
    fcntl(locks, F_OFD_SETLK, &(struct flock){.l_type = F_UNLCK, .l_start = TURN, .l_len = 1});
}

void kiln_work_queue_unlock(int locks)
{
    fcntl(locks, F_OFD_SETLK, &(struct flock){.l_type = F_UNLCK});
}

bool kiln_work_queue_is_busy(const struct kiln_local *local)
{
    struct flock any = {.l_type = F_WRLCK};
    const int locks = open_locks(local, O_RDONLY);
    if (locks < 0)
        return false;
    const bool busy =
        fcntl(locks, F_OFD_GETLK, &any) ? is_turn_taken(local) : any.l_type != F_UNLCK;
    kiln_system_close(locks);
    return busy;
}
