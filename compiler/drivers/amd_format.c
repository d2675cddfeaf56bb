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

static void read_metadata(struct kernel_code *out, struct kiln_bytes note, const char *name)
{
    json_t *metadata = msgpack_read(note), *kernel;
    size_t index;
    json_array_foreach (json_object_get(metadata, "amdhsa.kernels"), index, kernel) {
        const char *found = json_string_value(json_object_get(kernel, ".name"));
        if (found && !strcmp(found, name))
            read_figures(out, kernel);
    }
    json_decref(metadata);
}

static bool describe(struct kernel_code *out, const struct packed_entry *packed, const char *kernel,
                     struct kiln_arena *arena)
{
    struct elf_file elf;
    const struct elf_symbol *symbol =
        elf_read(&elf, packed->binary, arena) ? elf_find_symbol(&elf, kernel) : NULL;
    if (!symbol)
        return false;
    set_figure(out, FIGURE_CODE_SIZE, symbol->size);
    KILN_EACH (const struct elf_note, note, elf.notes)
        if (note->type == NT_AMDGPU_METADATA && !strcmp(note->owner, "AMDGPU"))
            read_metadata(out, note->contents, kernel);
    const char *const *words =
        WORDS(arena, "llvm-objdump", FORMAT(arena, "--disassemble-symbols=%s", kernel), CODE_FILE);
    PUSH(
        arena, out->listings,
        (struct listing){"machine code", elf.bytes, "amdgcn", .disassemblers = {{words, NULL}},
                         .needs = "an llvm-objdump that knows this GPU (package llvm, or ROCm's)"});
    return true;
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

const struct binary_format format_amd = {describe, strip};
