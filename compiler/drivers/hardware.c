#include "compiler/drivers/hardware.h"

#include "compiler/memory.h"
#include "runtime/core/drivers/traits.h"

const char *hardware_name(const struct kiln_target *target, struct kiln_arena *arena)
{
    if (kiln_target_is_family(target))
        return target->architecture;
    const char *name = target->device_name;

    /* "pthread-haswell-..." has become "cpu-haswell-...". */
    if (kiln_driver_of(target) == KILN_DRIVER_POCL && strchr(name, '-'))
        return strchr(name, '-') + 1;

    /* "llvmpipe (LLVM 15.0.6, 256 bits)", and Intel's "... Graphics [0x9a49]" of old. */
    const char *end = strstr(name, " (");
    end = end ? end : strstr(name, " [");
    return end ? must(kiln_arena_text(arena, name, (size_t)(end - name))) : name;
}
