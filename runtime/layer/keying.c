#include "runtime/layer/keying.h"

#include "runtime/drivers/traits.h"
#include "runtime/layer/devices.h"
#include "runtime/layer/entry.h"
#include "runtime/target.h"

/*
 * PyOpenCL ends each source with an unused constant of a new name, to defeat the driver's cache.
 * Returns the source's length without exactly that.
 */
static size_t length_without_nonce(const char *source)
{
    static const char before[] = "\n\n__constant int pyopencl_defeat_cache_", after[] = " = 0;";
    const size_t digits = 32, nonce = strlen(before) + digits + strlen(after);
    const size_t length = strlen(source);
    if (length < nonce)
        return length;
    const char *line = source + length - nonce, *name = line + strlen(before);
    const bool matches = !strncmp(line, before, strlen(before)) &&
                         strspn(name, "0123456789abcdef") == digits &&
                         !strcmp(name + digits, after);
    return matches ? length - nonce : length;
}

/* A program's devices are all of one platform, so the first speaks for them. */
static bool find_dialect(struct kiln_dialect *out, cl_program program, struct kiln_arena *arena)
{
    const struct kiln_device_ids devices = kiln_program_devices(program, arena);
    struct kiln_device first;
    if (!devices.count || kiln_device_describe(&first, &kiln_next, devices.items[0], arena, NULL))
        return false;
    *out = kiln_dialect_of(&first.target);
    return true;
}

void kiln_key_build(struct kiln_wanted *out, const struct kiln_object *program, const char *options,
                    struct kiln_arena *arena)
{
    const char *unkeyable = "the source has a NUL inside";
    struct kiln_dialect dialect;
    if (program->kind == KILN_FROM_BINARY) {
        unkeyable = KILN_OWN_BINARY;
    } else if (program->kind == KILN_FROM_IL) {
        unkeyable = "the program loaded IL, not source";
    } else if (!find_dialect(&dialect, (cl_program)program->handle, arena)) {
        unkeyable = "the device cannot be described";
    } else if (program->source) {
        const char *text =
            kiln_arena_text(arena, program->source, length_without_nonce(program->source));
        if (text && kiln_catalog_text(out, text, options, dialect, arena, NULL) == KILN_OK)
            return;
        unkeyable = "out of memory";
    }
    *out = (struct kiln_wanted){.unkeyable = unkeyable};
}
