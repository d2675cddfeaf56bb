#include "runtime/settings.h"

#include "cache/arena.h"

#include <stdlib.h>
#include <strings.h>

bool kiln_setting(const char *variable, bool usual)
{
    static const char off[][6] = {"0", "no", "off", "false"};
    const char *value = secure_getenv(variable);
    if (!value || !*value)
        return usual;
    for (size_t i = 0; i < KILN_COUNT(off); i++)
        if (!strcasecmp(value, off[i]))
            return false;
    return true;
}
