/*
 * "Patch tokens", the format of Intel's GPU binaries before zebin. patch_list.h and patch_shared.h
 * in the graphics compiler define it.
 */
#ifndef KILN_COMPILER_DRIVERS_INTEL_TOKENS_H
#define KILN_COMPILER_DRIVERS_INTEL_TOKENS_H

#include "compiler/memory.h"

/* The ELF section that holds them. */
#define INTEL_TOKENS_SECTION "Intel(R) OpenCL Device Binary"

struct token_kernel {
    const char *name, *attributes;
    uint32_t argument_count;
    uint32_t required_size[3]; /* zeros if it has none */
    uint32_t code_size, simd_width, registers;
    uint32_t local_memory, scratch_memory;
    uint32_t item_memory, thread_memory; /* private, outside the scratch memory */
};

struct token_kernels {
    struct token_kernel *items;
    size_t count;
};

/* The bytes may be anything. Returns false unless they are whole. */
bool intel_tokens_read(struct token_kernels *out, struct kiln_bytes bytes,
                       struct kiln_arena *arena);

#endif
