/*
 * Mesa's shims stand in for Linux's GPU drivers, so that the real Rusticl lists a GPU that is not
 * here and compiles for it. A shim invents some facts, so a model is offered only if all that its
 * compilers read is the real GPU's, or is in a key: Kiln's family, or the name of Mesa's entry.
 * That was checked in these files of Mesa 26.1.6, under src/:
 *
 * - gallium/frontends/rusticl/core/{program,device}.rs and compiler/clc/clc_helpers.cpp read the
 *   OpenCL version, the address bits and features such as fp16, which are in the family. No limit
 *   becomes a macro. Only the clock depends on Linux, so doubt() leaves it out.
 * - gallium/frontends/rusticl/core/kernel.rs reads the SPIR-V, libclc, the address bits and the
 *   driver's options for NIR. Each is in the entry's name, or fixed by the model.
 * - gallium/drivers/panfrost/pan_shader.c, panfrost/compiler/ and panfrost/model/pan_model.c read
 *   a Mali's architecture, product and variant, and not its revision, cores or threads. By
 *   pan_screen.c and pan_disk_cache.c, the device's name, with its cores, is in both keys.
 * - freedreno/ir3/ir3_compiler.c reads an Adreno's row of freedreno/common/freedreno_devices.py,
 *   which also gives its name. ir3_disk_cache.c puts Linux's uche_trap_base in the entry's name.
 * - amd/common/ac_gpu_info.c and gallium/drivers/radeonsi/si_{shader*,nir*,get}.c read a Radeon's
 *   chip and number of registers, for which the shim replays a real card's answers. Whether the
 *   host converts halves is in the family, as cl_khr_fp16. How textures round is in no key, so
 *   doubt_binary() leaves arrays of images out. si_pipe.c puts the choice of ACO or LLVM, and the
 *   upper half of 32-bit addresses, in the entry's name.
 *
 * The source of 26.2 was not read. Instead tests/newer/ changes the invented facts on 26.2.6, and
 * Mesa makes the same bytes.
 *
 * Apple's GPUs are not offered: asahi/lib/agx_device.c takes facts from the number of clusters and
 * dies, which the shim invents. The compilers or tables of Mali-T, G71 and G1, of Adrenos before
 * the 618 and from the 810, of Radeons before Vega and of NVIDIA were not checked.
 */
#include "cache/system/libraries.h"
#include "compiler/drivers/mesa_shim.h"
#include "compiler/drivers/target_kind.h"
#include "compiler/library/spirv.h"
#include "runtime/core/drivers/families.h"
#include "runtime/core/identity/libraries.h"

#include <stdlib.h>

#define PREFIX "mesa"
#define CORES "-mc"
#define RADEON_COMPILER ", ACO"

static const char *const checked_releases[] = {"26.1.", "26.2."};

struct shim {
    const char *library;
    const char *driver;   /* for RUSTICL_ENABLE */
    const char *variable; /* that chooses the model */
};

static const struct shim adreno = {"libfreedreno_noop_drm_shim.so", "freedreno", "FD_GPU_ID"},
                         mali = {"libpanfrost_noop_drm_shim.so", "panfrost", "PAN_GPU_ID"},
                         radeon = {"libamdgpu_noop_drm_shim.so", "radeonsi", "AMDGPU_GPU_ID"};

#define ADRENO(number)                               \
    {                                                \
        "fd" #number, &adreno, #number, "FD" #number \
    }
#define RADEON(chip)                              \
    {                                             \
        chip, &radeon, chip, chip RADEON_COMPILER \
    }

