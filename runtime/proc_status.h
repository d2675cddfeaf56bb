/* What Linux says of a process or a thread in /proc. */
#ifndef KILN_RUNTIME_PROC_STATUS_H
#define KILN_RUNTIME_PROC_STATUS_H

#define KILN_OWN_STATUS "/proc/thread-self/status"

/* Each number is -1 if it is not known. */
struct kiln_proc_status {
    long parent;
    long seccomp_mode;
    long filters; /* of seccomp; Linux counts them from 5.9 on */
};

struct kiln_proc_status kiln_proc_status_read(const char *path);

/*
 * A number that changes when the calling thread takes on a seccomp filter. A filter cannot be read,
 * and to try a call may be fatal. This only reads a file, as every driver's compiler does.
 */
long kiln_filter_count(void);

#endif
