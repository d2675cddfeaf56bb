#include "compiler/drivers/formats.h"

#include "runtime/core/drivers/traits.h"

#include <stdlib.h>

/* Rusticl's binary is IR, and the machine code in Mesa's cache has no stable layout. */
static void describe_nothing(const struct kernel_codes *codes, const struct packed_entry *packed,
                             struct kiln_arena *arena)
{
    (void)codes, (void)packed, (void)arena;
}

static const char *strip_nothing(struct packed_entry *packed, struct kiln_arena *arena)
{
    (void)packed, (void)arena;
    return UNKNOWN_CONTENTS;
}

const struct binary_format *format_of(const struct kiln_target *target)
{
    static const struct binary_format unknown = {describe_nothing, .strip = strip_nothing};
    static const struct binary_format *const known[KILN_DRIVER_COUNT] = {
        [KILN_DRIVER_POCL] = &format_pocl,
        [KILN_DRIVER_NVIDIA] = &format_nvidia,
        [KILN_DRIVER_INTEL] = &format_intel,
        [KILN_DRIVER_AMD] = &format_amd,
    };
    const struct binary_format *format = known[kiln_driver_of(target)];
    return format ? format : &unknown;
}

struct kernel_code *kernel_named(const struct kernel_codes *codes, const char *prefix,
                                 const char *text)
{
    const size_t length = strlen(prefix);
    return strncmp(text, prefix, length) ? NULL : kernel_named_until(codes, text + length, "");
}

struct kernel_code *kernel_named_until(const struct kernel_codes *codes, const char *text,
                                       const char *ends)
{
    const struct kiln_bytes name = {(const uint8_t *)text, strcspn(text, ends)};
    return kiln_map_get(&codes->by_name, kiln_key_of_bytes(name));
}

static void choose_spill_unit(struct kernel_code *code)
{
    for (enum figure unit = MAIN_FIGURE_COUNT; unit < FIGURE_COUNT; unit++) {
        if (code->known[unit] && !code->figures[FIGURE_SPILLS]) {
            set_figure(code, FIGURE_SPILLS, code->figures[unit]);
            code->spill_unit = unit;
        }
    }
}

static int compare_names(const void *left, const void *right)
{
    const struct kernel_code *a = left, *b = right;
    return strverscmp(a->name, b->name);
}

struct kernel_codes describe_kernels(const struct binary_format *format,
                                     const struct packed_entry *packed, struct kiln_arena *arena)
{
    const struct kiln_kernels kernels = packed->entry.kernels;
    struct kernel_codes codes = {NEW(arena, struct kernel_code, kernels.count),
                                 .count = kernels.count};
    if (!codes.count)
        return codes;
    for (size_t i = 0; i < codes.count; i++)
        codes.items[i].name = kernels.items[i].name;
    qsort(codes.items, codes.count, sizeof *codes.items, compare_names);
    KILN_EACH (struct kernel_code, code, codes)
        must_succeed(kiln_map_put(&codes.by_name, kiln_key_of_text(code->name), code));
    format->describe(&codes, packed, arena);
    kiln_map_release(&codes.by_name);
    KILN_EACH (struct kernel_code, code, codes)
        choose_spill_unit(code);
    return codes;
}

const char *const *words_copy(const char *const *words, struct kiln_arena *arena)
{
    struct kiln_texts copy = {0};
    do
        PUSH(arena, copy, *words);
    while (*words++);
    return copy.items;
}

/* GNU's objdump knows only its own machine's instructions, and LLVM's is less often installed. */
struct listing cpu_listing(const char *title, struct kiln_bytes code, const char *function,
                           struct kiln_arena *arena)
{
    const char *gnu = function ? FORMAT(arena, "--disassemble=%s", function) : "-d";
    const char *llvm = function ? FORMAT(arena, "--disassemble-symbols=%s", function) : "-d";
    return (struct listing){
        .title = title,
        .code = code,
        .language = "assembly",
        .disassemblers = {{.words = WORDS(arena, "objdump", gnu, "--no-show-raw-insn", CODE_FILE)},
                          {.words = WORDS(arena, "llvm-objdump", llvm, "--no-show-raw-insn",
                                          CODE_FILE)}},
        .needs = "objdump (package binutils), or for another architecture llvm-objdump (llvm)"};
}
