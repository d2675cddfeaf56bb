/* The state of the disk and of the page cache, on which start-up times depend. */
#ifndef KILN_COMPILER_BENCH_DISK_H
#define KILN_COMPILER_BENCH_DISK_H

#include "compiler/memory.h"

/* The type of the innermost mount that holds an absolute path. */
const char *disk_file_system(const char *path, struct kiln_arena *arena);

/* Writes out all that the folder's file system has pending. */
void disk_sync(const char *folder);

/*
 * Drops a file, or the files under a folder, from the page cache, which needs no privilege. Pages
 * that are not yet written, or that a running process maps, stay.
 */
void disk_evict(const char *path);

/* The files that this process maps. */
struct kiln_texts disk_mapped_files(struct kiln_arena *arena);

/* What this process has read from the disk, and not from the page cache. */
uint64_t disk_bytes_read(void);

#endif
