#include "runtime/host/counts_file.h"

#include "cache/bundle/format.h"
#include "cache/file.h"
#include "runtime/core/local/folder.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/resource.h>
#include <unistd.h>

#define COUNTS_NAME ".kiln-counts-v1-" /* and the user's number */

enum {
    SLOT_VALUES = KILN_APPLICATION_BYTES,
    SLOT_CHECKSUM = SLOT_VALUES + 8 * KILN_COUNTERS,

    RECORD_MICROSECONDS = 8,
    RECORD_BYTES = 16,
    SET_RECORDS = 16,
    SET_BYTES = SET_RECORDS * RECORD_BYTES
};

_Static_assert(SLOT_CHECKSUM + KILN_CHECKSUM_BYTES == KILN_COUNTS_SLOT_BYTES, "a slot is stored");

void kiln_counts_merge(struct kiln_counts *sum, const struct kiln_counts *more)
{
    uint64_t *to = sum->values;
    const uint64_t *from = more->values, first = from[KILN_COUNTER_FIRST_DATE];
    if (!to[KILN_COUNTER_FIRST_DATE] || (first && first < to[KILN_COUNTER_FIRST_DATE]))
        to[KILN_COUNTER_FIRST_DATE] = first;
    if (from[KILN_COUNTER_LAST_DATE] > to[KILN_COUNTER_LAST_DATE])
        to[KILN_COUNTER_LAST_DATE] = from[KILN_COUNTER_LAST_DATE];
    for (size_t i = KILN_COUNTER_LAST_DATE + 1; i < KILN_COUNTERS; i++)
        to[i] = from[i] > INT64_MAX - to[i] ? INT64_MAX : to[i] + from[i];
}

/* ---- The file --------------------------------------------------------------------------------*/

static char *path_for(const char *folder, uint32_t user, struct kiln_arena *arena)
{
    return kiln_arena_format(arena, "%s/" COUNTS_NAME "%lu", folder, (unsigned long)user);
}

char *kiln_counts_path(const char *folder, struct kiln_arena *arena)
{
    return path_for(folder, kiln_system_user(), arena);
}

static bool has_room(const char *folder)
{
    return kiln_local_has_room(&(struct kiln_local){.folder = (char *)folder},
                               KILN_COUNTS_PAGE_BYTES);
}

/* To pass the limit on a file's size raises SIGXFSZ, and to reach it tears the write. */
static bool may_grow_to(uint64_t size)
{
    struct rlimit limit;
    errno = EFBIG;
    return !getrlimit(RLIMIT_FSIZE, &limit) && size <= limit.rlim_cur;
}

bool kiln_counts_open(struct kiln_counts_file *out, const char *folder,
                      enum kiln_counts_access access)
{
    struct kiln_arena arena = {0};
    const uint32_t user = kiln_system_user();
    const char *path = path_for(folder, user, &arena);
    const int flags =
        (access == KILN_COUNTS_READ ? O_RDONLY : O_RDWR) | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK;
    int fd = path ? open(path, flags) : -1;
    if (path && fd < 0 && errno == ENOENT && access >= KILN_COUNTS_CREATE &&
        may_grow_to(KILN_TIMES_BYTES + KILN_COUNTS_LANE_BYTES)) {
        if (access == KILN_COUNTS_MAKE_FOLDER)
            kiln_file_make_parents(path, 0, 0700);
        if (has_room(folder))
            fd = open(path, flags | O_CREAT, 0600);
    }
    int cause = errno;
    struct kiln_file_info info;
    if (fd >= 0 && !(kiln_system_fstat(&info, fd) && info.type == KILN_FILE_REGULAR &&
                     kiln_file_is_safe_for(&info, user))) {
        kiln_system_close(fd);
        fd = -1;
        cause = EPERM;
    }
    kiln_arena_release(&arena);
    *out = (struct kiln_counts_file){fd, folder};
    errno = cause;
    return fd >= 0;
}

void kiln_counts_close(struct kiln_counts_file file)
{
    kiln_system_close(file.fd);
}

