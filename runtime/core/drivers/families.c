#include "runtime/core/drivers/families.h"

#include "cache/text.h"

#include <stdlib.h>

#define UNKNOWN(why) KILN_UNKNOWN_ARCHITECTURE ", as " why

static bool ask_number(cl_uint *out, const struct kiln_device *device, const cl_icd_dispatch *cl,
                       cl_device_info query)
{
    return cl->clGetDeviceInfo(device->id, query, sizeof *out, out, NULL) == CL_SUCCESS;
}

/* ---- PoCL ------------------------------------------------------------------------------------*/

/*
 * A distribution's build compiles for one of a few instruction levels, and ends the device's
 * version with LLVM's name for it: "HSTR: cpu-x86_64-pc-linux-gnu-penryn". Any other build compiles
 * for the very CPU. PoCL's check_binary() compares a hash of the triple and that name.
 */
static const char *pocl_level(const struct kiln_device *device, const cl_icd_dispatch *cl,
                              struct kiln_arena *arena)
{
    (void)cl, (void)arena;
    static const char system[] = "-linux-";
    const char *triple = strstr(device->target.device_version, "-x86_64-");
    const char *rest = triple ? strstr(triple, system) : NULL;
    rest = rest ? strchr(rest + strlen(system), '-') : NULL;
    return rest && strstr(device->target.platform_version, "DISTRO")
               ? rest + 1
               : UNKNOWN("this PoCL was not built for several instruction sets");
}

const struct kiln_family_rule kiln_pocl_family = {
    .architecture = pocl_level,
    .version_ends = "",
    .platform_version = true,
    .device_version = true,
    .extensions = true,
};

/* ---- NVIDIA ----------------------------------------------------------------------------------*/

enum { /* of cl_nv_device_attribute_query */
    NVIDIA_CAPABILITY_MAJOR = 0x4000,
    NVIDIA_CAPABILITY_MINOR = 0x4001
};

static const char *nvidia_capability(const struct kiln_device *device, const cl_icd_dispatch *cl,
                                     struct kiln_arena *arena)
{
    cl_uint major, minor;
    return ask_number(&major, device, cl, NVIDIA_CAPABILITY_MAJOR) &&
                   ask_number(&minor, device, cl, NVIDIA_CAPABILITY_MINOR)
               ? kiln_arena_format(arena, "sm_%u%u", major, minor)
               : UNKNOWN("the driver gives no compute capability");
}

/*
 * CUDA's programming guide labels a binary with its capability. That a cubin loads in OpenCL is not
 * documented, so the release branch must be the same too. The drivers of one branch, such as 580,
 * are one version of CUDA.
 */
const struct kiln_family_rule kiln_nvidia_family = {
    .architecture = nvidia_capability,
    .version_ends = ".",
    .device_version = true,
    .extensions = true,
};

/* ---- Intel -----------------------------------------------------------------------------------*/

enum { /* of cl_intel_device_attribute_query */
    INTEL_IP_VERSION = 0x4250,
    INTEL_DEVICE_ID = 0x4251
};

/*
 * Before 23.09 the driver's IP version is the same for several products, so the PCI id decides.
 * These are the products that had one stepping, as release 22.43 lists them. The first row counts.
 */
static const struct intel_ids {
    uint16_t first, last;
    uint8_t major, minor, revision;
} intel_ids[] = {
    {0x1602, 0x162e, 8, 0, 0},   /* bdw */
    {0x1902, 0x193d, 9, 0, 9},   /* skl */
    {0x591c, 0x591c, 9, 6, 0},   /* aml */
    {0x5902, 0x593d, 9, 1, 9},   /* kbl */
    {0x3ea0, 0x3ea4, 9, 5, 0},   /* whl */
    {0x3e90, 0x3ea9, 9, 2, 9},   /* cfl */
    {0x9ba0, 0x9ba0, 9, 2, 9},   /* cfl */
    {0x9bab, 0x9bab, 9, 2, 9},   /* cfl */
    {0x9bc0, 0x9bc0, 9, 2, 9},   /* cfl */
    {0x9b21, 0x9bf6, 9, 7, 0},   /* cml */
    {0x0a84, 0x0a84, 9, 3, 0},   /* apl */
    {0x1a84, 0x1a85, 9, 3, 0},   /* apl */
    {0x5a84, 0x5a85, 9, 3, 0},   /* apl */
    {0x3184, 0x3185, 9, 4, 0},   /* glk */
    {0x8a50, 0x8a5c, 11, 0, 0},  /* icllp */
    {0x9840, 0x9840, 11, 1, 0},  /* lkf */
    {0x4500, 0x4571, 11, 2, 0},  /* ehl */
    {0x4e51, 0x4e71, 11, 2, 0},  /* jsl */
    {0x9a40, 0x9a78, 12, 0, 0},  /* tgllp */
    {0x4c80, 0x4c9a, 12, 1, 0},  /* rkl */
    {0x4680, 0x4693, 12, 2, 0},  /* adl-s */
    {0xa780, 0xa78b, 12, 2, 0},  /* adl-s */
    {0x4626, 0x462a, 12, 3, 0},  /* adl-p */
    {0x46a0, 0x46c3, 12, 3, 0},  /* adl-p */
    {0xa720, 0xa721, 12, 3, 0},  /* adl-p */
    {0xa7a0, 0xa7a9, 12, 3, 0},  /* adl-p */
    {0x46d0, 0x46d2, 12, 4, 0},  /* adl-n */
    {0x4905, 0x4908, 12, 10, 0}, /* dg1 */
};

