#include "compiler/inspect/figures.h"

const struct figure_name figure_names[FIGURE_COUNT] = {
    [FIGURE_CODE_SIZE] = {"code_size", "code size", "code", " bytes", ""},
    [FIGURE_SIMD_WIDTH] = {"simd_width", "SIMD width", "SIMD", "", ""},
    [FIGURE_REGISTERS] = {"registers", "registers", "registers", "", ""},
    [FIGURE_SCALAR_REGISTERS] = {"scalar_registers", "scalar registers", "scalar", "", ""},
    [FIGURE_SPILLS] = {"spills", "spills", "spills", "", ""},
    [FIGURE_LOCAL_MEMORY] = {"local_memory", "local memory", "local", " bytes", " a work-group"},
    [FIGURE_PRIVATE_MEMORY] = {"private_memory", "private memory", "private", " bytes",
                               " a work-item"},
    [FIGURE_SCRATCH_MEMORY] = {"scratch_memory", "scratch memory", "scratch", " bytes",
                               " a hardware thread"},
    [FIGURE_SPILLED_REGISTERS] = {"spilled_registers", "spills", NULL, " registers", ""},
    [FIGURE_SPILL_INSTRUCTIONS] = {"spill_instructions", "spills", NULL, " instructions", ""},
    [FIGURE_SPILLED_BYTES] = {"spilled_bytes", "spills", NULL, " bytes", ""},
};

struct kernel_codes figures_of(const struct request *stored, const struct kiln_target *target,
                               struct kiln_arena *arena)
{
    if (!kiln_entry_has_binary(&stored->entry))
        return (struct kernel_codes){0};
    const struct packed_entry packed = {stored->entry, stored->binary, stored->spare};
    return describe_kernels(format_of(target), &packed, arena);
}

struct kernel_code *figures_copy(const struct kernel_code *code, struct kiln_arena *arena)
{
    struct kernel_code *copy = NEW(arena, struct kernel_code, 1);
    *copy = *code;
    copy->name = FORMAT(arena, "%s", code->name);
    copy->listings.items = NULL;
    copy->listings.count = 0;
    return copy;
}

const char *figure_unit(const struct kernel_code *code, enum figure figure)
{
    const bool spills = figure == FIGURE_SPILLS && code->figures[figure];
    return figure_names[spills ? code->spill_unit : figure].unit;
}

const char *figure_labels(const bool chosen[MAIN_FIGURE_COUNT], struct kiln_arena *arena)
{
    struct kiln_texts labels = {0};
    for (enum figure figure = 0; figure < MAIN_FIGURE_COUNT; figure++)
        if (chosen[figure])
            PUSH(arena, labels, figure_names[figure].label);
    if (labels.count < 2)
        return labels.count ? labels.items[0] : "";
    const char *last = labels.items[--labels.count];
    return FORMAT(arena, "%s or %s", texts_join(&labels, ", ", arena), last);
}

json_t *figures_json(const struct kernel_code *code)
{
    json_t *object = json_object();
    for (enum figure figure = 0; figure < FIGURE_COUNT; figure++) {
        const uint64_t value = code->figures[figure];
        json_object_set_new(object, figure_names[figure].field,
                            !code->known[figure]      ? json_null()
                            : figure == FIGURE_SPILLS ? json_boolean(value)
                                                      : json_integer((json_int_t)value));
    }
    return object;
}
