#include "compiler/drivers/driver.h"

static const struct driver *const known[] = {&driver_pocl, &driver_nvidia, &driver_oclgrind};

const struct driver *driver_of(const struct kiln_target *target)
{
    static const struct driver generic = {.platform = ""};
    for (size_t i = 0; i < KILN_COUNT(known); i++)
        if (!strcmp(target->platform_name, known[i]->platform))
            return known[i];
    return &generic;
}

void drivers_prepare(void)
{
    for (size_t i = 0; i < KILN_COUNT(known); i++)
        if (known[i]->prepare)
            known[i]->prepare();
}
