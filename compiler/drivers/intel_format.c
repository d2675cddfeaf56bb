/*
 * Intel's binaries are ELF files of three kinds. A GPU's is a zebin, whose .ze_info section is YAML
 * (zeinfo.md in the graphics compiler defines it), or from older drivers a wrapper of "patch
 * tokens". The CPU runtime's wraps an object file.
 */
#include "compiler/drivers/elf.h"
#include "compiler/drivers/formats.h"
#include "compiler/drivers/intel_kernels.h"
#include "compiler/drivers/intel_tokens.h"
#include "compiler/library/document.h"

#include <stdlib.h>

#define CPU_OBJECT ".ocl.obj"
#define SPILLED "spilled around "

enum {
    NT_INTELGT_PRODUCT_CONFIG = 6 /* the GPU's IP version: 10 bits of major, 8 of minor, 14 more */
};

static const char *text_field(struct document *document, const struct element *map, const char *key)
{
    const struct element *value = node_value(document, map, key);
    return value ? node_text(document, value, key) : "";
}

static uint64_t number_field(struct document *document, const struct element *map, const char *key)
{
    return strtoull(text_field(document, map, key), NULL, 10);
}

/* Older compilers give only the buffers' sizes, and one buffer may hold both kinds of data. */
static void read_memory(struct kernel_code *out, struct document *document,
                        const struct element *kernel, const struct element *execution)
{
    const uint64_t width = out->figures[FIGURE_SIMD_WIDTH];
    uint64_t scratch = 0, each = 0, private = 0, spills = 0, mixed = 0;
    const struct nodes buffers =
        node_items(document, node_value(document, kernel, "per_thread_memory_buffers"));
    KILN_EACH (const struct element *, buffer, buffers) {
        const uint64_t size = number_field(document, *buffer, "size");
        const char *usage = text_field(document, *buffer, "usage");
        if (!strcmp(text_field(document, *buffer, "type"), "scratch"))
            scratch += size;
        if (!strcmp(text_field(document, *buffer, "is_simt_thread"), "true"))
            each += size;
        else if (!strcmp(usage, "private_space"))
        private += size;
        else if (!strcmp(usage, "spill_fill_space")) spills += size;
        else mixed += size;
    }
    const uint64_t stated_private = number_field(document, execution, "private_size");
    const uint64_t stated_spills = number_field(document, execution, "spill_size");
    if (stated_private || stated_spills) {
        private = each ? 0 : stated_private;
        spills = stated_spills;
        mixed = 0;
    }
    set_figure(out, FIGURE_SCRATCH_MEMORY, scratch);
    if (!mixed && width) {
        set_figure(out, FIGURE_PRIVATE_MEMORY, each + private / width);
        set_figure(out, FIGURE_SPILLED_BYTES, spills);
    }
}

/* Xe-HPC, which is 12.60 and 12.61, and all from Xe2 on have wide ones. 0 if it is not told. */
static uint64_t register_bytes(const struct elf_file *elf)
{
    KILN_EACH (const struct elf_note, note, elf->notes) {
        if (note->type != NT_INTELGT_PRODUCT_CONFIG || note->contents.size != sizeof(uint32_t))
            continue;
        const uint32_t version = kiln_load32(note->contents.data);
        const uint32_t major = version >> 22, minor = version >> 14 & 0xff;
        if (major)
            return major >= 20 || (major == 12 && minor / 10 == 6) ? 64 : 32;
    }
    return 0;
}

/* Old compilers count spills in registers and new ones in bytes, but a limit must fit both. */
static void read_kernel(struct kernel_code *out, struct document *document,
                        const struct element *kernel, uint64_t register_size)
{
    struct kernel_code read = *out;
    const struct element *execution = node_value(document, kernel, "execution_env");
    set_figure(&read, FIGURE_SIMD_WIDTH, number_field(document, execution, "simd_size"));
    set_figure(&read, FIGURE_REGISTERS, number_field(document, execution, "grf_count"));
    set_figure(&read, FIGURE_LOCAL_MEMORY, number_field(document, execution, "slm_size"));
    read_memory(&read, document, kernel, execution);
    if (register_size && read.known[FIGURE_SPILLED_BYTES])
        set_figure(&read, FIGURE_SPILLED_REGISTERS,
                   (read.figures[FIGURE_SPILLED_BYTES] + register_size - 1) / register_size);
    if (document->status == KILN_OK)
        *out = read;
}

static void read_info(const struct kernel_codes *codes, struct kiln_bytes info,
                      uint64_t register_size, struct kiln_arena *arena)
{
    struct document document = {.path = INTEL_ZEBIN_SECTION, .arena = arena};
    const struct element *root = document_open(&document, info);
    const struct nodes kernels = node_items(&document, node_value(&document, root, "kernels"));
    KILN_EACH (const struct element *, kernel, kernels) {
        struct kernel_code *code = kernel_named(codes, "", text_field(&document, *kernel, "name"));
        if (code)
            read_kernel(code, &document, *kernel, register_size);
    }
    document_close(&document);
}

