/*
 * PoCL's program binary: a header, some root entries, then each kernel's description. Entries and
 * kernels hold files, which PoCL unpacks into its cache. lib/CL/pocl_binary.c defines the layout.
 */
#ifndef KILN_COMPILER_DRIVERS_POCL_BINARY_H
#define KILN_COMPILER_DRIVERS_POCL_BINARY_H

#include "compiler/memory.h"

struct pocl_file {
    const char *name; /* starts with a slash */
    struct kiln_bytes contents;
};

struct pocl_files {
    struct pocl_file *items;
    size_t count;
};

struct pocl_kernel {
    const char *name;
    struct kiln_bytes description; /* all between its two sizes and its files */
    struct pocl_files files;
};

struct pocl_binary {
    struct kiln_bytes header;
    char folder[41]; /* its folder in PoCL's cache: a hash of the build */
    struct {
        struct pocl_files *items;
        size_t count;
    } roots;
    struct {
        struct pocl_kernel *items;
        size_t count;
    } kernels;
};

/* Returns false for anything but a whole container of a known version. `out` borrows `bytes`. */
bool pocl_binary_read(struct pocl_binary *out, struct kiln_bytes bytes, struct kiln_arena *arena);

struct kiln_bytes pocl_binary_write(const struct pocl_binary *binary, struct kiln_arena *arena);

#endif