static const struct model {
    const char *name;
    const struct shim *shim;
    const char *id;
    const char *architecture; /* a Mali's goes on with its cores */
} models[] = {
    ADRENO(618),
    ADRENO(630),
    ADRENO(660),
    ADRENO(702),
    ADRENO(730),
    ADRENO(740),
    ADRENO(750),
    {"mali-g31", &mali, "7093", "Mali-G31"},
    {"mali-g51", &mali, "7090", "Mali-G51"},
    {"mali-g52", &mali, "7212", "Mali-G52"},
    {"mali-g52r1", &mali, "7402", "Mali-G52 r1"},
    {"mali-g57", &mali, "9091", "Mali-G57"},
    {"mali-g72", &mali, "6221", "Mali-G72"},
    {"mali-g76", &mali, "7211", "Mali-G76"},
    {"mali-g310v1", &mali, "ac74:0", "Mali-G310v1"},
    {"mali-g310v2", &mali, "ac74:1", "Mali-G310v2"},
    {"mali-g310v3", &mali, "ac74:2", "Mali-G310v3"},
    {"mali-g310v4", &mali, "ac74:3", "Mali-G310v4"},
    {"mali-g310v5", &mali, "ac74:4", "Mali-G310v5"},
    {"mali-g610", &mali, "a867", "Mali-G610"},
    {"mali-g720", &mali, "c870:4", "Mali-G720"},
    {"mali-g725", &mali, "d830:4", "Mali-G725"},
    RADEON("vega10"),
    RADEON("vega20"),
    RADEON("raven"),
    RADEON("raven2"),
    RADEON("renoir"),
    RADEON("navi10"),
    RADEON("navi21"),
    RADEON("vangogh"),
    RADEON("rembrandt"),
    RADEON("raphael_mendocino"),
    RADEON("navi31"),
    RADEON("navi33"),
    RADEON("phoenix"),
    RADEON("strix1"),
    RADEON("gfx1201"),
};

struct gpu {
    const struct model *model;
    unsigned cores; /* of a Mali */
};

/* The name is one that list_known() gave. */
static struct gpu gpu_named(const char *name)
{
    const char *cores = strstr(name, CORES);
    const size_t length = cores ? (size_t)(cores - name) : strlen(name);
    const struct model *model = models;
    while (strncmp(model->name, name, length) || model->name[length])
        model++;
    return (struct gpu){model, cores ? (unsigned)strtoul(cores + strlen(CORES), NULL, 10)
                                     : MALI_SHIM_CORES};
}

static const char *architecture_of(const char *name, struct kiln_arena *arena)
{
    const struct gpu gpu = gpu_named(name);
    return gpu.model->shim == &mali
               ? FORMAT(arena, "%s MC%u (Panfrost)", gpu.model->architecture, gpu.cores)
               : gpu.model->architecture;
}

/* On the user's library path, or beside a library of this program. */
static bool is_installed(const struct shim *shim, struct kiln_libraries loaded,
                         struct kiln_arena *arena)
{
    KILN_EACH (const struct kiln_library, library, loaded) {
        const char *path = *library->path == '/'
                               ? kiln_library_search(shim->library, library->path, loaded, arena)
                               : NULL;
        if (path && *path)
            return true;
    }
    return false;
}

static void add_name(struct devices *known, const char *name, struct kiln_arena *arena)
{
    PUSH(arena, *known,
         (struct device){.target = {.device_name = FORMAT(arena, PREFIX ":%s", name),
                                    .architecture = architecture_of(name, arena)}});
}

static struct devices list_known(struct kiln_arena *arena)
{
    struct kiln_libraries loaded;
    must_succeed(kiln_libraries_list(&loaded, arena));
    struct devices known = {0};
    bool installed = false;
    for (size_t i = 0; i < KILN_COUNT(models); i++) {
        const struct model *model = &models[i];
        if (!i || model->shim != models[i - 1].shim)
            installed = is_installed(model->shim, loaded, arena);
        if (!installed)
            continue;
        add_name(&known, model->name, arena);
        for (unsigned cores = 1; model->shim == &mali && cores <= MALI_MOST_CORES; cores++)
            add_name(&known, FORMAT(arena, "%s" CORES "%u", model->name, cores), arena);
    }
    return known;
}

