/*
 * A distribution's PoCL compiles for the instruction level in POCL_KERNELLIB_NAME. In silence it
 * takes its own choice for one that this CPU lacks, so the device's answer is checked.
 */
#include "compiler/drivers/target_kind.h"
#include "runtime/core/drivers/parts.h"

#include <stdlib.h>

#define LEVEL(level, cpu) level,
static const char *const levels[] = {KILN_POCL_LEVELS(LEVEL) NULL};

static void choose(const char *level)
{
    must_succeed(!setenv("POCL_KERNELLIB_NAME", level, 1));
}

static bool offers(const char *level, const char *cpu)
{
    const char *offered = kiln_pocl_level_of(cpu);
    return offered && !strcmp(offered, level);
}

const struct target_kind pocl_targets = {
    .prefix = "pocl",
    .driver = KILN_DRIVER_POCL,
    .needs = "a distribution's PoCL, on x86-64",
    .package = "pocl-opencl-icd",
    .limit = "PoCL builds only for the instruction sets that this CPU has",
    .names = levels,
    .choose = choose,
    .offers = offers,
};