static uint32_t intel_version_of(const struct intel_ids *row)
{
    return kiln_intel_ip_version(row->major, row->minor, row->revision);
}

bool kiln_intel_has_device_ids(uint32_t ip_version)
{
    for (size_t i = 0; i < KILN_COUNT(intel_ids); i++)
        if (intel_version_of(&intel_ids[i]) == ip_version)
            return true;
    return false;
}

static uint32_t intel_version_by_id(cl_uint id)
{
    for (size_t i = 0; i < KILN_COUNT(intel_ids); i++)
        if (id >= intel_ids[i].first && id <= intel_ids[i].last)
            return intel_version_of(&intel_ids[i]);
    return 0;
}

static const char *intel_version(const struct kiln_device *device, const cl_icd_dispatch *cl,
                                 struct kiln_arena *arena)
{
    cl_uint version, id;
    if (!strstr(device->target.device_version, " NEO") ||
        !ask_number(&version, device, cl, INTEL_IP_VERSION) ||
        !ask_number(&id, device, cl, INTEL_DEVICE_ID))
        return UNKNOWN("the device has no GPU's IP version");
    /* Even in a privileged program: what counts is what the driver sees. */
    if (getenv("NEO_FP64_EMULATION") || strcmp(device->target.address_bits, "64"))
        return UNKNOWN("ocloc's code is for 64 bits and no NEO_FP64_EMULATION");
    /* The old encoding has the major version at bit 16. */
    if (version < kiln_intel_ip_version(1, 0, 0) && !(version = intel_version_by_id(id)))
        return UNKNOWN("this driver does not tell the GPU's stepping");
    return kiln_arena_format(arena, "%u.%u.%u", version >> 22, version >> 14 & 0xff,
                             version & 0x3f);
}

/*
 * validateTargetDevice() in Intel's compute runtime takes a binary of an equal IP version. ocloc
 * tells its version, and nothing of the strings that a device would give.
 */
const struct kiln_family_rule kiln_intel_family = {
    .architecture = intel_version,
    .version_ends = "",
};

/* ---- AMD -------------------------------------------------------------------------------------*/

/* ROCm's name for a device is its target id, such as "gfx90a:sramecc+:xnack-". */
static const char *amd_target_id(const struct kiln_device *device, const cl_icd_dispatch *cl,
                                 struct kiln_arena *arena)
{
    (void)cl, (void)arena;
    const char *version = device->target.driver_version;
    return strstr(version, "(HSA") && strstr(version, ",LC)") ? device->target.device_name
                                                              : UNKNOWN("the driver is not ROCm's");
}

/*
 * Code that leaves a feature open runs with it on or off, by Isa::isCompatible() in ROCm's runtime.
 * Each bit of the rank drops one.
 */
static const char *amd_widen(const char *target_id, unsigned rank, struct kiln_arena *arena)
{
    const char *first = kiln_text_find(target_id, ":");
    const char *second = *first ? kiln_text_find(first + 1, ":") : first;
    if ((rank & 1 && !*second) || (rank & 2 && !*first))
        return "";
    return kiln_arena_format(arena, "%.*s%s", (int)((rank & 2 ? first : second) - target_id),
                             target_id, rank & 1 ? "" : second);
}

/* An offline device has versions of its own, and the driver's has "[Offline]" after the number. */
const struct kiln_family_rule kiln_amd_family = {
    .architecture = amd_target_id,
    .widen = amd_widen,
    .version_ends = " ",
    .platform_version = true,
    .extensions = true,
};

/* ---- Mesa ------------------------------------------------------------------------------------*/

/*
 * Mesa names its entries by the device's name, which has a Mali's cores. But a Radeon's are named
 * by the chip and the compiler, out of "AMD Radeon RX 7900 XT (radeonsi, navi31, ACO, DRM 3.61,
 * ...".
 */
static const char *mesa_gpu(const struct kiln_device *device, const cl_icd_dispatch *cl,
                            struct kiln_arena *arena)
{
    (void)cl;
    static const char radeon[] = "(radeonsi, ";
    const char *chip = strstr(device->target.device_name, radeon);
    const char *end = chip ? strstr(chip += strlen(radeon), ", DRM ") : NULL;
    return end ? kiln_arena_text(arena, chip, (size_t)(end - chip)) : device->target.device_name;
}

#define AS_WORD(extension) extension " "

const struct kiln_family_rule kiln_mesa_family = {
    .architecture = mesa_gpu,
    .version_ends = "",
    .platform_version = true,
    .device_version = true,
    .extensions = true,
    .open_extensions = KILN_MESA_OPEN_EXTENSIONS(AS_WORD),
    .driver = true,
};
