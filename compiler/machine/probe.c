#include "compiler/machine/probe.h"

#include "cache/file.h"
#include "compiler/drivers/driver.h"
#include "compiler/drivers/own_code.h"
#include "compiler/drivers/start_code.h"
#include "compiler/worker/devices.h"
#include "compiler/worker/loaded.h"
#include "runtime/host/drivers/known_caches.h"
#include "runtime/host/loader.h"
#include "runtime/host/machine.h"

#include <fcntl.h>
#include <unistd.h>

struct report {
    struct machine_driver found;
    struct kiln_bytes start_code;
};

struct probe {
    struct builder_job job;
    const struct machine_driver *known;
    struct report report;
};

static KILN_SCHEMA(report_schema, struct report,
                   KILN_FIELD(1, RECORD, struct report, found, &machine_driver_schema),
                   KILN_FIELD(2, BYTES, struct report, start_code, NULL));

/* Whether it builds does not matter: the bundles' own builds will say so. */
static void wake_compiler(const struct session *session)
{
    const char *source = "kernel void probe(global float *x) { x[0] = sin(x[1]); }";
    cl_program program =
        kiln_loader.clCreateProgramWithSource(session->context, 1, &source, NULL, NULL);
    size_t size;
    if (program && !kiln_loader.clBuildProgram(program, 0, NULL, "", NULL, NULL) &&
        kiln_loader.clCreateKernel(program, "probe", NULL))
        kiln_loader.clGetProgramInfo(program, CL_PROGRAM_BINARY_SIZES, sizeof size, &size, NULL);
}

/* Drivers load their compilers late. */
static void add_files(struct machine_driver *driver, const struct device *device,
                      const struct loaded *loaded, struct kiln_arena *arena)
{
    struct session session = {.device = device_for_resolver(device)};
    if (!session_open(&session, device->key))
        wake_compiler(&session);
    struct kiln_driver_files files;
    const char *problem = loaded_list(&files, loaded, &session.device, arena);
    if (problem)
        driver->problem = problem;
    KILN_EACH (const struct kiln_driver_file, file, files)
        if (!kiln_driver_files_find(driver->files, kiln_base_name(file->path)))
            PUSH(arena, driver->files, *file);
}

/* Only a sampled file's time counts: with another, every program would have to hash that file. */
static struct kiln_key key_of_driver(const struct machine_driver *driver)
{
    struct kiln_key key = {{0}}, part;
    KILN_EACH (const struct kiln_target, target, driver->targets) {
        must_succeed(kiln_target_key(&part, target));
        key = kiln_key_of_pair(KILN_KEY_LOCAL, key, part);
        struct kiln_buffer conditions = {0};
        own_code_add_conditions(&conditions, target);
        if (conditions.size)
            key = kiln_key_of_pair(KILN_KEY_LOCAL, key,
                                   kiln_key_of_bytes(kiln_buffer_bytes(&conditions)));
        kiln_buffer_release(&conditions);
    }
    KILN_EACH (const struct kiln_driver_file, file, driver->files) {
        struct kiln_driver_file anywhere = *file;
        anywhere.path = "";
        must_succeed(kiln_fields_key(&part, &kiln_driver_file_schema, &anywhere));
        key = kiln_key_of_pair(KILN_KEY_LOCAL, key, part);
    }
    return key;
}

/* Whether the files that were recorded are those that this process finds, times and all. */
static bool still_holds(const struct machine_driver *known, const struct machine_driver *found,
                        const struct device *device)
{
    const struct kiln_device here = device_for_resolver(device);
    KILN_EACH (const struct kiln_driver_file, file, known->files) {
        const struct kiln_driver_file *in_key =
            kiln_driver_files_find(here.files, kiln_base_name(file->path));
        const struct kiln_driver_file now = kiln_driver_file_read(file->path, NULL);
        if ((in_key && strcmp(in_key->path, file->path)) || !kiln_driver_file_same_time(&now, file))
            return false;
    }
    struct machine_driver same = *found;
    same.files = known->files;
    return kiln_key_equal(key_of_driver(&same), known->key);
}

static void silence_driver(void)
{
    const int null = open("/dev/null", O_WRONLY | O_CLOEXEC);
    dup2(null, STDOUT_FILENO);
    dup2(null, STDERR_FILENO);
}

