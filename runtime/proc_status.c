#include "runtime/proc_status.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* What follows the label, or NULL if the line has another. */
static const char *value_of(const char *line, const char *label)
{
    return strncmp(line, label, strlen(label)) ? NULL : line + strlen(label);
}

static void take_line(struct kiln_proc_status *status, const char *line)
{
    const char *value;
    if ((value = value_of(line, "PPid:")))
        status->parent = strtol(value, NULL, 10);
    else if ((value = value_of(line, "Seccomp:")))
        status->seccomp_mode = strtol(value, NULL, 10);
    else if ((value = value_of(line, "Seccomp_filters:")))
        status->filters = strtol(value, NULL, 10);
}

struct kiln_proc_status kiln_proc_status_read(const char *path)
{
    struct kiln_proc_status status = {-1, -1, -1};
    FILE *file = fopen(path, "re");
    if (!file)
        return status;
    status.seccomp_mode = 0; /* a kernel with no seccomp has no line for it */
    for (char line[256]; fgets(line, sizeof line, file);)
        take_line(&status, line);
    if (ferror(file) || status.parent < 0)
        status.seccomp_mode = -1;
    fclose(file);
    return status;
}

long kiln_filter_count(void)
{
    const struct kiln_proc_status own = kiln_proc_status_read(KILN_OWN_STATUS);
    return own.filters < 0 ? own.seccomp_mode : own.filters;
}
