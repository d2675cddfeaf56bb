#include "compiler/drivers/intel_tokens.h"

enum {
    MAGIC = 0x494e5443,
    WORD = sizeof(uint32_t)
};

/* Each header, and each token after its own, is a run of 32-bit words. These are positions. */
enum {
    PROGRAM_MAGIC = 0,
    PROGRAM_KERNEL_COUNT = 4,
    PROGRAM_TOKENS_SIZE = 6,
    PROGRAM_WORDS,

    KERNEL_NAME_SIZE = 3,
    KERNEL_TOKENS_SIZE,
    KERNEL_FIRST_HEAP_SIZE,
    KERNEL_CODE_SIZE = 9,
    KERNEL_WORDS,

    TOKEN_KIND = 0,
    TOKEN_SIZE,
    TOKEN_WORDS,

    EXECUTION_SIMD_WIDTH = 3,
    EXECUTION_REGISTERS = 20,
    MEMORY_SIZE = 1,
    PRIVATE_SIZE = 3,
    PRIVATE_IS_PER_ITEM
};

enum token_kind {
    TOKEN_LOCAL_MEMORY = 15,
    TOKEN_SCRATCH_MEMORY = 18,
    TOKEN_EXECUTION = 23,
    TOKEN_ARGUMENT = 26,
    TOKEN_ATTRIBUTES = 27,
    TOKEN_PRIVATE_MEMORY = 38,
    TOKEN_MORE_SCRATCH_MEMORY = 55
};

/* After a part is found cut short, all that follow are empty. */
struct reader {
    struct kiln_bytes rest;
    bool cut;
};

static struct kiln_bytes take(struct reader *reader, size_t size)
{
    reader->cut |= size > reader->rest.size;
    const struct kiln_bytes part = {reader->rest.data, reader->cut ? 0 : size};
    reader->rest = (struct kiln_bytes){part.data + part.size, reader->rest.size - part.size};
    return part;
}

/* Zero past the end. */
static uint32_t word(struct kiln_bytes bytes, size_t position)
{
    return position < bytes.size / WORD ? kiln_load32(bytes.data + position * WORD) : 0;
}

/* Texts are padded with NULs. */
static const char *text(struct kiln_bytes bytes, struct kiln_arena *arena)
{
    return must(kiln_arena_text(arena, (const char *)bytes.data, bytes.size));
}

static void read_token(struct token_kernel *kernel, uint32_t kind, struct kiln_bytes body,
                       struct kiln_arena *arena)
{
    struct reader reader = {body, false};
    switch (kind) {
    case TOKEN_LOCAL_MEMORY:
        kernel->local_memory = word(body, MEMORY_SIZE);
        break;
    case TOKEN_SCRATCH_MEMORY:
    case TOKEN_MORE_SCRATCH_MEMORY:
        kernel->scratch_memory += word(body, MEMORY_SIZE);
        break;
    case TOKEN_PRIVATE_MEMORY:
        if (word(body, PRIVATE_IS_PER_ITEM))
            kernel->item_memory = word(body, PRIVATE_SIZE);
        else
            kernel->thread_memory = word(body, PRIVATE_SIZE);
        break;
    case TOKEN_EXECUTION:
        for (size_t i = 0; i < KILN_COUNT(kernel->required_size); i++)
            kernel->required_size[i] = word(body, i);
        kernel->simd_width = word(body, EXECUTION_SIMD_WIDTH);
        kernel->registers = word(body, EXECUTION_REGISTERS);
        break;
    case TOKEN_ARGUMENT:
        kernel->argument_count++;
        break;
    case TOKEN_ATTRIBUTES:
        kernel->attributes = text(take(&reader, word(take(&reader, WORD), 0)), arena);
        break;
    default:
        break;
    }
}

static struct token_kernel read_kernel(struct reader *reader, struct kiln_arena *arena)
{
    const struct kiln_bytes header = take(reader, (size_t)KERNEL_WORDS * WORD);
    struct token_kernel kernel = {.name = text(take(reader, word(header, KERNEL_NAME_SIZE)), arena),
                                  .attributes = "",
                                  .code_size = word(header, KERNEL_CODE_SIZE)};
    for (size_t heap = KERNEL_FIRST_HEAP_SIZE; heap < KERNEL_CODE_SIZE; heap++)
        take(reader, word(header, heap));
    struct reader tokens = {take(reader, word(header, KERNEL_TOKENS_SIZE)), false};
    while (tokens.rest.size && !tokens.cut) {
        const struct kiln_bytes head = take(&tokens, (size_t)TOKEN_WORDS * WORD);
        const struct kiln_bytes body = take(&tokens, word(head, TOKEN_SIZE) - head.size);
        read_token(&kernel, word(head, TOKEN_KIND), body, arena);
    }
    reader->cut |= tokens.cut;
    return kernel;
}

bool intel_tokens_read(struct token_kernels *out, struct kiln_bytes bytes, struct kiln_arena *arena)
{
    *out = (struct token_kernels){0};
    if (word(bytes, PROGRAM_MAGIC) != MAGIC)
        return false;
    struct reader reader = {bytes, false};
    const struct kiln_bytes header = take(&reader, (size_t)PROGRAM_WORDS * WORD);
    take(&reader, word(header, PROGRAM_TOKENS_SIZE));
    while (out->count < word(header, PROGRAM_KERNEL_COUNT) && !reader.cut) {
        const struct token_kernel kernel = read_kernel(&reader, arena);
        PUSH(arena, *out, kernel);
    }
    return !reader.cut;
}