/* The machine's builds have the driver's own code for each device. */
static struct kiln_bytes stored_start_code(const struct machine_driver *known,
                                           struct kiln_arena *arena)
{
    struct kiln_driver_code all = {0};
    KILN_EACH (const struct kiln_target, target, known->targets) {
        const struct kiln_code_cache *cache = kiln_code_cache_of(kiln_traits_of(target));
        struct kiln_device device = {.target = *target};
        const struct kiln_bundle *excerpt;
        const char *changed;
        struct kiln_bytes item;
        struct kiln_driver_code code;
        if (!cache || !cache->read_at_start || !kiln_target_key(&device.key, target) ||
            kiln_machine_read(&excerpt, &changed, device.key, &device, arena, NULL) ||
            kiln_bundle_get(&item, excerpt, KILN_DRIVER_CODE, device.key, arena, NULL) ||
            !kiln_driver_code_read(&code, item, kiln_driver_of(target), arena))
            continue;
        KILN_EACH (const struct kiln_code_file, file, code.files)
            PUSH(arena, all.files, *file);
    }
    return own_code_encode(all, arena);
}

/* Each job hands on to the next what the driver has compiled as it started. */
static struct devices start_driver(struct probe *probe, const char *folder,
                                   struct kiln_arena *arena)
{
    struct kiln_bytes *code = &probe->report.start_code;
    if (!code->size && probe->known)
        *code = stored_start_code(probe->known, arena);
    const struct start_code start = start_code_place(folder, *code, arena);
    const struct devices devices = session_list_devices(arena);
    *code = start_code_take(&start, devices, arena);
    return devices;
}

/* A process of its own, since what this loads is no part of the driver. */
static void run_sharing(struct builder_job *job, const char *folder, struct kiln_arena *arena)
{
    struct probe *probe = (struct probe *)job;
    struct machine_driver *found = &probe->report.found;
    silence_driver();
    isolate_drivers(folder);
    start_driver(probe, folder, arena);
    const struct found_devices devices = session_find_devices(arena);
    KILN_EACH (const struct kiln_device, device, devices) {
        const struct driver *driver = driver_of(&device->target);
        const char *why = driver->why_not_shared ? driver->why_not_shared(device->id) : NULL;
        if (why)
            found->problem = FORMAT(arena, "%s: run `kiln update` later", why);
    }
}

static void run_probe(struct builder_job *job, const char *folder, struct kiln_arena *arena)
{
    struct probe *probe = (struct probe *)job;
    struct machine_driver *found = &probe->report.found;
    silence_driver();
    isolate_drivers(folder);
    struct loaded loaded = loaded_begin(folder, arena);
    struct devices devices;
    if (devices_select(&devices, start_driver(probe, folder, arena), (struct kiln_texts){0}, arena,
                       NULL))
        return;
    KILN_EACH (const struct device, device, devices) {
        PUSH(arena, found->targets, device->target);
        PUSH(arena, found->devices, target_label(&device->target, arena));
    }
    const struct machine_driver *known = probe->known;
    if (known && still_holds(known, found, devices.items)) {
        found->files = known->files;
    } else {
        loaded_note_drivers(&loaded, arena);
        KILN_EACH (const struct device, device, devices)
            add_files(found, device, &loaded, arena);
    }
    found->key = key_of_driver(found);
}

struct machine_driver probe_driver(const struct installed_driver *installed,
                                   const struct machine_driver *known,
                                   const struct builder *builder, unsigned timeout, bool unattended,
                                   struct kiln_arena *arena)
{
    const struct machine_driver blank = {
        .vendor = installed->vendor, .library = installed->library, .problem = ""};
    struct probe probe = {
        .job = {installed->library, timeout, run_sharing, &probe.report, &report_schema},
        .known = known,
        .report.found = blank};
    struct machine_driver *found = &probe.report.found;
    const char *problem = unattended ? builder_run(builder, &probe.job, arena) : NULL;
    probe.job.run = run_probe;
    if (!problem && !*found->problem)
        problem = builder_run(builder, &probe.job, arena);
    if (!problem)
        problem = found->problem;
    if (*problem)
        *found = blank;
    found->problem = problem;
    found->start_code = probe.report.start_code;
    return *found;
}
