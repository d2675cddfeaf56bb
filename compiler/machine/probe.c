#include "compiler/machine/probe.h"

#include "cache/file.h"
#include "compiler/drivers/driver.h"
#include "compiler/worker/devices.h"

#include <fcntl.h>
#include <link.h>
#include <stdlib.h>
#include <unistd.h>

struct probe {
    struct builder_job job;
    const struct machine_driver *known;
    struct machine_driver found;
};

/*
 * Libraries that compilers link with, but that have no say in their code. They are upgraded often,
 * and programs bring their own. One that is missing here costs a needless build, and no more.
 */
static bool is_general(const char *name)
{
    static const char *const starts[] = {
        "ld-linux",   "libbsd.",     "libc.",      "libcap.",     "libdl.",     "libdrm",
        "libedit.",   "libelf.",     "libexpat.",  "libffi.",     "libgcc_s.",  "libhwloc.",
        "libicu",     "libjansson.", "libkiln",    "liblzma.",    "libm.",      "libmd.",
        "libnss_",    "libnuma.",    "libOpenCL.", "libpthread.", "librt.",     "libsensors.",
        "libstdc++.", "libtinfo.",   "libudev.",   "libxml2.",    "libxxhash.", "libyaml-",
        "libz.",      "libzstd."};
    for (size_t i = 0; i < KILN_COUNT(starts); i++)
        if (!strncmp(name, starts[i], strlen(starts[i])))
            return true;
    return false;
}

struct objects {
    struct kiln_texts paths;
    struct kiln_arena *arena;
};

static int add_object(struct dl_phdr_info *object, size_t size, void *data)
{
    (void)size;
    struct objects *objects = data;
    PUSH(objects->arena, objects->paths, FORMAT(objects->arena, "%s", object->dlpi_name));
    return 0;
}

static struct kiln_texts loaded_objects(struct kiln_arena *arena)
{
    struct objects objects = {.arena = arena};
    dl_iterate_phdr(add_object, &objects);
    return objects.paths;
}

/* Some drivers load each kernel as a library, from their cache. */
static bool is_in_cache(const char *path)
{
    const char *cache = getenv("XDG_CACHE_HOME");
    return cache && !strncmp(path, cache, strlen(cache));
}

struct kiln_driver_files probe_loaded_files(size_t skipped, struct kiln_arena *arena)
{
    struct kiln_driver_files files = {.library = ""};
    const struct kiln_texts paths = loaded_objects(arena);
    for (size_t i = skipped; i < paths.count; i++) {
        const char *path = paths.items[i];
        if (*path != '/' || is_general(kiln_base_name(path)) || is_in_cache(path))
            continue;
        /* One that is gone already stays listed, as a file that can never match. */
        struct kiln_driver_file file = {.path = path};
        kiln_driver_file_stat(&file, path);
        PUSH(arena, files.list, file);
    }
    return files;
}

/* Whether it builds does not matter: the bundles' own builds will say so. */
static void wake_compiler(const struct device *device)
{
    const char *source = "kernel void probe(global float *x) { x[0] = sin(x[1]); }";
    struct session session = {0};
    if (session_open(&session, device->key))
        return;
    cl_program program =
        kiln_loader.clCreateProgramWithSource(session.context, 1, &source, NULL, NULL);
    size_t size;
    if (program && !kiln_loader.clBuildProgram(program, 0, NULL, "", NULL, NULL) &&
        kiln_loader.clCreateKernel(program, "probe", NULL))
        kiln_loader.clGetProgramInfo(program, CL_PROGRAM_BINARY_SIZES, sizeof size, &size, NULL);
}

/* By contents, so that a package that is only installed again costs no build. */
static void identify(struct machine_driver *driver, struct kiln_arena *arena)
{
    driver->key = driver->targets;
    KILN_EACH (const struct kiln_driver_file, file, driver->files.list) {
        struct kiln_key contents;
        kiln_error *error = NULL;
        if (key_of_file(&contents, file->path, &error) == KILN_OK)
            driver->key = kiln_key_of_pair(KILN_KEY_LOCAL, driver->key, contents);
        else
            driver->problem = FORMAT(arena, "%s", kiln_error_message(error));
        kiln_error_free(error);
    }
}

static void silence_driver(void)
{
    const int null = open("/dev/null", O_WRONLY | O_CLOEXEC);
    dup2(null, STDOUT_FILENO);
    dup2(null, STDERR_FILENO);
}

static void run_probe(struct builder_job *job, const char *folder, struct kiln_arena *arena)
{
    struct probe *probe = (struct probe *)job;
    struct machine_driver *found = &probe->found;
    silence_driver();
    isolate_drivers(folder);
    const size_t own = loaded_objects(arena).count;
    struct devices devices;
    if (devices_select(&devices, session_list_devices(arena), (struct kiln_texts){0}, arena, NULL))
        return;
    KILN_EACH (const struct device, device, devices) {
        found->targets = kiln_key_of_pair(KILN_KEY_LOCAL, found->targets, device->key);
        PUSH(arena, found->devices, target_label(&device->target, arena));
    }
    const struct machine_driver *known = probe->known;
    if (known && kiln_key_equal(known->targets, found->targets) &&
        !kiln_driver_changed_in_process(&known->files, 0)) {
        found->files = known->files;
        found->key = known->key;
        return;
    }
    KILN_EACH (const struct device, device, devices)
        wake_compiler(device);
    found->files = probe_loaded_files(own, arena);
    if (found->files.list.count)
        found->files.library = kiln_base_name(found->files.list.items[0].path);
    identify(found, arena);
}

struct machine_driver probe_driver(const struct installed_driver *installed,
                                   const struct machine_driver *known,
                                   const struct builder *builder, unsigned timeout,
                                   struct kiln_arena *arena)
{
    const struct machine_driver blank = {
        .vendor = installed->vendor, .library = installed->library, .problem = ""};
    struct probe probe = {
        .job = {installed->library, timeout, run_probe, &probe.found, &machine_driver_schema},
        .known = known,
        .found = blank};
    const char *problem = builder_run(builder, &probe.job, arena);
    if (!problem)
        problem = probe.found.problem;
    if (*problem)
        probe.found = blank;
    probe.found.problem = problem;
    return probe.found;
}
