/* Each vendor's rule for which devices run the same code. families.c gives their sources. */
#ifndef KILN_RUNTIME_CORE_DRIVERS_FAMILIES_H
#define KILN_RUNTIME_CORE_DRIVERS_FAMILIES_H

#include "runtime/core/opencl/device.h"

/* An architecture that starts so is no family's. The rest of it says why. */
#define KILN_UNKNOWN_ARCHITECTURE "unknown"

static inline bool kiln_architecture_is_known(const char *architecture)
{
    return architecture && *architecture &&
           strncmp(architecture, KILN_UNKNOWN_ARCHITECTURE, strlen(KILN_UNKNOWN_ARCHITECTURE));
}

struct kiln_family_rule {
    /* The device's architecture. NULL when memory runs out. */
    const char *(*architecture)(const struct kiln_device *device, const cl_icd_dispatch *cl,
                                struct kiln_arena *arena);

    /*
     * If set: the architecture with some of its features left open, for each rank from 1. "" if
     * there is none at that rank.
     */
    const char *(*widen)(const char *architecture, unsigned rank, struct kiln_arena *arena);

    /* What a device must have in common with the compiler, beside the architecture. */
    const char *version_ends; /* the driver's version, up to the first of these characters */
    bool platform_version;
    bool device_version; /* with the address bits and the OpenCL C version */
    bool extensions;
    const char *open_extensions; /* if set: words of that list that do not count */
    bool driver;                 /* the driver's code */
};

/* Rusticl has these or not by the Linux that it runs on, and by its driver's build. */
// clang-format off
#define KILN_MESA_OPEN_EXTENSIONS(X) \
    X("cl_arm_shared_virtual_memory") \
    X("cl_ext_buffer_device_address") \
    X("cl_khr_device_uuid") \
    X("cl_khr_external_semaphore") \
    X("cl_khr_external_semaphore_sync_fd") \
    X("cl_khr_gl_sharing") \
    X("cl_khr_kernel_clock") \
    X("cl_khr_pci_bus_info") \
    X("cl_khr_priority_hints") \
    X("cl_khr_semaphore")
// clang-format on

extern const struct kiln_family_rule kiln_pocl_family, kiln_nvidia_family, kiln_intel_family,
    kiln_amd_family, kiln_mesa_family;

/* Whether Intel's drivers before 23.09 can tell the devices of an IP version from all others. */
bool kiln_intel_has_device_ids(uint32_t ip_version);

static inline uint32_t kiln_intel_ip_version(uint32_t major, uint32_t minor, uint32_t revision)
{
    return major << 22 | minor << 14 | revision;
}

#endif