bool kiln_counts_read_at(struct kiln_counts_file file, uint8_t *bytes, size_t size, uint64_t offset)
{
    const ptrdiff_t got = kiln_system_read_at(file.fd, bytes, size, offset);
    if (got >= 0)
        memset(bytes + got, 0, size - (size_t)got);
    return got >= 0;
}

bool kiln_counts_write_at(struct kiln_counts_file file, const uint8_t *bytes, size_t size,
                          uint64_t offset)
{
    return may_grow_to(offset + size) &&
           pwrite(file.fd, bytes, size, (off_t)offset) == (ssize_t)size;
}

/* The lock belongs to the open file, so that it also keeps the threads of one process apart. */
static bool set_lock(struct kiln_counts_file file, short type, uint64_t offset)
{
    return !fcntl(
        file.fd, F_OFD_SETLK,
        &(struct flock){.l_type = type, .l_start = (off_t)offset, .l_len = KILN_COUNTS_PAGE_BYTES});
}

bool kiln_counts_lock_page(struct kiln_counts_file file, uint64_t offset)
{
    return set_lock(file, F_WRLCK, offset) || (errno != EAGAIN && errno != EACCES);
}

/* To close the file would not do: another thread may have forked meanwhile. */
void kiln_counts_unlock_page(struct kiln_counts_file file, uint64_t offset)
{
    set_lock(file, F_UNLCK, offset);
}

/* ---- Counts ----------------------------------------------------------------------------------*/

static uint64_t slot_checksum(const uint8_t *slot, uint64_t offset)
{
    return kiln_checksum((struct kiln_bytes){slot, SLOT_CHECKSUM}, offset);
}

bool kiln_counts_decode(struct kiln_counts *out, const uint8_t *slot, uint64_t offset)
{
    const uint64_t checksum = kiln_load64(slot + SLOT_CHECKSUM);
    *out = (struct kiln_counts){0};
    if (!checksum || checksum != slot_checksum(slot, offset))
        return false;
    memcpy(out->application.name, slot, KILN_APPLICATION_BYTES - 1);
    for (size_t i = 0; i < KILN_COUNTERS; i++)
        out->values[i] = kiln_load64(slot + SLOT_VALUES + 8 * i) & INT64_MAX;
    return true;
}

static void encode(uint8_t *slot, const struct kiln_counts *counts, uint64_t offset)
{
    memcpy(slot, counts->application.name, KILN_APPLICATION_BYTES);
    for (size_t i = 0; i < KILN_COUNTERS; i++)
        kiln_store64(slot + SLOT_VALUES + 8 * i, counts->values[i]);
    kiln_store64(slot + SLOT_CHECKSUM, slot_checksum(slot, offset));
}

/* The place in the page of the application's slot, or of an empty one, or of the longest unused. */
static size_t choose_slot(const uint8_t *page, uint64_t offset, const char *name)
{
    enum {
        FIRST = KILN_COUNTS_SLOT_BYTES
    };
    for (size_t at = FIRST; at < KILN_COUNTS_PAGE_BYTES; at += KILN_COUNTS_SLOT_BYTES)
        if (!strncmp((const char *)page + at, name, KILN_APPLICATION_BYTES))
            return at;
    size_t chosen = FIRST;
    uint64_t oldest = UINT64_MAX;
    for (size_t at = FIRST; at < KILN_COUNTS_PAGE_BYTES; at += KILN_COUNTS_SLOT_BYTES) {
        struct kiln_counts counts;
        if (!kiln_counts_decode(&counts, page + at, offset + at))
            return at;
        if (counts.values[KILN_COUNTER_LAST_DATE] < oldest) {
            oldest = counts.values[KILN_COUNTER_LAST_DATE];
            chosen = at;
        }
    }
    return chosen;
}

