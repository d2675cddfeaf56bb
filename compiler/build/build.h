/* Building a library into a bundle: plan, compile, finish, verify, pack. */
#ifndef KILN_COMPILER_BUILD_BUILD_H
#define KILN_COMPILER_BUILD_BUILD_H

#include "compiler/build/settings.h"

/*
 * Reuses what still holds in the existing output, and in the library's own bundle. Failures of
 * single variants are printed and counted, and do not fail the call. With no devices, which need no
 * pool, the bundle holds sources only.
 */
kiln_status build_library(struct build_result *result, struct library *library,
                          struct devices devices, struct pool *pool,
                          const struct build_settings *settings, kiln_error **error);

/* One library to check, and the devices to check it on. */
struct check_input {
    struct library *library;
    struct devices devices;
    bool all_candidates; /* as in the settings, which it overrides */
};

/*
 * Compiles what a build of each library would, but only as far as it takes to find faults, and
 * writes nothing. The jobs of all run side by side. `result->built` counts those that passed.
 */
kiln_status check_libraries(struct build_result *result, const struct check_input *inputs,
                            size_t count, struct pool *pool, const struct build_settings *settings,
                            kiln_error **error);

#endif
