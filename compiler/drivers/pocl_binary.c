#include "compiler/drivers/pocl_binary.h"

enum {
    HEADER_VERSION = 16,
    HEADER_KERNELS = 20,
    HEADER_FLAGS = 24,
    HEADER_ROOTS = 32,
    HEADER_FOLDER = 36,
    HEADER_BYTES = 77,
    FLAG_HAS_VARIABLES = 2, /* then the size of the program's variables ends the header */
    KERNEL_SIZES = 16       /* of the whole kernel, and of its files */
};

/* What is left to read. After an overrun `failed` is set, and all reads are empty. */
struct cursor {
    struct kiln_bytes rest;
    bool failed;
};

static struct kiln_bytes take(struct cursor *cursor, uint64_t size)
{
    if (size > cursor->rest.size)
        *cursor = (struct cursor){{cursor->rest.data, 0}, true};
    const struct kiln_bytes taken = {cursor->rest.data, cursor->failed ? 0 : (size_t)size};
    cursor->rest.data += taken.size;
    cursor->rest.size -= taken.size;
    return taken;
}

static uint64_t take_number(struct cursor *cursor, size_t size)
{
    const struct kiln_bytes bytes = take(cursor, size);
    return cursor->failed ? 0 : size == 4 ? kiln_load32(bytes.data) : kiln_load64(bytes.data);
}

static const char *take_name(struct cursor *cursor, struct kiln_arena *arena)
{
    const struct kiln_bytes name = take(cursor, take_number(cursor, 4));
    return must(kiln_arena_text(arena, (const char *)name.data, name.size));
}

static struct pocl_files take_files(struct cursor *outer, uint64_t size, struct kiln_arena *arena)
{
    struct pocl_files files = {0};
    struct cursor cursor = {take(outer, size), false};
    while (cursor.rest.size) {
        const char *name = take_name(&cursor, arena);
        PUSH(arena, files, (struct pocl_file){name, take(&cursor, take_number(&cursor, 4))});
    }
    outer->failed |= cursor.failed;
    return files;
}

static struct pocl_kernel take_kernel(struct cursor *cursor, struct kiln_arena *arena)
{
    const uint64_t whole = take_number(cursor, 8), files = take_number(cursor, 8);
    struct pocl_kernel kernel = {.description = take(cursor, whole - KERNEL_SIZES - files)};
    kernel.files = take_files(cursor, files, arena);
    struct cursor description = {kernel.description, false};
    take(&description, 4);
    kernel.name = take_name(&description, arena);
    cursor->failed |= description.failed;
    return kernel;
}

bool pocl_binary_read(struct pocl_binary *out, struct kiln_bytes bytes, struct kiln_arena *arena)
{
    *out = (struct pocl_binary){.folder = ""};
    if (bytes.size < HEADER_BYTES || memcmp(bytes.data, "poclbin", 8))
        return false;
    /* 9 is PoCL 3.1's, and 11 that of 4.0 to 7.1. */
    const uint32_t version = kiln_load32(bytes.data + HEADER_VERSION);
    if (version != 9 && version != 11)
        return false;
    memcpy(out->folder, bytes.data + HEADER_FOLDER, sizeof out->folder - 1);

    struct cursor cursor = {bytes, false};
    const bool has_variables = kiln_load64(bytes.data + HEADER_FLAGS) & FLAG_HAS_VARIABLES;
    out->header = take(&cursor, HEADER_BYTES + (has_variables ? 8 : 0));
    for (uint32_t i = kiln_load32(bytes.data + HEADER_ROOTS); i && !cursor.failed; i--)
        PUSH(arena, out->roots, take_files(&cursor, take_number(&cursor, 8), arena));
    for (uint32_t i = kiln_load32(bytes.data + HEADER_KERNELS); i && !cursor.failed; i--)
        PUSH(arena, out->kernels, take_kernel(&cursor, arena));
    return !cursor.failed && !cursor.rest.size;
}

static uint64_t size_of(const struct pocl_files *files)
{
    uint64_t size = 0;
    KILN_EACH (const struct pocl_file, file, *files)
        size += 4 + strlen(file->name) + 4 + file->contents.size;
    return size;
}

static void add_files(struct kiln_buffer *out, const struct pocl_files *files)
{
    KILN_EACH (const struct pocl_file, file, *files) {
        kiln_buffer_add32(out, (uint32_t)strlen(file->name));
        kiln_buffer_add_text(out, file->name);
        kiln_buffer_add32(out, (uint32_t)file->contents.size);
        kiln_buffer_add(out, file->contents.data, file->contents.size);
    }
}

struct kiln_bytes pocl_binary_write(const struct pocl_binary *binary, struct kiln_arena *arena)
{
    struct kiln_buffer out = {0};
    kiln_buffer_add(&out, binary->header.data, binary->header.size);
    must_succeed(!out.failed);
    kiln_store32(out.data + HEADER_KERNELS, (uint32_t)binary->kernels.count);
    memcpy(out.data + HEADER_FOLDER, binary->folder, sizeof binary->folder);
    KILN_EACH (const struct pocl_files, root, binary->roots) {
        kiln_buffer_add64(&out, size_of(root));
        add_files(&out, root);
    }
    KILN_EACH (const struct pocl_kernel, kernel, binary->kernels) {
        kiln_buffer_add64(&out, KERNEL_SIZES + kernel->description.size + size_of(&kernel->files));
        kiln_buffer_add64(&out, size_of(&kernel->files));
        kiln_buffer_add(&out, kernel->description.data, kernel->description.size);
        add_files(&out, &kernel->files);
    }
    return keep_buffer(&out, arena);
}
