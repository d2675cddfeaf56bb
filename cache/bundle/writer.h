/*
 * Writes a bundle, atomically. The bytes depend on what was added, not on the order. Blobs wait in
 * an unlinked file, so memory grows with their number, not their size. The commit then arranges
 * them by program, packs them into blocks, and lays those out. The core alone packs each item by
 * itself, which makes a larger bundle from less code.
 */
#ifndef KILN_CACHE_BUNDLE_WRITER_H
#define KILN_CACHE_BUNDLE_WRITER_H

#include "cache/bundle/bundle.h"

enum {
    KILN_DEFAULT_LEVEL = 6
};

struct kiln_writer;

/* `level` is zlib's, from 0 to 9. `mode` is that of a new file. Fails now if `path` is unwritable.
 */
kiln_status kiln_writer_create(struct kiln_writer **out, const char *path, unsigned level,
                               unsigned mode, kiln_error **error);

/* Accepts NULL. With no commit, nothing on the disk has changed. */
void kiln_writer_free(struct kiln_writer *writer);

/*
 * Names the bundle that the next blobs come from, so that its blocks need not be deflated again.
 * The path must last until the commit. With NULL, as at first, it is the file that is replaced.
 */
void kiln_writer_set_origin(struct kiln_writer *writer, const char *path);

#ifndef KILN_CORE_ONLY
/* Has the commit write another file. The path must last until then. */
void kiln_writer_set_path(struct kiln_writer *writer, const char *path);
#endif

bool kiln_writer_has(const struct kiln_writer *writer, enum kiln_section section,
                     struct kiln_key key);

/* Adds a blob, unless the section has that key already. After a failure, only free the writer. */
kiln_status kiln_writer_add(struct kiln_writer *writer, enum kiln_section section,
                            struct kiln_key key, struct kiln_bytes bytes, kiln_error **error);

/* The same for a blob of another bundle. */
kiln_status kiln_writer_copy(struct kiln_writer *writer, enum kiln_section section,
                             const struct kiln_bundle *bundle, const struct kiln_blob *blob,
                             kiln_error **error);

/* The same for records, each under its own key. */
kiln_status kiln_writer_add_target(struct kiln_writer *writer, const struct kiln_target *target,
                                   kiln_error **error);
kiln_status kiln_writer_add_kernel_name(struct kiln_writer *writer,
                                        const struct kiln_kernel_name *kernel, kiln_error **error);
kiln_status kiln_writer_add_program(struct kiln_writer *writer, const struct kiln_program *program,
                                    kiln_error **error);
kiln_status kiln_writer_add_variant(struct kiln_writer *writer, const struct kiln_variant *variant,
                                    kiln_error **error);
kiln_status kiln_writer_add_tuning(struct kiln_writer *writer, const struct kiln_tuning *tuning,
                                   kiln_error **error);
kiln_status kiln_writer_add_source(struct kiln_writer *writer, const char *text,
                                   kiln_error **error);

/* Adds an entry with its binary, its spare and its driver code, any of which may be empty. */
kiln_status kiln_writer_add_entry(struct kiln_writer *writer, const struct kiln_entry *entry,
                                  struct kiln_bytes binary, struct kiln_bytes spare,
                                  kiln_error **error);

/* Writes the file and puts it in place; with `durable`, after a sync. Then only free the writer. */
kiln_status kiln_writer_commit(struct kiln_writer *writer, bool durable, kiln_error **error);

#endif
