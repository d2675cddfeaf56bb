#include "compiler/probe/program.h"

#include "compiler/memory.h"

#define QUOTED(value) #value
#define TEXT_OF(macro) QUOTED(macro)

const struct kiln_launch probe_launches[PROBE_SHAPES] = {
    [PROBE_DECLARED] = {PROBE_KERNEL, .global = {1, {8}}, .local = {1, {4}}},
    [PROBE_UNDECLARED] = {PROBE_KERNEL, .global = {1, {6}}, .local = {1, {2}}, .offset = {1, {3}}},
    [PROBE_UNSIZED] = {PROBE_KERNEL, .global = {1, {1}}},
    [PROBE_NON_UNIFORM] = {PROBE_KERNEL, .global = {1, {7}}, .local = {1, {4}}},
};

/* The buffer comes filled with small numbers, which are denormals when read as floats. */
static const char kernel_text[] =
    "constant uint primes[4] = {2, 3, 5, 7};\n"
    "#if __OPENCL_C_VERSION__ == 200 || defined __opencl_c_program_scope_global_variables\n"
    "global uint carried[4] = {11, 13, 17, 19};\n"
    "#endif\n"
    "uint scramble(uint value);\n"
    "kernel void " PROBE_KERNEL "(global uint *out) {\n"
    "    out[0] = " TEXT_OF(
        PROBE_MARK) ";\n"
                    "    local uint passed[4];\n"
                    "    const uint place = get_global_id(0), item = get_local_id(0), size = "
                    "get_local_size(0);\n"
                    "    passed[item] = primes[place % 4] + 8 * size + 64 * get_num_groups(0);\n"
                    "#if __OPENCL_C_VERSION__ == 200 || defined "
                    "__opencl_c_program_scope_global_variables\n"
                    "    if (place < 4)\n"
                    "        passed[item] += 512 * carried[place]++;\n"
                    "#endif\n"
                    "    barrier(CLK_LOCAL_MEM_FENCE);\n"
                    "    out[2 * place + 1] = scramble(passed[size - 1 - item]);\n"
                    "    out[2 * place + 2] = as_uint(as_float(out[2 * place + 2]) * (float)(size "
                    "+ 1));\n"
                    "#ifdef PRINTS\n"
                    "    if (place == 4)\n"
                    "        printf(\"kiln probe: %u %s\\n\", place + 7, \"words\");\n"
                    "#endif\n"
                    "}\n";

static const char function_text[] = "uint scramble(uint value) { return value * 40503u + 1; }\n";

/* Rusticl links only objects of one SPIR-V version, and a kernel with a table needs a later one. */
static const char second_kernel_text[] =
    "constant uint squares[4] = {0, 1, 4, 9};\n"
    "kernel void second(global uint *out) { out[0] = squares[out[1] % 4]; }\n";

/* The numbers are those of the SPIR-V specification. */
enum {
    SPIRV_MAGIC = 0x07230203,
    SPIRV_1_0 = 0x10000,
    OP_MEMORY_MODEL = 14,
    OP_ENTRY_POINT = 15,
    OP_CAPABILITY = 17,
    OP_TYPE_VOID = 19,
    OP_TYPE_INT = 21,
    OP_TYPE_POINTER = 32,
    OP_TYPE_FUNCTION = 33,
    OP_SPEC_CONSTANT = 50,
    OP_FUNCTION = 54,
    OP_FUNCTION_PARAMETER = 55,
    OP_FUNCTION_END = 56,
    OP_STORE = 62,
    OP_DECORATE = 71,
    OP_LABEL = 248,
    OP_RETURN = 253,
    CAPABILITY_ADDRESSES = 4,
    CAPABILITY_KERNEL = 6,
    ADDRESSING_32 = 1,
    ADDRESSING_64 = 2,
    MEMORY_OPENCL = 2,
    EXECUTION_KERNEL = 6,
    DECORATION_SPEC_ID = 1,
    STORAGE_GLOBAL = 5,
    CONSTANT_ID = 1
};

enum module_id {
    ID_VOID = 1,
    ID_UINT,
    ID_POINTER,
    ID_SIGNATURE,
    ID_MARK,
    ID_KERNEL,
    ID_OUT,
    ID_BODY,
    ID_BOUND
};

static void add_instruction(struct kiln_buffer *out, const uint32_t *words, size_t count)
{
    kiln_buffer_add32(out, (uint32_t)count << 16 | words[0]);
    for (size_t i = 1; i < count; i++)
        kiln_buffer_add32(out, words[i]);
}

#define ADD(out, ...)                                     \
    add_instruction(out, (const uint32_t[]){__VA_ARGS__}, \
                    sizeof((const uint32_t[]){__VA_ARGS__}) / sizeof(uint32_t))

