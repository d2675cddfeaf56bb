#include "compiler/library/spirv.h"

#include "compiler/memory.h"

enum {
    MAGIC = 0x07230203,
    WORD = 4,
    HEADER_WORDS = 5,
    HEADER_BOUND = 3, /* every id is below it */

    OP_MEMORY_MODEL = 14,
    OP_ENTRY_POINT = 15,
    OP_CAPABILITY = 17,
    OP_TYPE_BOOL = 20,
    OP_TYPE_INT = 21,
    OP_TYPE_FLOAT = 22,
    OP_TYPE_IMAGE = 25,
    OP_SPEC_CONSTANT_TRUE = 48,
    OP_SPEC_CONSTANT_FALSE = 49,
    OP_SPEC_CONSTANT = 50,
    OP_FUNCTION = 54,
    OP_FUNCTION_END = 56,
    OP_DECORATE = 71,

    CAPABILITY_CLOCK = 5055,
    IMAGE_ARRAYED = 4, /* the operand that says so */
    MODEL_KERNEL = 6,
    MEMORY_OPENCL = 2,
    DECORATION_SPEC_ID = 1,
    DECORATION_LINKAGE = 41,
    LINKAGE_IMPORT = 1
};

/* What is known of one id. */
struct id {
    size_t size; /* of a scalar type */
    bool has_spec_id;
    uint32_t spec_id;
    bool awaited; /* a kernel whose function has not come yet */
};

struct reader {
    struct spirv_module *out;
    struct kiln_arena *arena;
    bool swapped;
    struct kiln_map ids;
    struct kiln_bytes instruction;
    bool for_opencl, has_memory_model, in_function, damaged;
    size_t awaited;
};

bool spirv_has_magic(struct kiln_bytes bytes)
{
    const uint32_t first = bytes.size >= WORD ? kiln_load32(bytes.data) : 0;
    return first == MAGIC || __builtin_bswap32(first) == MAGIC;
}

/* Zero past the end. */
static uint32_t word(const struct reader *reader, struct kiln_bytes bytes, size_t index)
{
    const uint32_t value = index < bytes.size / WORD ? kiln_load32(bytes.data + index * WORD) : 0;
    return reader->swapped ? __builtin_bswap32(value) : value;
}

static uint32_t operand(const struct reader *reader, size_t index)
{
    return word(reader, reader->instruction, 1 + index);
}

static struct id *id_at(struct reader *reader, size_t index)
{
    const uint32_t number = operand(reader, index);
    const struct kiln_key key =
        kiln_key_of_bytes((struct kiln_bytes){(const uint8_t *)&number, sizeof number});
    struct id *id = kiln_map_get(&reader->ids, key);
    if (!id)
        must_succeed(kiln_map_put(&reader->ids, key, id = NEW(reader->arena, struct id, 1)));
    return id;
}

static const char *text_at(const struct reader *reader, size_t index)
{
    uint8_t *text = NEW(reader->arena, uint8_t, reader->instruction.size + 1);
    for (size_t i = 0; i < reader->instruction.size / WORD; i++)
        kiln_store32(text + i * WORD, operand(reader, index + i));
    return (const char *)text;
}

static void read_linkage(struct reader *reader)
{
    const char *name = text_at(reader, 2);
    if (operand(reader, 3 + strlen(name) / WORD) == LINKAGE_IMPORT)
        PUSH(reader->arena, reader->out->imports, name);
}

static void read_entry_point(struct reader *reader)
{
    if (operand(reader, 0) != MODEL_KERNEL)
        return;
    struct id *function = id_at(reader, 1);
    reader->awaited += !function->awaited;
    function->awaited = true;
    PUSH(reader->arena, reader->out->kernels, text_at(reader, 2));
}

static void read_constant(struct reader *reader)
{
    const struct id *type = id_at(reader, 0), *constant = id_at(reader, 1);
    reader->damaged |= type->size > reader->instruction.size;
    if (constant->has_spec_id)
        PUSH(reader->arena, reader->out->constants,
             (struct kiln_constant){constant->spec_id, {NULL, type->size}});
}

