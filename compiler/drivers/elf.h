/* ELF files, which most drivers' machine code comes in, as plain lists. libelf reads them. */
#ifndef KILN_COMPILER_DRIVERS_ELF_H
#define KILN_COMPILER_DRIVERS_ELF_H

#include "compiler/memory.h"

struct elf_section {
    const char *name;
    uint32_t type;
    uint64_t size;              /* also of one that takes no room in the file */
    struct kiln_bytes contents; /* in the file's bytes */
};

struct elf_symbol {
    const char *name;
    uint64_t size;
};

struct elf_note {
    const char *owner;
    uint32_t type;
    struct kiln_bytes contents;
};

/* Sections and symbols are at their indexes in the file. */
struct elf_file {
    struct kiln_bytes bytes;
    uint64_t table_offset; /* of the sections' headers */
    bool wide;             /* 64-bit */
    struct {
        struct elf_section *items;
        size_t count;
    } sections;
    struct {
        struct elf_symbol *items;
        size_t count;
    } symbols;
    struct {
        struct elf_note *items;
        size_t count;
    } notes;
};

/* `out` borrows `bytes`. Returns false unless it is an ELF file that holds all its sections. */
bool elf_read(struct elf_file *out, struct kiln_bytes bytes, struct kiln_arena *arena);

/* NULL if there is none. */
const struct elf_section *elf_find_section(const struct elf_file *file, const char *name);

/*
 * A copy in which debug information, and the sections whose names start with one of `others`, are
 * empty, and their bytes zero. Nothing moves. `others` ends with NULL, and may be NULL.
 */
struct kiln_bytes elf_strip(const struct elf_file *file, const char *const *others,
                            struct kiln_arena *arena);

#endif
