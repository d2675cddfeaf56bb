/* As much of SPIR-V as it takes to refuse a damaged module, and to know what one offers. */
#ifndef KILN_COMPILER_LIBRARY_SPIRV_H
#define KILN_COMPILER_LIBRARY_SPIRV_H

#include "cache/bundle/records.h"

struct spirv_module {
    struct kiln_texts kernels;
    struct kiln_texts imports;       /* the functions and variables that it leaves to a linker */
    struct kiln_constants constants; /* each with its id and its size, and no value */
    bool reads_clock, has_image_arrays;
};

/* Whether the bytes start like a module, in either byte order. */
bool spirv_has_magic(struct kiln_bytes bytes);

/* Returns NULL, or else what is wrong with the module. */
const char *spirv_read(struct spirv_module *out, struct kiln_bytes bytes, struct kiln_arena *arena);

/* Returns NULL, or else which constant the module does not take. */
const char *spirv_check_constants(struct kiln_constants given, const struct spirv_module *module,
                                  struct kiln_arena *arena);

#endif