static void read_instruction(struct reader *reader, uint32_t opcode)
{
    switch (opcode) {
    case OP_MEMORY_MODEL:
        reader->has_memory_model = true;
        reader->for_opencl = operand(reader, 1) == MEMORY_OPENCL;
        break;
    case OP_CAPABILITY:
        reader->out->reads_clock |= operand(reader, 0) == CAPABILITY_CLOCK;
        break;
    case OP_TYPE_IMAGE:
        reader->out->has_image_arrays |= operand(reader, IMAGE_ARRAYED) != 0;
        break;
    case OP_ENTRY_POINT:
        read_entry_point(reader);
        break;
    case OP_DECORATE:
        if (operand(reader, 1) == DECORATION_LINKAGE)
            read_linkage(reader);
        if (operand(reader, 1) == DECORATION_SPEC_ID) {
            id_at(reader, 0)->has_spec_id = true;
            id_at(reader, 0)->spec_id = operand(reader, 2);
        }
        break;
    case OP_TYPE_BOOL:
        id_at(reader, 0)->size = 1;
        break;
    case OP_TYPE_INT:
    case OP_TYPE_FLOAT:
        id_at(reader, 0)->size = operand(reader, 1) / 8;
        break;
    case OP_SPEC_CONSTANT_TRUE:
    case OP_SPEC_CONSTANT_FALSE:
    case OP_SPEC_CONSTANT:
        read_constant(reader);
        break;
    case OP_FUNCTION:
        reader->in_function = true;
        reader->awaited -= id_at(reader, 1)->awaited;
        id_at(reader, 1)->awaited = false;
        break;
    case OP_FUNCTION_END:
        reader->in_function = false;
        break;
    default:
        break;
    }
}

static const char *read_instructions(struct reader *reader, struct kiln_bytes bytes)
{
    for (size_t at = (size_t)HEADER_WORDS * WORD; at < bytes.size; at += reader->instruction.size) {
        const uint32_t first = word(reader, bytes, at / WORD);
        reader->instruction = (struct kiln_bytes){bytes.data + at, (size_t)(first >> 16) * WORD};
        reader->damaged = !reader->instruction.size || reader->instruction.size > bytes.size - at;
        if (!reader->damaged)
            read_instruction(reader, first & 0xffff);
        if (reader->damaged)
            return FORMAT(reader->arena, "the instruction at byte %zu is damaged or cut short", at);
    }
    if (!reader->has_memory_model || reader->in_function || reader->awaited)
        return "it is cut short";
    return reader->for_opencl ? NULL : "it is a shader: its memory model is not OpenCL's";
}

const char *spirv_read(struct spirv_module *out, struct kiln_bytes bytes, struct kiln_arena *arena)
{
    *out = (struct spirv_module){0};
    if (!spirv_has_magic(bytes))
        return bytes.size ? "it does not start with SPIR-V's magic number" : "it is empty";
    if (bytes.size % WORD || bytes.size < (size_t)HEADER_WORDS * WORD)
        return "it is cut short, or was changed as if it were text";
    struct reader reader = {out, arena, .swapped = kiln_load32(bytes.data) != MAGIC};
    const char *problem = word(&reader, bytes, HEADER_BOUND) ? read_instructions(&reader, bytes)
                                                             : "its header is damaged";
    kiln_map_release(&reader.ids);
    return problem;
}

const char *spirv_check_constants(struct kiln_constants given, const struct spirv_module *module,
                                  struct kiln_arena *arena)
{
    KILN_EACH (const struct kiln_constant, constant, given) {
        size_t size = 0;
        KILN_EACH (const struct kiln_constant, offered, module->constants)
            size = offered->id == constant->id ? offered->value.size : size;
        if (!size)
            return FORMAT(arena, "it has no constant with the id %u", (unsigned)constant->id);
        if (size != constant->value.size)
            return FORMAT(arena, "its constant %u takes %zu bytes, not %zu", (unsigned)constant->id,
                          size, constant->value.size);
    }
    return NULL;
}
