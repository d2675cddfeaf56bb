/*
 * The file in which a local cache keeps its user's hits and misses. It has a fixed layout, most of
 * it holes, so it is never rewritten and cannot pass KILN_COUNTS_BYTES. Numbers are little-endian.
 * The format's version is in the file's name, so that two releases never write the same one.
 *
 * First come the compile times, in 1,024 sets of 16 records. A build's set is bytes 8 and 9 of its
 * entry key, modulo 1,024. A record is the first 8 bytes of that key, 4 of microseconds, and 4 of
 * checksum.
 *
 * Then come 32 lanes, each a table of 16 pages. An application's page is its name's checksum,
 * modulo 16. A page is 16 slots, of which the first has no name and holds what left the others. A
 * slot is 64 bytes of name, 8 for each of enum kiln_counter, and 8 of checksum.
 *
 * Each checksum is seeded with the offset of its record or slot. One that fails reads as empty.
 *
 * A count is the sum over all lanes. A writer locks its page in the first lane where nobody else
 * has, reads it, and writes it back in one call. So nobody waits, and a writer that is killed has
 * counted either wholly or not at all. Nothing is mapped, so the file may shrink at any moment.
 */
#ifndef KILN_RUNTIME_HOST_COUNTS_FILE_H
#define KILN_RUNTIME_HOST_COUNTS_FILE_H

#include "cache/arena.h"
#include "cache/unit/key.h"
#include "runtime/host/application.h"

/* Numbers here never change. Times are in nanoseconds, and dates in seconds since 1970. */
enum kiln_counter {
    KILN_COUNTER_FIRST_DATE,
    KILN_COUNTER_LAST_DATE,
    KILN_COUNTER_BUNDLE_HITS,
    KILN_COUNTER_MACHINE_HITS,
    KILN_COUNTER_CACHE_HITS,
    KILN_COUNTER_UNTIMED_HITS, /* those of the above whose compile time is not known */
    KILN_COUNTER_COMPILE_TIME, /* that the other hits stand for */
    KILN_COUNTER_HIT_TIME,     /* that they took */
    KILN_COUNTER_MISS_TIME,
    KILN_COUNTER_MISSES, /* one for each kiln_reason, from 1 on */
    KILN_COUNTERS = KILN_COUNTER_MISSES + 14
};

enum {
    KILN_TIMES_BYTES = 256 << 10,
    KILN_COUNTS_SLOT_BYTES = 256,
    KILN_COUNTS_PAGE_BYTES = 4096,
    KILN_COUNTS_LANE_BYTES = 16 * KILN_COUNTS_PAGE_BYTES,
    KILN_COUNTS_LANES = 32,
    KILN_COUNTS_BYTES = KILN_TIMES_BYTES + KILN_COUNTS_LANES * KILN_COUNTS_LANE_BYTES
};

struct kiln_counts {
    struct kiln_application application; /* "" for those that no longer have a slot */
    uint64_t values[KILN_COUNTERS];      /* none is above INT64_MAX */
};

/* Adds all but the name. Of the dates it keeps the earliest and the latest. */
void kiln_counts_merge(struct kiln_counts *sum, const struct kiln_counts *more);

/* An open file, for the length of one call. */
struct kiln_counts_file {
    int fd;
    const char *folder;
};

enum kiln_counts_access {
    KILN_COUNTS_READ,
    KILN_COUNTS_CHANGE,     /* a file that is there */
    KILN_COUNTS_CREATE,     /* in a folder that is there, unless the disk is nearly full */
    KILN_COUNTS_MAKE_FOLDER /* and create */
};

/* NULL when memory runs out. */
char *kiln_counts_path(const char *folder, struct kiln_arena *arena);

/* Sets errno on failure, and refuses what is not this user's own file. */
bool kiln_counts_open(struct kiln_counts_file *out, const char *folder,
                      enum kiln_counts_access access);
void kiln_counts_close(struct kiln_counts_file file);

/* False if they were lost: every lane was in use, or the file cannot be written. */
bool kiln_counts_add(struct kiln_counts_file file, const struct kiln_counts *counts);

/* What the build with this entry key took to compile, in nanoseconds; 0 if that is not known. */
uint64_t kiln_compile_time_get(struct kiln_counts_file file, struct kiln_key entry);

/* In a set that is full, it takes the place of another build's. */
void kiln_compile_time_put(struct kiln_counts_file file, struct kiln_key entry,
                           uint64_t nanoseconds);

/* ---- For the command, which reads and clears whole pages -------------------------------------*/

/* Of the slot at that offset in the file. False, with `*out` zeroed, if it is empty or damaged. */
bool kiln_counts_decode(struct kiln_counts *out, const uint8_t *slot, uint64_t offset);

/* False if another has the page. Where the file system has no locks, it is taken without one. */
bool kiln_counts_lock_page(struct kiln_counts_file file, uint64_t offset);
void kiln_counts_unlock_page(struct kiln_counts_file file, uint64_t offset);

/* What lies past the file's end reads as zeros. */
bool kiln_counts_read_at(struct kiln_counts_file file, uint8_t *bytes, size_t size,
                         uint64_t offset);
bool kiln_counts_write_at(struct kiln_counts_file file, const uint8_t *bytes, size_t size,
                          uint64_t offset);

#endif
