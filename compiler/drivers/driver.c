#include "compiler/drivers/driver.h"

#include <stdlib.h>

static const struct driver *const known[KILN_DRIVER_COUNT] = {
    [KILN_DRIVER_POCL] = &driver_pocl,
    [KILN_DRIVER_NVIDIA] = &driver_nvidia,
};

const struct driver *driver_of(const struct kiln_target *target)
{
    static const struct driver generic;
    const struct driver *driver = known[kiln_driver_of(target)];
    return driver ? driver : &generic;
}

void isolate_drivers(const char *cache)
{
    /* Were Kiln's layer set up for the whole machine, it would answer in the compiler's place. */
    static const char *const own[] = {"KILN_BUNDLE", "KILN_CACHE_DIR", "KILN_STRICT", "KILN_LOG",
                                      "KILN_DISABLE"};
    for (size_t i = 0; i < KILN_COUNT(own); i++)
        unsetenv(own[i]);
    must_succeed(!setenv("KILN_MACHINE", "0", 1));
    for (size_t i = 0; i < KILN_DRIVER_COUNT; i++) {
        for (const char *const *name = kiln_traits[i].cache_variables; name && *name; name++)
            must_succeed(!setenv(*name, cache, 1));
        if (known[i] && known[i]->prepare)
            known[i]->prepare();
    }
}
