#include "runtime/core/drivers/traits.h"
#include "runtime/core/drivers/families.h"

#include "cache/text.h"
#include "cache/unit/features.h"
#include "cache/unit/option_words.h"
#include "runtime/core/opencl/device.h"
#include "runtime/core/opencl/info.h"

#include <stdlib.h>

const struct kiln_traits kiln_traits[KILN_DRIVER_COUNT] = {
    [KILN_DRIVER_POCL] =
        {
            .platform = "Portable Computing Language",
            .in_platform_version = " PoCL ",
            .code_variables = "POCL_ARGS_*\0"
                              "POCL_BITCODE_FINALIZER\0"
                              "POCL_BUILDING\0"
                              "POCL_EXTRA_BUILD_FLAGS\0"
                              "POCL_FORCE_PARALLEL_OUTER_LOOP\0"
                              "POCL_FULL_REPLICATION_THRESHOLD\0"
                              "POCL_IGNORE_CL_STD\0"
                              "POCL_LLVM_ALWAYS_INLINE\0"
                              "POCL_LLVM_CPU_NAME\0"
                              "POCL_LLVM_MOVE_NONKERNELS\0"
                              "POCL_PATH_*\0"
                              "POCL_PREGION_VALUE_REMAT\0"
                              "POCL_VECTORIZER_FORCE_VECTOR_WIDTH\0"
                              "POCL_VECTORIZER_PREFER_VECTOR_WIDTH\0"
                              "POCL_WILOOPS_MAX_UNROLL_COUNT\0"
                              "POCL_WORK_GROUP_METHOD\0",
            .reads_variables = KILN_READS_UNTIL_SET,
            .cache_variables = "POCL_CACHE_DIR\0",
            .family = &kiln_pocl_family,
            .dialect = {.splits_at_tabs = true,
                        .splits_at_line_ends = true,
                        .links_with_folders = true,
                        .headers = {.searches_working_folder = true, .has_no_own_folders = true}},
            .quoted_folders_since = 4,
            .loads_in_parallel = true,
            .exports_only_alone = true,        /* it compiles every kernel to export */
            .needed_in_binary = "/program.bc", /* to make up for a file that is lost */
            .large_grid = 65535,
        },
    /* It gains nothing from loading on threads: one costs a quarter more, and four double it. */
    [KILN_DRIVER_NVIDIA] =
        {
            .platform = "NVIDIA CUDA",
            .cache_variables = "CUDA_CACHE_PATH\0",
            .family = &kiln_nvidia_family,
            .dialect = {.headers = {.searches_working_folder = true, .makes_no_copy = true}},
            .notices_headers_since = 580,
            .source_name = "<kernel>",
            .context_seconds = 0.3,
            .understates_group_limit = true,
            .compiles_beside_kernels = true,
        },
    /* Both its CPU runtime and its GPU driver, which reads each variable under three names. */
    [KILN_DRIVER_INTEL] =
        {
            .platform = "Intel",
            .in_device_version = " NEO",
            .code_variables = "CL_CONFIG_CPU_*\0"
                              "CL_CONFIG_USE_*\0"
                              "IGC_*\0"
                              "InjectApiBuildOptions\0"
                              "InjectInternalBuildOptions\0"
                              "NEO_Inject*\0"
                              "NEO_OCL_Inject*\0",
            .cache_variables = "NEO_CACHE_DIR\0"
                               "cl_cache_dir\0",
            .family = &kiln_intel_family,
            .uniform_links_on = "Graphics",
            .dialect = {.splits_at_tabs = true,
                        .headers = {.searches_working_folder = true, .makes_no_copy = true}},
        },
    [KILN_DRIVER_AMD] =
        {
            .platform = "AMD",
            .code_variables = "AMD_COMGR_DRIVER_OPTIONS_APPEND\0"
                              "AMD_GPU_FORCE_SINGLE_FP_DENORM\0"
                              "AMD_OCL_*\0"
                              "GPU_ENABLE_WAVE32_MODE\0"
                              "GPU_ENABLE_WGP_MODE\0",
            .cache_variables = "AMD_COMGR_CACHE_DIR\0",
            .family = &kiln_amd_family,
        },
    [KILN_DRIVER_RUSTICL] =
        {
            .platform = "rusticl",
            .cache_variables = "MESA_SHADER_CACHE_DIR\0",
            .dialect = {.takes_forced_includes = true,
                        .links_with_folders = true,
                        .headers = {.makes_no_copy = true, .overlooks_changes = true}},
            .family = &kiln_mesa_family,
            .keeps_constants_since = "26.2",
        },
    [KILN_DRIVER_CLOVER] =
        {
            .platform = "Clover",
            .code_variables = "CLOVER_EXTRA_*\0",
            .reads_variables = KILN_READS_AT_EACH_BUILD,
            .dialect = {.links_with_folders = true, .headers.makes_no_copy = true},
            .cache_variables = "MESA_SHADER_CACHE_DIR\0",
        },
    [KILN_DRIVER_OCLGRIND] =
        {
            .platform = "Oclgrind",
            .builds_beside_kernels = true,
            .code_variables = "OCLGRIND_BUILD_OPTIONS\0",
            .reads_variables = KILN_READS_AT_EACH_BUILD,
            .dialect = {.links_with_folders = true, .headers.makes_no_copy = true},
            .source_name = "input.cl",
            .exports_only_alone = true, /* it crashes when threads share it */
        },
    [KILN_DRIVER_OTHER] = {.platform = "", .cache_variables = "XDG_CACHE_HOME\0"},
};

