/*
 * What the command knows of the inside of drivers' binaries, for `kiln show` and --no-source. It
 * works on stored bytes, which may be anything, and needs neither the driver nor the device.
 */
#ifndef KILN_COMPILER_DRIVERS_FORMATS_H
#define KILN_COMPILER_DRIVERS_FORMATS_H

#include "cache/bundle/records.h"
#include "compiler/memory.h"

/* What a kernel uses of its device. */
enum figure {
    FIGURE_CODE_SIZE,
    FIGURE_SIMD_WIDTH,
    FIGURE_REGISTERS,
    FIGURE_SCALAR_REGISTERS,
    FIGURE_LOCAL_MEMORY,   /* for a work-group, without that of its arguments */
    FIGURE_PRIVATE_MEMORY, /* for a work-item */
    FIGURE_SCRATCH_MEMORY, /* for a hardware thread: private memory and spills together */
    FIGURE_SPILLED_BYTES,
    FIGURE_SPILLED_REGISTERS,
    FIGURE_SPILL_INSTRUCTIONS,
    FIGURE_COUNT
};

/* A program that prints machine code as text. It runs in a folder that holds CODE_FILE. */
#define CODE_FILE "code"
struct disassembler {
    const char *const *words; /* ends with NULL */
    const char *output;       /* the file that it writes there, or NULL for standard output */
};

/* One piece of a kernel's code. */
struct listing {
    const char *title;
    struct kiln_bytes code;
    const char *language;
    const char *text;                     /* set if the code is text already */
    struct disassembler disassemblers[2]; /* the first that works counts; the second may be zero */
    const char *needs;                    /* what to install if none does */
};

/* Starts zeroed. */
struct kernel_code {
    uint64_t figures[FIGURE_COUNT];
    bool known[FIGURE_COUNT];
    struct {
        struct listing *items;
        size_t count;
    } listings;
};

static inline void set_figure(struct kernel_code *code, enum figure figure, uint64_t value)
{
    code->figures[figure] = value;
    code->known[figure] = true;
}

/* An entry with its binaries. */
struct packed_entry {
    struct kiln_entry entry;
    struct kiln_bytes binary, spare;
};

struct binary_format {
    /* Returns false if the binary is not of a kind that it knows, or lacks the kernel. */
    bool (*describe)(struct kernel_code *out, const struct packed_entry *packed, const char *kernel,
                     struct kiln_arena *arena);

    /*
     * Rids the binary of the IR and the debug information that it loads without, and may change the
     * entry's state. Returns what stays that says more than machine code does, or NULL.
     */
    const char *(*strip)(struct packed_entry *packed, struct kiln_arena *arena);
};

extern const struct binary_format format_amd, format_intel, format_nvidia, format_pocl;

/* Never NULL, and neither are its functions. */
const struct binary_format *format_of(const struct kiln_target *target);

/* Whether it is one of PoCL's without its bitcode, whose spare is the same again with it. */
bool is_part_of_its_spare(struct kiln_bytes binary, struct kiln_arena *arena);

/* For a format's strip(). */
#define UNKNOWN_CONTENTS "whatever their driver puts in them, which may be IR"

/* The listing of an ELF file of a CPU's code: all of it, or one function. */
struct listing cpu_listing(const char *title, struct kiln_bytes code, const char *function,
                           struct kiln_arena *arena);

/* A list of words, in the arena, that ends with NULL. */
#define WORDS(arena, ...) words_copy((const char *const[]){__VA_ARGS__, NULL}, arena)
const char *const *words_copy(const char *const *words, struct kiln_arena *arena);

#endif
