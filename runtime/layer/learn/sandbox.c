/* A filter cannot be read, and to try a call may be fatal. So this only reads /proc. */
#include "runtime/layer/learn/sandbox.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* Each is -1 if it is not known. */
struct status {
    long parent, mode, filters;
};

static void take_number(long *out, const char *line, const char *label)
{
    if (!strncmp(line, label, strlen(label)))
        *out = strtol(line + strlen(label), NULL, 10);
}

static struct status read_status(const char *path)
{
    struct status status = {-1, -1, -1};
    FILE *file = fopen(path, "re");
    if (!file)
        return status;
    status.mode = 0; /* a kernel with no seccomp has no line for it */
    for (char line[256]; fgets(line, sizeof line, file);) {
        take_number(&status.parent, line, "PPid:");
        take_number(&status.mode, line, "Seccomp:");
        take_number(&status.filters, line, "Seccomp_filters:");
    }
    if (ferror(file) || status.parent < 0)
        status.mode = -1;
    fclose(file);
    return status;
}

static long filters_of(long process)
{
    char path[48];
    snprintf(path, sizeof path, "/proc/%ld/status", process);
    return read_status(path).filters;
}

/*
 * Filters that both the first process and the parent have are a container's, and this program was
 * forked and started under them. The first process alone proves nothing: bubblewrap's takes on the
 * filter after its fork.
 */
bool kiln_is_sandboxed(void)
{
    const struct status own = read_status("/proc/thread-self/status");
    return own.mode && !(own.filters > 0 && own.parent > 1 && filters_of(1) == own.filters &&
                         filters_of(own.parent) == own.filters);
}
