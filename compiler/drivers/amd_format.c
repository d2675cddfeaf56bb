/* AMD's binaries are code objects, whose metadata LLVM's "User Guide for AMDGPU Backend" defines.
 */
#include "compiler/drivers/elf.h"
#include "compiler/drivers/formats.h"
#include "compiler/drivers/msgpack.h"

enum {
    NT_AMDGPU_METADATA = 32
};

static void read_figures(struct kernel_code *out, const json_t *kernel)
{
    static const struct {
        const char *key;
        enum figure figure;
    } fields[] = {
        {".wavefront_size", FIGURE_SIMD_WIDTH},
        {".vgpr_count", FIGURE_REGISTERS},
        {".sgpr_count", FIGURE_SCALAR_REGISTERS},
        {".group_segment_fixed_size", FIGURE_LOCAL_MEMORY},
        {".private_segment_fixed_size", FIGURE_PRIVATE_MEMORY},
        {".vgpr_spill_count", FIGURE_SPILLED_REGISTERS},
        {".sgpr_spill_count", FIGURE_SPILLED_REGISTERS},
    };
    for (size_t i = 0; i < KILN_COUNT(fields); i++) {
        const json_t *value = json_object_get(kernel, fields[i].key);
        const enum figure figure = fields[i].figure;
        if (json_is_integer(value))
            set_figure(out, figure, out->figures[figure] + (uint64_t)json_integer_value(value));
    }
}

static void read_metadata(const struct kernel_codes *codes, struct kiln_bytes note)
{
    json_t *metadata = msgpack_read(note), *kernel;
    size_t index;
    json_array_foreach (json_object_get(metadata, "amdhsa.kernels"), index, kernel) {
        const char *name = json_string_value(json_object_get(kernel, ".name"));
        struct kernel_code *code = name ? kernel_named(codes, "", name) : NULL;
        if (code)
            read_figures(code, kernel);
    }
    json_decref(metadata);
}

static struct listing listing_of(const struct elf_file *elf, const char *kernel,
                                 struct kiln_arena *arena)
{
    const char *const *words =
        WORDS(arena, "llvm-objdump", FORMAT(arena, "--disassemble-symbols=%s", kernel), CODE_FILE);
    return (struct listing){"machine code", elf->bytes, "amdgcn", .disassemblers = {{words, NULL}},
                            .needs =
                                "an llvm-objdump that knows this GPU (package llvm, or ROCm's)"};
}

static void describe(const struct kernel_codes *codes, const struct packed_entry *packed,
                     struct kiln_arena *arena)
{
    struct elf_file elf;
    if (!elf_read(&elf, packed->binary, arena))
        return;
    KILN_EACH (const struct elf_symbol, symbol, elf.symbols) {
        struct kernel_code *code = kernel_named(codes, "", symbol->name);
        if (!code || code->found)
            continue;
        code->found = true;
        set_figure(code, FIGURE_CODE_SIZE, symbol->size);
        PUSH(arena, code->listings, listing_of(&elf, code->name, arena));
    }
    KILN_EACH (const struct elf_note, note, elf.notes)
        if (note->type == NT_AMDGPU_METADATA && !strcmp(note->owner, "AMDGPU"))
            read_metadata(codes, note->contents);
}

/* Drivers from before ROCm wrap their code in a file of another kind, with no such note. */
static const char *strip(struct packed_entry *packed, struct kiln_arena *arena)
{
    static const char *const ir[] = {".llvmbc", ".llvmcmd", ".llvmir", ".source", ".spir", NULL};
    struct elf_file elf;
    if (!elf_read(&elf, packed->binary, arena))
        return UNKNOWN_CONTENTS;
    KILN_EACH (const struct elf_note, note, elf.notes) {
        if (note->type == NT_AMDGPU_METADATA) {
            packed->binary = elf_strip(&elf, ir, arena);
            return NULL;
        }
    }
    return UNKNOWN_CONTENTS;
}

const struct binary_format format_amd = {describe, strip, .tells_spills = true};