static const char *find_word(const char *text, const char *word)
{
    return text && word ? strstr(text, word) : NULL;
}

enum kiln_driver kiln_driver_of(const struct kiln_target *target)
{
    enum kiln_driver driver;
    for (driver = 0; driver < KILN_DRIVER_OTHER; driver++)
        if (find_word(target->platform_version, kiln_traits[driver].in_platform_version) ||
            find_word(target->device_version, kiln_traits[driver].in_device_version))
            return driver;
    driver = 0;
    while (strncmp(target->platform_name, kiln_traits[driver].platform,
                   strlen(kiln_traits[driver].platform)))
        driver++;
    return driver;
}

enum kiln_driver kiln_driver_of_platform(const cl_icd_dispatch *cl, cl_platform_id platform)
{
    struct kiln_arena arena = {0};
    struct kiln_target target = {0};
    const struct kiln_subject subject = {.platform = platform};
    kiln_info_text(&target.platform_name, cl, subject, CL_PLATFORM_NAME, &arena);
    kiln_info_text(&target.platform_version, cl, subject, CL_PLATFORM_VERSION, &arena);
    const enum kiln_driver driver =
        target.platform_name ? kiln_driver_of(&target) : KILN_DRIVER_OTHER;
    kiln_arena_release(&arena);
    return driver;
}

/* A variable can change the driver's version too, but not the one in the platform's. */
static unsigned long major_version(const struct kiln_target *target)
{
    const char *word = kiln_traits_of(target)->in_platform_version;
    const char *found = find_word(target->platform_version, word);
    return strtoul(found ? found + strlen(word) : target->driver_version, NULL, 10);
}

struct kiln_dialect kiln_dialect_of(const struct kiln_target *target)
{
    const struct kiln_traits *traits = kiln_traits_of(target);
    struct kiln_dialect dialect = traits->dialect;
    dialect.ignores_quoted_folders = major_version(target) < traits->quoted_folders_since;
    dialect.headers.overlooks_changes |= major_version(target) < traits->notices_headers_since;
    dialect.headers.copy_folder = kiln_handlers_of(target)->copy_folder;
    dialect.variables = target->environment;
    return dialect;
}

struct kiln_dialect kiln_dialect_on(const struct kiln_device *device)
{
    struct kiln_dialect dialect = kiln_dialect_of(&device->target);
    dialect.headers.library = device->files.count ? device->files.items[0].path : NULL;
    return dialect;
}

/* A link takes them if all its objects do. A loaded binary goes by the link's own options. */
static bool takes_non_uniform_groups(const struct kiln_unit *unit)
{
    KILN_EACH (const struct kiln_unit, input, unit->inputs)
        if (!takes_non_uniform_groups(input))
            return false;
    return unit->form == KILN_FORM_LINK ||
           ((strstr(unit->options, "-cl-std=CL2") || strstr(unit->options, "-cl-std=CL3")) &&
            !strstr(unit->options, "-cl-uniform-work-group-size"));
}

/* Whether one MAJOR.MINOR comes before another. What is not a version comes before all. */
static bool is_before(const char *version, const char *other)
{
    char *rest, *other_rest;
    const unsigned long major = strtoul(version, &rest, 10);
    const unsigned long other_major = strtoul(other, &other_rest, 10);
    if (major != other_major)
        return major < other_major;
    return *rest != '.' || strtoul(rest + 1, NULL, 10) < strtoul(other_rest + 1, NULL, 10);
}

bool kiln_binary_stands_alone(enum kiln_driver driver, struct kiln_bytes binary)
{
    const char *needed = kiln_traits[driver].needed_in_binary;
    return !needed || kiln_bytes_contain(binary, kiln_text_bytes(needed));
}

const char *kiln_binary_shortfall(const struct kiln_target *target, const struct kiln_unit *unit)
{
    const char *since = kiln_traits_of(target)->keeps_constants_since;
    if (since && is_before(target->driver_version, since) &&
        kiln_unit_features(unit) & KILN_FEATURE_CONSTANTS)
        return "this driver's binary of a module may lack its specialisation constants";
    KILN_EACH (const char *, variable, target->environment)
        if (unit->form != KILN_FORM_IL && kiln_options_force_file(*variable))
            return "a variable of the driver's makes its compiler read a file that Kiln cannot "
                   "watch";
    const char *word = kiln_traits_of(target)->uniform_links_on;
    if (!word || !strstr(target->platform_name, word) || unit->form != KILN_FORM_LINK ||
        !kiln_unit_is_executable(unit) || !takes_non_uniform_groups(unit))
        return NULL;
    return "this driver's binary of a link refuses non-uniform work-groups: compile with "
           "-cl-uniform-work-group-size if there are none";
}
