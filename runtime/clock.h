/* The clock behind every time that Kiln reports. */
#ifndef KILN_RUNTIME_CLOCK_H
#define KILN_RUNTIME_CLOCK_H

#include <stdint.h>
#include <time.h>

static inline uint64_t kiln_nanoseconds(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (uint64_t)now.tv_sec * 1000000000u + (uint64_t)now.tv_nsec;
}

#endif