/* Its kernel writes one specialisation constant, which is `usual` unless it is set. */
static struct kiln_bytes make_module(uint32_t usual, bool wide, struct kiln_arena *arena)
{
    static const uint8_t name[12] = PROBE_KERNEL;
    const uint32_t header[] = {SPIRV_MAGIC, SPIRV_1_0, 0, ID_BOUND, 0};
    struct kiln_buffer out = {0};
    for (size_t i = 0; i < KILN_COUNT(header); i++)
        kiln_buffer_add32(&out, header[i]);
    ADD(&out, OP_CAPABILITY, CAPABILITY_ADDRESSES);
    ADD(&out, OP_CAPABILITY, CAPABILITY_KERNEL);
    ADD(&out, OP_MEMORY_MODEL, wide ? ADDRESSING_64 : ADDRESSING_32, MEMORY_OPENCL);
    ADD(&out, OP_ENTRY_POINT, EXECUTION_KERNEL, ID_KERNEL, kiln_load32(name), kiln_load32(name + 4),
        kiln_load32(name + 8));
    ADD(&out, OP_DECORATE, ID_MARK, DECORATION_SPEC_ID, CONSTANT_ID);
    ADD(&out, OP_TYPE_VOID, ID_VOID);
    ADD(&out, OP_TYPE_INT, ID_UINT, 32, 0);
    ADD(&out, OP_TYPE_POINTER, ID_POINTER, STORAGE_GLOBAL, ID_UINT);
    ADD(&out, OP_TYPE_FUNCTION, ID_SIGNATURE, ID_VOID, ID_POINTER);
    ADD(&out, OP_SPEC_CONSTANT, ID_UINT, ID_MARK, usual);
    ADD(&out, OP_FUNCTION, ID_VOID, ID_KERNEL, 0, ID_SIGNATURE);
    ADD(&out, OP_FUNCTION_PARAMETER, ID_POINTER, ID_OUT);
    ADD(&out, OP_LABEL, ID_BODY);
    ADD(&out, OP_STORE, ID_OUT, ID_MARK);
    ADD(&out, OP_RETURN);
    ADD(&out, OP_FUNCTION_END);
    return keep_buffer(&out, arena);
}

static struct kiln_unit module_unit(uint32_t features, const struct kiln_target *target,
                                    struct kiln_arena *arena)
{
    static const uint32_t mark = PROBE_MARK;
    const bool set = features & KILN_FEATURE_CONSTANTS;
    struct kiln_unit unit = {
        .form = KILN_FORM_IL,
        .options = "",
        .contents = make_module(set ? 0 : mark, strcmp(target->address_bits, "32") != 0, arena)};
    if (set)
        PUSH(arena, unit.constants,
             (struct kiln_constant){CONSTANT_ID, {(const uint8_t *)&mark, sizeof mark}});
    return unit;
}

static const char *options_of(uint32_t features, bool linking, struct kiln_arena *arena)
{
    struct kiln_buffer options = {0};
    kiln_features_options(&options, features, linking);
    return (const char *)keep_buffer(&options, arena).data;
}

uint32_t probe_features(const struct kiln_unit *unit)
{
    uint32_t features = kiln_unit_features(unit);
    if (features & KILN_FEATURE_MODULE)
        return features & (KILN_FEATURE_MODULE | KILN_FEATURE_CONSTANTS | KILN_FEATURE_LINK);
    if (features & KILN_FEATURE_C_3)
        features &= ~(uint32_t)KILN_FEATURE_C_2;
    if (!(features & (KILN_FEATURE_C_2 | KILN_FEATURE_C_3)))
        features &= ~(uint32_t)KILN_FEATURE_UNIFORM;
    return features;
}

struct kiln_unit probe_unit(uint32_t features, const struct kiln_target *target,
                            struct kiln_arena *arena)
{
    const bool module = features & KILN_FEATURE_MODULE, linked = features & KILN_FEATURE_LINK;
    const char *options = options_of(features, false, arena);
    const char *text =
        FORMAT(arena, "%s%s%s", features & KILN_FEATURE_PRINTF ? "#define PRINTS\n" : "",
               kernel_text, linked ? "" : function_text);
    const struct kiln_unit first =
        module ? module_unit(features, target, arena) : kiln_unit_of_text(text, options);
    if (!linked)
        return first;
    struct kiln_unit link = {.form = KILN_FORM_LINK, .options = options_of(features, true, arena)};
    PUSH(arena, link.inputs, first);
    if (!module)
        PUSH(arena, link.inputs,
             kiln_unit_of_text(FORMAT(arena, "%s%s", function_text, second_kernel_text), options));
    KILN_EACH (struct kiln_unit, input, link.inputs)
        input->object = true;
    return link;
}

const char *probe_label(uint32_t features, struct kiln_arena *arena)
{
    static const struct {
        enum kiln_feature feature;
        const char *words;
    } names[] = {{KILN_FEATURE_MODULE, "SPIR-V"},
                 {KILN_FEATURE_CONSTANTS, "specialisation constants"},
                 {KILN_FEATURE_LINK, "a link"},
                 {KILN_FEATURE_PRINTF, "printf"}};
    struct kiln_texts parts = {0};
    for (size_t i = 0; i < KILN_COUNT(names); i++)
        if (features & names[i].feature)
            PUSH(arena, parts, names[i].words);
    const char *options[] = {options_of(features, false, arena), options_of(features, true, arena)};
    for (size_t i = 0; i < KILN_COUNT(options); i++)
        if (*options[i])
            texts_add(&parts, options[i], arena);
    return FORMAT(arena, "a probe%s%s", parts.count ? " with " : "",
                  texts_join(&parts, " and ", arena));
}
