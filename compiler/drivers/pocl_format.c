/* PoCL's binaries hold a shared object for each kernel and shape of launch, and maybe bitcode. */
#include "compiler/drivers/elf.h"
#include "compiler/drivers/formats.h"
#include "runtime/host/drivers/pocl_binary.h"

static bool read_binary(struct kiln_pocl_binary *out, struct kiln_bytes bytes,
                        struct kiln_arena *arena)
{
    const kiln_status status = kiln_pocl_binary_read(out, bytes, arena);
    must_succeed(status != KILN_ERROR_MEMORY);
    return status == KILN_OK;
}

bool is_part_of_its_spare(struct kiln_bytes binary, struct kiln_arena *arena)
{
    struct kiln_pocl_binary read;
    return read_binary(&read, binary, arena) && kiln_pocl_lacks_bitcode(&read);
}

/* A file is named /KERNEL/SHAPE/KERNEL.so. */
static const char *title_of(const char *name, struct kiln_arena *arena)
{
    const char *shape = strchr(name + 1, '/');
    if (strstr(name, KILN_POCL_GENERIC) || !shape)
        return "any launch";
    return FORMAT(arena, "launches of the shape %.*s", (int)strcspn(shape + 1, "/"), shape + 1);
}

static void describe_kernel(struct kernel_code *out, const struct kiln_pocl_kernel *kernel,
                            struct kiln_arena *arena)
{
    uint64_t local = 0, size = 0;
    out->found = true;
    for (size_t at = 0; at < kernel->local_sizes.size; at += sizeof(uint64_t))
        local += kiln_load64(kernel->local_sizes.data + at);
    set_figure(out, FIGURE_LOCAL_MEMORY, local);
    KILN_EACH (const struct kiln_pocl_file, file, kernel->files) {
        struct elf_file elf;
        const struct elf_section *text =
            !kiln_pocl_is_object(file) && elf_read(&elf, file->contents, arena)
                ? elf_find_section(&elf, ".text")
                : NULL;
        if (!text)
            continue;
        set_figure(out, FIGURE_CODE_SIZE, size += text->size);
        PUSH(arena, out->listings,
             cpu_listing(title_of(file->name, arena), file->contents, NULL, arena));
    }
}

static void describe(const struct kernel_codes *codes, const struct packed_entry *packed,
                     struct kiln_arena *arena)
{
    struct kiln_pocl_binary binary;
    if (!read_binary(&binary, packed->binary, arena))
        return;
    KILN_EACH (const struct kiln_pocl_kernel, kernel, binary.kernels) {
        struct kernel_code *code = kernel_named(codes, "", kernel->name);
        if (code)
            describe_kernel(code, kernel, arena);
    }
}

/* A plain binary is one that finishing gave up on, so it may need its bitcode. */
static const char *strip(struct packed_entry *packed, struct kiln_arena *arena)
{
    struct kiln_pocl_binary binary;
    if (packed->entry.state == KILN_ENTRY_PLAIN || !read_binary(&binary, packed->binary, arena))
        return "LLVM bitcode";
    struct kiln_pocl_file *bitcode = kiln_pocl_root_file(&binary, KILN_POCL_BITCODE);
    bool changed = bitcode != NULL;
    if (bitcode)
        *bitcode = (struct kiln_pocl_file){KILN_POCL_NO_BITCODE, {0}};
    KILN_EACH (const struct kiln_pocl_kernel, kernel, binary.kernels) {
        KILN_EACH (struct kiln_pocl_file, file, kernel->files) {
            struct elf_file elf;
            if (!elf_read(&elf, file->contents, arena))
                continue;
            file->contents = elf_strip(&elf, NULL, arena);
            changed |= memcmp(file->contents.data, elf.bytes.data, elf.bytes.size) != 0;
        }
    }
    if (changed) {
        packed->binary = kiln_pocl_write_finished(&binary, arena);
        must_succeed(packed->binary.size);
    }
    packed->entry.state = KILN_ENTRY_FINISHED;
    return NULL;
}

const struct binary_format format_pocl = {describe, strip, .tells_spills = false};
