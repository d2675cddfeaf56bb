/*
 * One binary's code, where PoCL can run it. PoCL looks a kernel's file up at each launch in a new
 * shape, and again once 128 others have been used. With no bitcode it cannot make up for a file
 * that is gone: version 3.1 aborts, and 7.1 skips the launch. So the files of a finished binary are
 * written here, to a place that no other process uses, and are put back if they are deleted.
 */
#ifndef KILN_RUNTIME_DRIVERS_POCL_CODE_H
#define KILN_RUNTIME_DRIVERS_POCL_CODE_H

#include "runtime/drivers/pocl_folder.h"

struct kiln_pocl_code {
    struct kiln_pocl_binary binary;
    struct kiln_pocl_place place;  /* zero unless it is finished: PoCL unpacks the others */
    _Atomic uint64_t *last_checks; /* for each kernel */
};

/* Writes a finished binary's files to a new place. */
bool kiln_pocl_code_unpack(struct kiln_pocl_code *code, enum kiln_pocl_medium medium);

/* Readies the place for one more program. False if that program needs a place of its own. */
bool kiln_pocl_code_reuse(const struct kiln_pocl_code *code);

/* The binary to hand to PoCL. Empty when memory runs out. */
struct kiln_bytes kiln_pocl_code_binary(const struct kiln_pocl_code *code,
                                        struct kiln_arena *arena);

/* Whether PoCL, which has been handed that binary, has its code. It reports no failure to write. */
bool kiln_pocl_code_arrived(const struct kiln_pocl_code *code, struct kiln_bytes handed);

/* Sees to it that a kernel's code is there for a launch, whose sizes have the hash `shape`. */
bool kiln_pocl_code_ensure(const struct kiln_pocl_code *code, const char *kernel_name,
                           uint64_t shape);

#endif
