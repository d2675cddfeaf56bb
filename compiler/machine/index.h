/* The index of the machine's builds: what `kiln update` has made, of what, and for which drivers.
 */
#ifndef KILN_COMPILER_MACHINE_INDEX_H
#define KILN_COMPILER_MACHINE_INDEX_H

#include "compiler/counts/compile_times.h"
#include "compiler/machine/installed.h"
#include "runtime/core/identity/file.h"

struct machine_driver {
    const char *vendor, *library;   /* as it is installed */
    struct kiln_driver_files files; /* complete, with their paths; none in an earlier release's */
    struct {
        struct kiln_target *items;
        size_t count;
    } targets;                    /* of its devices */
    struct kiln_key key;          /* covers its targets and its files */
    struct kiln_texts devices;    /* labels; a driver with none has no files and no key */
    const char *problem;          /* why it could not be examined, or "" */
    bool away;                    /* it offered no device this time, and is recorded as it was */
    struct kiln_bytes start_code; /* from this update's probe, for its builds; not in the index */
};

/* One installed bundle on one driver. */
struct machine_build {
    const char *bundle, *vendor;
    struct kiln_key contents; /* of the bundle */
    struct kiln_key driver;
    const char *version; /* of Kiln; "" until it has been tried */
    const char *file;    /* its name in the folder; "" if there is none */
    uint64_t binaries;
    uint32_t attempts;          /* that ended with a problem */
    const char *problem;        /* why some or all of it failed, or "" */
    struct compile_times times; /* of its entries, as far as they are known */
};

struct machine_index {
    struct {
        struct machine_driver *items;
        size_t count;
    } drivers;
    struct {
        struct machine_build *items; /* of two with one entry, the earlier serves it */
        size_t count;
    } builds;
    bool is_stored; /* it was read from the file; not part of the record */
};

extern const struct kiln_schema machine_driver_schema, machine_build_schema;

/* On failure the index is empty. One that was never written is no failure. */
kiln_status index_read(struct machine_index *out, struct kiln_arena *arena, kiln_error **error);

/* Replaces the file atomically. */
kiln_status index_write(const struct machine_index *index, kiln_error **error);

bool index_equal(const struct machine_index *a, const struct machine_index *b);

/* Each is NULL if there is none. */
struct machine_driver *index_driver(const struct machine_index *index, const char *vendor);
struct machine_build *index_build(const struct machine_index *index, const char *bundle,
                                  const char *vendor);

const char *index_path(const char *file, struct kiln_arena *arena);

/* Reads a file of the folder whole, as a program might. KILN_ERROR_NOT_FOUND sets no error. */
kiln_status index_check_file(const char *path, kiln_error **error);

#endif
