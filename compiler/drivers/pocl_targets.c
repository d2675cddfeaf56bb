/*
 * A distribution's PoCL compiles for the instruction level in POCL_KERNELLIB_NAME. In silence it
 * takes its own choice for one that this CPU lacks, so the device's answer is checked.
 */
#include "compiler/drivers/target_kind.h"

#include <stdlib.h>

/* Each level with LLVM's name for its CPU, as PoCL's kernellib_feature_map has them. */
#define LEVELS(X)              \
    X("sse2", "x86-64")        \
    X("ssse3", "core2")        \
    X("sse41", "penryn")       \
    X("avx", "sandybridge")    \
    X("avx_f16c", "ivybridge") \
    X("avx_fma4", "bdver1")    \
    X("avx2", "haswell")       \
    X("avx512", "skylake-avx512")

#define LEVEL(level, cpu) level,
#define CPU(level, cpu) cpu,
static const char *const levels[] = {LEVELS(LEVEL) NULL};
static const char *const cpus[] = {LEVELS(CPU)};

static void choose(const char *level)
{
    must_succeed(!setenv("POCL_KERNELLIB_NAME", level, 1));
}

static bool offers(const char *level, const char *cpu)
{
    /* Debian's 3.1 has another name for the first. */
    if (!strcmp(cpu, "athlon64"))
        cpu = cpus[0];
    for (size_t i = 0; i < KILN_COUNT(cpus); i++)
        if (!strcmp(level, levels[i]))
            return !strcmp(cpu, cpus[i]);
    return false;
}

const struct target_kind pocl_targets = {
    .prefix = "pocl",
    .driver = KILN_DRIVER_POCL,
    .needs = "a distribution's PoCL, on x86-64",
    .package = "pocl-opencl-icd",
    .limit = "PoCL builds only for the levels that this CPU has",
    .names = levels,
    .choose = choose,
    .offers = offers,
};