static void read_tokens(const struct kernel_codes *codes, struct kiln_bytes tokens,
                        struct kiln_arena *arena)
{
    struct token_kernels kernels;
    if (!intel_tokens_read(&kernels, tokens, arena))
        return;
    KILN_EACH (const struct token_kernel, kernel, kernels) {
        struct kernel_code *out = kernel_named(codes, "", kernel->name);
        if (!out)
            continue;
        set_figure(out, FIGURE_CODE_SIZE, kernel->code_size);
        set_figure(out, FIGURE_SIMD_WIDTH, kernel->simd_width);
        set_figure(out, FIGURE_REGISTERS, kernel->registers);
        set_figure(out, FIGURE_LOCAL_MEMORY, kernel->local_memory);
        set_figure(out, FIGURE_SCRATCH_MEMORY, kernel->scratch_memory);
        /* Scratch memory holds both private memory and spills. */
        if (kernel->scratch_memory || !kernel->simd_width)
            continue;
        set_figure(out, FIGURE_PRIVATE_MEMORY,
                   kernel->item_memory + kernel->thread_memory / kernel->simd_width);
        set_figure(out, FIGURE_SPILLED_BYTES, 0);
    }
}

/* "warning: kernel K  compiled SIMD8 allocated 128 regs and spilled around N" */
static void read_log(const struct kernel_codes *codes, const char *log, struct kiln_arena *arena)
{
    static const char head[] = "kernel ";
    for (char *rest = FORMAT(arena, "%s", log); rest;) {
        const char *name = strstr(strsep(&rest, "\n"), head);
        const char *found = name ? strstr(name, SPILLED) : NULL;
        struct kernel_code *code =
            found ? kernel_named_until(codes, name + strlen(head), " ") : NULL;
        if (code)
            set_figure(code, FIGURE_SPILLED_REGISTERS, strtoull(found + strlen(SPILLED), NULL, 10));
    }
}

static struct listing gpu_listing(const struct elf_file *elf, const char *output,
                                  struct kiln_arena *arena)
{
    const char *const *words = WORDS(arena, "ocloc", "disasm", "-file", CODE_FILE, "-dump", ".");
    return (struct listing){
        "machine code", elf->bytes, "gen", .disassemblers = {{words, output}},
        .needs = "an ocloc that knows this GPU, with its libiga64 (packages intel-opencl-icd and "
                 "libigc-dev)"};
}

/* All but the size of its code is in its bitcode, which takes LLVM to read. */
static void describe_cpu(const struct kernel_codes *codes, struct kiln_bytes object,
                         struct kiln_arena *arena)
{
    struct elf_file elf;
    if (!elf_read(&elf, object, arena))
        return;
    KILN_EACH (const struct elf_symbol, symbol, elf.symbols) {
        struct kernel_code *code = kernel_named(codes, "", symbol->name);
        if (!code || code->found)
            continue;
        code->found = true;
        set_figure(code, FIGURE_CODE_SIZE, symbol->size);
        PUSH(arena, code->listings, cpu_listing("machine code", object, code->name, arena));
    }
}

static void describe_tokens(const struct kernel_codes *codes, const struct elf_file *elf,
                            struct kiln_bytes tokens, struct kiln_arena *arena)
{
    read_tokens(codes, tokens, arena);
    KILN_EACH (struct kernel_code, code, *codes) {
        code->found = true;
        PUSH(arena, code->listings,
             gpu_listing(elf, FORMAT(arena, "%s_KernelHeap.asm", code->name), arena));
    }
}

static void describe_zebin(const struct kernel_codes *codes, const struct elf_file *elf,
                           struct kiln_bytes info, struct kiln_arena *arena)
{
    KILN_EACH (const struct elf_section, section, elf->sections) {
        struct kernel_code *code = kernel_named(codes, ".text.", section->name);
        if (!code || code->found)
            continue;
        code->found = true;
        set_figure(code, FIGURE_CODE_SIZE, section->size);
        PUSH(arena, code->listings,
             gpu_listing(elf, FORMAT(arena, "%s.asm", section->name), arena));
    }
    read_info(codes, info, register_bytes(elf), arena);
}

static void describe(const struct kernel_codes *codes, const struct packed_entry *packed,
                     struct kiln_arena *arena)
{
    struct elf_file elf;
    if (!elf_read(&elf, packed->binary, arena))
        return;
    read_log(codes, packed->entry.log, arena);
    const struct elf_section *section;
    if ((section = elf_find_section(&elf, CPU_OBJECT)))
        describe_cpu(codes, section->contents, arena);
    else if ((section = elf_find_section(&elf, INTEL_TOKENS_SECTION)))
        describe_tokens(codes, &elf, section->contents, arena);
    else if ((section = elf_find_section(&elf, INTEL_ZEBIN_SECTION)))
        describe_zebin(codes, &elf, section->contents, arena);
}

/* The CPU runtime does not load a binary without its bitcode. */
static const char *strip(struct packed_entry *packed, struct kiln_arena *arena)
{
    static const char *const ir[] = {".spv",
                                     ".visaasm",
                                     "SPIRV Object",
                                     "Intel(R) OpenCL LLVM Object",
                                     "Intel(R) OpenCL Device Debug",
                                     NULL};
    struct elf_file elf;
    if (!elf_read(&elf, packed->binary, arena))
        return UNKNOWN_CONTENTS;
    if (elf_find_section(&elf, CPU_OBJECT))
        return "LLVM bitcode";
    if (!elf_find_section(&elf, INTEL_ZEBIN_SECTION) &&
        !elf_find_section(&elf, INTEL_TOKENS_SECTION))
        return UNKNOWN_CONTENTS;
    packed->binary = elf_strip(&elf, ir, arena);
    return NULL;
}

const struct binary_format format_intel = {describe, strip, .tells_spills = true,
                                           .spill_line = "warning: kernel * " SPILLED "*"};
