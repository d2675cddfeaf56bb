/*
 * NVIDIA's binaries are cubins, which are ELF files, or PTX. A cubin's .nv.info sections are runs
 * of attributes. NVIDIA does not document them, but nvdisasm prints each with its name.
 */
#include "compiler/drivers/elf.h"
#include "compiler/drivers/formats.h"

#include <stdlib.h>

enum {
    HEAD_BYTES = 4, /* the form, the attribute, and a 16-bit value or size */
    FORM_SIZED = 4,

    /* In .nv.info: a symbol's index, then a number. */
    EIATTR_MIN_STACK_SIZE = 0x12,
    EIATTR_REGCOUNT = 0x2f,

    /* In a kernel's own section. */
    EIATTR_CUDA_API_VERSION = 0x37,
    EIATTR_ANNOTATIONS = 0x55, /* pairs of a kind and an instruction's offset */
    ANNOTATION_SPILL = 1,
    ANNOTATES_SPILLS_SINCE = 130,

    RESERVED_LOCAL_BYTES = 1024 /* from sm_90 on, they count in a kernel's own section */
};

struct attribute {
    uint8_t kind;
    struct kiln_bytes value;
};

static bool next_attribute(struct attribute *out, struct kiln_bytes *rest)
{
    if (rest->size < HEAD_BYTES)
        return false;
    const size_t size = rest->data[0] == FORM_SIZED ? kiln_load32(rest->data) >> 16 : 0;
    if (size > rest->size - HEAD_BYTES)
        return false;
    *out = (struct attribute){rest->data[1], {rest->data + HEAD_BYTES, size}};
    *rest = (struct kiln_bytes){out->value.data + size, rest->size - HEAD_BYTES - size};
    return true;
}

static struct kiln_bytes contents_of(const struct elf_section *section)
{
    return section ? section->contents : (struct kiln_bytes){0};
}

static void read_function(struct kernel_code *out, struct kiln_bytes rest, size_t symbol)
{
    for (struct attribute attribute; next_attribute(&attribute, &rest);) {
        if (attribute.value.size != 8 || kiln_load32(attribute.value.data) != symbol)
            continue;
        const uint32_t value = kiln_load32(attribute.value.data + 4);
        if (attribute.kind == EIATTR_REGCOUNT)
            set_figure(out, FIGURE_REGISTERS, value);
        else if (attribute.kind == EIATTR_MIN_STACK_SIZE && value != UINT32_MAX)
            set_figure(out, FIGURE_PRIVATE_MEMORY, value);
    }
}

static void count_spills(struct kernel_code *out, struct kiln_bytes rest)
{
    bool known = out->known[FIGURE_PRIVATE_MEMORY] && !out->figures[FIGURE_PRIVATE_MEMORY];
    uint64_t count = 0;
    for (struct attribute attribute; next_attribute(&attribute, &rest);) {
        const struct kiln_bytes value = attribute.value;
        if (attribute.kind == EIATTR_CUDA_API_VERSION && value.size == 4)
            known |= kiln_load32(value.data) >= ANNOTATES_SPILLS_SINCE;
        for (size_t at = 0; attribute.kind == EIATTR_ANNOTATIONS && at + 8 <= value.size; at += 8)
            count += kiln_load32(value.data + at) == ANNOTATION_SPILL;
    }
    if (known || count)
        set_figure(out, FIGURE_SPILL_INSTRUCTIONS, count);
}

/* With -cl-nv-verbose: "Function properties for K", then "N bytes stack frame, N bytes spill ...".
 */
static void read_log(struct kernel_code *out, const char *log, const char *kernel,
                     struct kiln_arena *arena)
{
    static const char frame[] = " bytes stack frame, ";
    const char *found = strstr(log, FORMAT(arena, "Function properties for %s\n", kernel));
    if (found && (found = strstr(found, frame)))
        set_figure(out, FIGURE_SPILLED_BYTES, strtoull(found + strlen(frame), NULL, 10));
}

static bool describe_cubin(struct kernel_code *out, const struct elf_file *elf, const char *kernel,
                           struct kiln_arena *arena)
{
    const struct elf_symbol *symbol = elf_find_symbol(elf, kernel);
    const struct elf_section *text = elf_find_section(elf, FORMAT(arena, ".text.%s", kernel));
    if (!symbol || !text)
        return false;
    const size_t index = (size_t)(symbol - elf->symbols.items);
    set_figure(out, FIGURE_CODE_SIZE, text->size);
    read_function(out, contents_of(elf_find_section(elf, ".nv.info")), index);
    count_spills(out, contents_of(elf_find_section(elf, FORMAT(arena, ".nv.info.%s", kernel))));

    const struct elf_section *local = elf_find_section(elf, FORMAT(arena, ".nv.shared.%s", kernel));
    uint64_t size = local ? local->size : 0;
    if (size >= RESERVED_LOCAL_BYTES && elf_find_section(elf, ".nv.shared.reserved.0"))
        size -= RESERVED_LOCAL_BYTES;
    set_figure(out, FIGURE_LOCAL_MEMORY, size);

    const char *const *words =
        WORDS(arena, "nvdisasm", "-c", "-fun", FORMAT(arena, "%zu", index), CODE_FILE);
    PUSH(arena, out->listings,
         (struct listing){"machine code", elf->bytes, "sass", .disassemblers = {{words, NULL}},
                          .needs = "nvdisasm, from the CUDA toolkit"});
    return true;
}

/* The kernel's own part, from its first line to the first brace that starts a line and closes. */
static bool describe_ptx(struct kernel_code *out, struct kiln_bytes ptx, const char *kernel,
                         struct kiln_arena *arena)
{
    const char *text =
        ptx.size ? must(kiln_arena_text(arena, (const char *)ptx.data, ptx.size)) : "";
    const char *start = strstr(text, FORMAT(arena, ".entry %s(", kernel));
    const char *end = start ? strstr(start, "\n}") : NULL;
    if (!end)
        return false;
    PUSH(arena, out->listings,
         (struct listing){"PTX", .language = "ptx",
                          .text = must(kiln_arena_text(arena, start, (size_t)(end + 2 - start)))});
    return true;
}

static bool describe(struct kernel_code *out, const struct packed_entry *packed, const char *kernel,
                     struct kiln_arena *arena)
{
    struct elf_file elf;
    read_log(out, packed->entry.log, kernel, arena);
    if (!elf_read(&elf, packed->binary, arena))
        return describe_ptx(out, packed->binary, kernel, arena);
    if (!describe_cubin(out, &elf, kernel, arena))
        return false;
    describe_ptx(out, packed->spare, kernel, arena);
    return true;
}

/* A cubin that was built with -g holds its PTX among its debug information. */
static const char *strip(struct packed_entry *packed, struct kiln_arena *arena)
{
    struct elf_file elf;
    if (!elf_read(&elf, packed->binary, arena))
        return "PTX";
    packed->binary = elf_strip(&elf, NULL, arena);
    return NULL;
}

const struct binary_format format_nvidia = {describe, strip};