/* A shim reads its variable as it is loaded. An image's builder may preload fakeroot. */
static struct kiln_texts shim_for(const char *name, struct kiln_arena *arena)
{
    const struct model *model = gpu_named(name).model;
    const char *others = getenv("LD_PRELOAD");
    struct kiln_texts variables = {0};
    PUSH(arena, variables,
         FORMAT(arena, "LD_PRELOAD=%s %s", model->shim->library, others ? others : ""));
    PUSH(arena, variables, FORMAT(arena, "%s=%s", model->shim->variable, model->id));
    PUSH(arena, variables, FORMAT(arena, "RUSTICL_ENABLE=%s", model->shim->driver));
    return variables;
}

static void choose(const char *name)
{
    const struct gpu gpu = gpu_named(name);
    unsetenv("MESA_LOADER_DRIVER_OVERRIDE");
    if (gpu.model->shim == &mali)
        mesa_shim_amend_mali(gpu.cores);
    else if (gpu.model->shim == &adreno)
        mesa_shim_amend_adreno();
}

static bool is_checked(const char *version)
{
    for (size_t i = 0; i < KILN_COUNT(checked_releases); i++)
        if (!strncmp(version, checked_releases[i], strlen(checked_releases[i])))
            return true;
    return false;
}

static const char *why_not(const char *name, struct found_devices builders,
                           struct kiln_arena *arena)
{
    const struct shim *shim = gpu_named(name).model->shim;
    if (!builders.count)
        return FORMAT(arena,
                      "Rusticl lists no GPU on %s: it must be installed, with its %s driver "
                      "(`apt install mesa-opencl-icd`)",
                      shim->library, shim->driver);
    const struct kiln_device *device = builders.items;
    if (!is_checked(device->target.driver_version))
        return FORMAT(arena,
                      "this is Mesa %s, and only the shims of 26.1 and 26.2 are known to give a "
                      "real GPU's code: build on the device itself",
                      device->target.driver_version);
    const char *wanted = architecture_of(name, arena);
    return strcmp(device->architecture, wanted)
               ? FORMAT(arena, "Rusticl's GPU on %s is \"%s\", and not \"%s\"", shim->library,
                        device->architecture, wanted)
               : NULL;
}

#define AS_ITEM(extension) extension,
static const char *const open_extensions[] = {KILN_MESA_OPEN_EXTENSIONS(AS_ITEM) NULL};

static const char *doubt(const struct session *session, const char *text, struct kiln_arena *arena)
{
    (void)session;
    static const char *const words[] = {KILN_MESA_OPEN_EXTENSIONS(AS_ITEM) //
                                        "__opencl_c_kernel_clock*",
                                        "clock_read_*", NULL};
    return first_word_among(text, words, NULL, arena);
}

/* Linux tells how a Radeon rounds an array's layer, and that is not in the name of Mesa's entry. */
static const char *doubt_binary(struct kiln_bytes binary, const char *architecture,
                                struct kiln_arena *arena)
{
    static const uint8_t magic[] = {0x03, 0x02, 0x23, 0x07};
    const uint8_t *start =
        binary.size ? memmem(binary.data, binary.size, magic, sizeof magic) : NULL;
    struct spirv_module module = {0};
    if (start)
        spirv_read(&module, (struct kiln_bytes){start, binary.size - (size_t)(start - binary.data)},
                   arena);
    if (module.reads_clock)
        return "cl_khr_kernel_clock";
    return module.has_image_arrays && strstr(architecture, RADEON_COMPILER) ? "an array of images"
                                                                            : NULL;
}

const struct target_kind mesa_targets = {
    .prefix = PREFIX,
    .driver = KILN_DRIVER_RUSTICL,
    .needs = "Rusticl, and the shims of the same Mesa",
    .package = "mesa-drm-shim",
    .limit = "a GPU needs its driver's shim, and Debian has Mali's only on Arm",
    .detail = CORES,
    .choose = choose,
    .doubt = doubt,
    .doubt_binary = doubt_binary,
    .open_extensions = open_extensions,
    .known = list_known,
    .shim = shim_for,
    .why_not = why_not,
};
