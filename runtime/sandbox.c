#include "runtime/sandbox.h"

#include "runtime/proc_status.h"

#include <stdio.h>

static long filters_of(long process)
{
    char path[48];
    snprintf(path, sizeof path, "/proc/%ld/status", process);
    return kiln_proc_status_read(path).filters;
}

/*
 * Filters that both the first process and the parent have are a container's, and this program was
 * forked and started under them. The first process alone proves nothing: bubblewrap's takes on the
 * filter after its fork.
 */
bool kiln_is_sandboxed(void)
{
    const struct kiln_proc_status own = kiln_proc_status_read(KILN_OWN_STATUS);
    return own.seccomp_mode &&
           !(own.filters > 0 && own.parent > 1 && filters_of(1) == own.filters &&
             filters_of(own.parent) == own.filters);
}
