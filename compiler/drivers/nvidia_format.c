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

static void read_functions(const struct kernel_codes *codes, const struct elf_file *elf)
{
    const struct elf_section *info = elf_find_section(elf, ".nv.info");
    struct kiln_bytes rest = info ? info->contents : (struct kiln_bytes){0};
    for (struct attribute attribute; next_attribute(&attribute, &rest);) {
        if (attribute.value.size != 8 || kiln_load32(attribute.value.data) >= elf->symbols.count)
            continue;
        struct kernel_code *code =
            kernel_named(codes, "", elf->symbols.items[kiln_load32(attribute.value.data)].name);
        const uint32_t value = kiln_load32(attribute.value.data + 4);
        if (code && attribute.kind == EIATTR_REGCOUNT)
            set_figure(code, FIGURE_REGISTERS, value);
        else if (code && attribute.kind == EIATTR_MIN_STACK_SIZE && value != UINT32_MAX)
            set_figure(code, FIGURE_PRIVATE_MEMORY, value);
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
static void read_log(const struct kernel_codes *codes, const char *log)
{
    static const char head[] = "Function properties for ", frame[] = " bytes stack frame, ";
    while ((log = strstr(log, head))) {
        struct kernel_code *code = kernel_named_until(codes, log + strlen(head), "\n");
        if (!(log = strstr(log, frame)))
            return;
        if (code)
            set_figure(code, FIGURE_SPILLED_BYTES, strtoull(log + strlen(frame), NULL, 10));
    }
}

static void read_sections(const struct kernel_codes *codes, const struct elf_file *elf)
{
    const uint64_t reserved =
        elf_find_section(elf, ".nv.shared.reserved.0") ? RESERVED_LOCAL_BYTES : 0;
    KILN_EACH (const struct elf_section, section, elf->sections) {
        struct kernel_code *code;
        if ((code = kernel_named(codes, ".text.", section->name))) {
            set_figure(code, FIGURE_CODE_SIZE, section->size);
            code->known[FIGURE_LOCAL_MEMORY] = true; /* one that has none has no such section */
        } else if ((code = kernel_named(codes, ".nv.info.", section->name))) {
            count_spills(code, section->contents);
        } else if ((code = kernel_named(codes, ".nv.shared.", section->name))) {
            set_figure(code, FIGURE_LOCAL_MEMORY,
                       section->size - (section->size >= reserved ? reserved : 0));
        }
    }
}

static void describe_cubin(const struct kernel_codes *codes, const struct elf_file *elf,
                           struct kiln_arena *arena)
{
    read_functions(codes, elf);
    read_sections(codes, elf);
    for (size_t i = 0; i < elf->symbols.count; i++) {
        struct kernel_code *code = kernel_named(codes, "", elf->symbols.items[i].name);
        if (!code || code->found || !code->known[FIGURE_CODE_SIZE])
            continue;
        code->found = true;
        const char *const *words =
            WORDS(arena, "nvdisasm", "-c", "-fun", FORMAT(arena, "%zu", i), CODE_FILE);
        PUSH(arena, code->listings,
             (struct listing){"machine code", elf->bytes, "sass", .disassemblers = {{words, NULL}},
                              .needs = "nvdisasm, from the CUDA toolkit"});
    }
}

/*
 * For a cubin that marks no spill. PTX has as many registers as it likes, so where it has no local
 * variable and makes no call, whatever the kernel keeps on its stack was spilled.
 */
static void infer_spills(struct kernel_code *code, const char *ptx)
{
    const uint64_t stack = code->figures[FIGURE_PRIVATE_MEMORY];
    if (!stack || code->figures[FIGURE_SPILL_INSTRUCTIONS] || code->known[FIGURE_SPILLED_BYTES] ||
        strstr(ptx, ".local") || strstr(ptx, "call"))
        return;
    code->known[FIGURE_SPILL_INSTRUCTIONS] = false;
    set_figure(code, FIGURE_SPILLED_BYTES, stack);
}

/* A kernel's part runs from its first line to the first brace that starts a line and closes. */
static void describe_ptx(const struct kernel_codes *codes, struct kiln_bytes ptx,
                         struct kiln_arena *arena)
{
    static const char entry[] = ".entry ";
    const char *text =
        ptx.size ? must(kiln_arena_text(arena, (const char *)ptx.data, ptx.size)) : "";
    for (const char *end; (text = strstr(text, entry)) && (end = strstr(text, "\n}")); text = end) {
        const char *own = must(kiln_arena_text(arena, text, (size_t)(end + 2 - text)));
        struct kernel_code *code = kernel_named_until(codes, own + strlen(entry), "(");
        if (!code)
            continue;
        code->found = true;
        infer_spills(code, own);
        PUSH(arena, code->listings, (struct listing){"PTX", .language = "ptx", .text = own});
    }
}

static void describe(const struct kernel_codes *codes, const struct packed_entry *packed,
                     struct kiln_arena *arena)
{
    struct elf_file elf;
    const bool is_cubin = elf_read(&elf, packed->binary, arena);
    read_log(codes, packed->entry.log);
    if (is_cubin)
        describe_cubin(codes, &elf, arena);
    describe_ptx(codes, is_cubin ? packed->spare : packed->binary, arena);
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

const struct binary_format format_nvidia = {describe, strip, .tells_spills = true};
