/* Knowing a driver by its files: a patch, or a new compiler library, may change none of its
 * strings. */
#ifndef KILN_RUNTIME_RESOLVE_DRIVER_FILES_H
#define KILN_RUNTIME_RESOLVE_DRIVER_FILES_H

#include "cache/bundle/fields.h"

#include <time.h>

struct kiln_driver_file {
    const char *path; /* as the dynamic linker found it, links and all */
    uint64_t size;
    uint64_t modified; /* in seconds, which is all that some images keep */
    uint64_t changed;  /* its inode's, in nanoseconds: no program can set this */
};

struct kiln_driver_files {
    const char *library; /* the name of the driver's own, without its folder; or "" */
    struct {
        struct kiln_driver_file *items;
        size_t count;
    } list;
};

extern const struct kiln_schema kiln_driver_files_schema;

/* Returns false with errno set. The path is not copied. */
bool kiln_driver_file_stat(struct kiln_driver_file *out, const char *path);

/*
 * The path of a file that is no longer as it was recorded, or NULL. `stored` is the `changed` of
 * the file that holds the record, or 0. Packing or copying a whole system gives every inode a new
 * time, so one that is no later than `stored` passes on its size and modification time alone.
 */
const char *kiln_driver_changed_on_disk(const struct kiln_driver_files *files, uint64_t stored);

/*
 * The same for a process that has loaded the driver. It may have found a library elsewhere, or
 * still run one that has been replaced since.
 */
const char *kiln_driver_changed_in_process(const struct kiln_driver_files *files, uint64_t stored);

static inline uint64_t kiln_time_nanoseconds(struct timespec time)
{
    return (uint64_t)time.tv_sec * 1000000000 + (uint64_t)time.tv_nsec;
}

/* The time of day, by the coarse clock that stamps files: no later change gets an earlier time. */
uint64_t kiln_driver_files_now(void);

/* Whether any was recorded as changed after that time, so that a copy loaded since may be older. */
bool kiln_driver_changed_since(const struct kiln_driver_files *files, uint64_t time);

#endif
