/* Any bytes as a SPIR-V module: they are read safely, and what they offer can be asked for. */
#include "compiler/library/spirv.h"
#include "tests/fuzz/fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct kiln_arena arena = {0};
    struct spirv_module module;
    const struct kiln_bytes bytes = {data, size};
    if (!spirv_read(&module, bytes, &arena)) {
        assert(spirv_has_magic(bytes) && size % 4 == 0);
        KILN_EACH (const char *, name, module.kernels)
            assert(strlen(*name) < size);
        KILN_EACH (const struct kiln_constant, constant, module.constants)
            assert(constant->value.size <= size);
    }
    kiln_arena_release(&arena);
    return 0;
}
