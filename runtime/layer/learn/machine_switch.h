/* The two files that `kiln enable` writes. Kiln is on for the machine while either is there. */
#ifndef KILN_RUNTIME_LAYER_LEARN_MACHINE_SWITCH_H
#define KILN_RUNTIME_LAYER_LEARN_MACHINE_SWITCH_H

#include <stdbool.h>
#include <sys/stat.h>

#define KILN_LAYER_FILE "/etc/OpenCL/layers/kiln.lay"
#define KILN_VENDOR_FILE "/etc/OpenCL/vendors/kiln.icd"

static inline bool kiln_machine_is_on(void)
{
    struct stat info;
    return !lstat(KILN_LAYER_FILE, &info) || !lstat(KILN_VENDOR_FILE, &info);
}

#endif