/* With the page's lock held. */
static bool add_to_page(struct kiln_counts_file file, uint64_t offset,
                        const struct kiln_counts *counts)
{
    uint8_t page[KILN_COUNTS_PAGE_BYTES];
    if (!kiln_counts_read_at(file, page, sizeof page, offset))
        return false;
    const size_t at = choose_slot(page, offset, counts->application.name);
    struct kiln_counts sum, others;
    if (!kiln_counts_decode(&sum, page + at, offset + at)) {
        if (!has_room(file.folder)) /* the page may be a hole */
            return false;
    } else if (strcmp(sum.application.name, counts->application.name)) {
        kiln_counts_decode(&others, page, offset);
        kiln_counts_merge(&others, &sum);
        encode(page, &others, offset);
        sum = (struct kiln_counts){0};
    }
    sum.application = counts->application;
    kiln_counts_merge(&sum, counts);
    encode(page + at, &sum, offset + at);
    return kiln_counts_write_at(file, page, sizeof page, offset);
}

bool kiln_counts_add(struct kiln_counts_file file, const struct kiln_counts *counts)
{
    const uint64_t page = kiln_checksum(kiln_text_bytes(counts->application.name), 0) %
                          (KILN_COUNTS_LANE_BYTES / KILN_COUNTS_PAGE_BYTES);
    for (uint64_t offset = KILN_TIMES_BYTES + page * KILN_COUNTS_PAGE_BYTES;
         offset < KILN_COUNTS_BYTES; offset += KILN_COUNTS_LANE_BYTES) {
        if (!kiln_counts_lock_page(file, offset))
            continue;
        const bool added = add_to_page(file, offset, counts);
        kiln_counts_unlock_page(file, offset);
        return added;
    }
    return false;
}

/* ---- Compile times ---------------------------------------------------------------------------*/

static uint64_t set_of(struct kiln_key entry)
{
    return (uint64_t)(kiln_load32(entry.bytes + 8) % (KILN_TIMES_BYTES / SET_BYTES)) * SET_BYTES;
}

static bool is_sound(const uint8_t *record, uint64_t offset)
{
    return kiln_load32(record + RECORD_BYTES - KILN_ROW_CHECK_BYTES) ==
           kiln_row_check(record, RECORD_BYTES, offset);
}

/* The place in the set of the build's record, or SET_BYTES. */
static size_t find_record(const uint8_t *set, struct kiln_key entry)
{
    size_t at = 0;
    while (at < SET_BYTES && memcmp(set + at, entry.bytes, RECORD_MICROSECONDS))
        at += RECORD_BYTES;
    return at;
}

uint64_t kiln_compile_time_get(struct kiln_counts_file file, struct kiln_key entry)
{
    uint8_t set[SET_BYTES];
    const uint64_t offset = set_of(entry);
    const size_t at =
        kiln_counts_read_at(file, set, sizeof set, offset) ? find_record(set, entry) : SET_BYTES;
    return at < SET_BYTES && is_sound(set + at, offset + at)
               ? (uint64_t)kiln_load32(set + at + RECORD_MICROSECONDS) * 1000
               : 0;
}

/* It takes no lock. Each build starts its search elsewhere, so two seldom take one empty record. */
void kiln_compile_time_put(struct kiln_counts_file file, struct kiln_key entry,
                           uint64_t nanoseconds)
{
    uint8_t set[SET_BYTES];
    const uint64_t offset = set_of(entry), microseconds = (nanoseconds + 999) / 1000;
    if (!has_room(file.folder) || !kiln_counts_read_at(file, set, sizeof set, offset))
        return;
    size_t at = find_record(set, entry);
    for (size_t i = 0; at == SET_BYTES; i++) {
        const size_t next = (entry.bytes[12] + i) % SET_RECORDS * RECORD_BYTES;
        if (i == SET_RECORDS || !is_sound(set + next, offset + next))
            at = next;
    }
    uint8_t *record = set + at;
    memcpy(record, entry.bytes, RECORD_MICROSECONDS);
    kiln_store32(record + RECORD_MICROSECONDS,
                 microseconds < UINT32_MAX ? (uint32_t)microseconds : UINT32_MAX);
    kiln_store32(record + RECORD_BYTES - KILN_ROW_CHECK_BYTES,
                 kiln_row_check(record, RECORD_BYTES, offset + at));
    kiln_counts_write_at(file, record, RECORD_BYTES, offset + at);
}
