/* What people call the program that this process runs. The name is only shown: no key holds it. */
#ifndef KILN_RUNTIME_HOST_APPLICATION_H
#define KILN_RUNTIME_HOST_APPLICATION_H

#include "cache/buffer.h"

enum {
    KILN_APPLICATION_BYTES = 64 /* with the terminator */
};

/* Never empty, and with no slash or control character. It need not be valid UTF-8. */
struct kiln_application {
    char name[KILN_APPLICATION_BYTES];
};

/*
 * The last part of the command's first word, or of the script, archive or module that it runs.
 * `words` are as in /proc/PID/cmdline, with a zero after them. `executed` is the path that was
 * given to execve(), or NULL.
 */
struct kiln_application kiln_application_of(struct kiln_bytes words, const char *executed);

/* This process's. The first call reads /proc/self/cmdline, and later ones make no system call. */
const char *kiln_application_name(void);

#endif
