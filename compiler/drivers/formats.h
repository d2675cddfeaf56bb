/*
 * What the command knows of the inside of drivers' binaries, for kernels' figures and --no-source.
 * It works on stored bytes, which may be anything, and needs neither the driver nor the device.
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
    FIGURE_SPILLS,         /* one of the last three: see describe_kernels() */
    FIGURE_LOCAL_MEMORY,   /* for a work-group, without that of its arguments */
    FIGURE_PRIVATE_MEMORY, /* for a work-item */
    FIGURE_SCRATCH_MEMORY, /* for a hardware thread: private memory and spills together */
    FIGURE_SPILLED_REGISTERS,
    FIGURE_SPILL_INSTRUCTIONS,
    FIGURE_SPILLED_BYTES,
    FIGURE_COUNT,
    MAIN_FIGURE_COUNT = FIGURE_SPILLED_REGISTERS /* those of tables and limits */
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

struct kernel_code {
    const char *name;
    bool found;             /* the binary is of a known kind, and has the kernel */
    enum figure spill_unit; /* the figure that FIGURE_SPILLS repeats */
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

/* The kernels of one binary. */
struct kernel_codes {
    struct kernel_code *items;
    size_t count;
    struct kiln_map by_name; /* only while a format describes them */
};

/* For a format: the kernel whose name is `text` after `prefix`, or NULL. */
struct kernel_code *kernel_named(const struct kernel_codes *codes, const char *prefix,
                                 const char *text);

/* The same for a name that ends at the first of some characters. */
struct kernel_code *kernel_named_until(const struct kernel_codes *codes, const char *text,
                                       const char *ends);

/* An entry with its binaries. */
struct packed_entry {
    struct kiln_entry entry;
    struct kiln_bytes binary, spare;
};

struct binary_format {
    /* Fills in those of the kernels that it finds, in one pass over the binary. */
    void (*describe)(const struct kernel_codes *codes, const struct packed_entry *packed,
                     struct kiln_arena *arena);

    /*
     * Rids the binary of the IR and the debug information that it loads without, and may change the
     * entry's state. Returns what stays that says more than machine code does, or NULL.
     */
    const char *(*strip)(struct packed_entry *packed, struct kiln_arena *arena);

    bool tells_spills;      /* some of its binaries do */
    const char *spill_line; /* a pattern for the log's line that tells them for others; or NULL */
};

extern const struct binary_format format_amd, format_intel, format_nvidia, format_pocl;

/* Never NULL, and neither are its functions. */
const struct binary_format *format_of(const struct kiln_target *target);

/*
 * Each of the entry's kernels, sorted by name. Drivers count spills in different units, and
 * FIGURE_SPILLS is the first of those that is above zero. The result points into `packed`.
 */
struct kernel_codes describe_kernels(const struct binary_format *format,
                                     const struct packed_entry *packed, struct kiln_arena *arena);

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
