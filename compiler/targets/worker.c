#include "compiler/targets/worker.h"

#include "compiler/diagnostics/stored.h"
#include "compiler/drivers/driver.h"
#include "compiler/drivers/own_code.h"
#include "compiler/drivers/target_kind.h"
#include "compiler/probe/run.h"
#include "compiler/worker/check.h"
#include "runtime/core/drivers/families.h"
#include "runtime/core/drivers/traits.h"
#include "runtime/core/identity/built_with.h"
#include "runtime/host/loader.h"

static const char *short_name(const struct request *request)
{
    return strchr(request->family, ':') + 1;
}

static void add_offline_devices(struct found_devices *found, cl_platform_id platform,
                                cl_context_properties offline, struct kiln_arena *arena)
{
    const cl_context_properties properties[] = {CL_CONTEXT_PLATFORM,
                                                (cl_context_properties)platform, offline, 1, 0};
    cl_context context =
        kiln_loader.clCreateContextFromType(properties, CL_DEVICE_TYPE_ALL, NULL, NULL, NULL);
    size_t size = 0;
    if (!context || kiln_loader.clGetContextInfo(context, CL_CONTEXT_DEVICES, 0, NULL, &size))
        return;
    const size_t count = size / sizeof(cl_device_id);
    cl_device_id *ids = NEW(arena, cl_device_id, count);
    const bool listed = !kiln_loader.clGetContextInfo(context, CL_CONTEXT_DEVICES, size, ids, NULL);
    for (size_t i = 0; listed && i < count; i++) {
        struct kiln_device device;
        if (kiln_device_describe(&device, &kiln_loader, ids[i], arena, NULL) == KILN_OK)
            PUSH(arena, *found, device);
    }
    kiln_loader.clReleaseContext(context);
}

/* Those that are here are among them. */
static struct found_devices find_offline(const struct target_kind *kind, struct kiln_arena *arena)
{
    struct found_devices found = {0};
    const struct platforms platforms = session_platforms(arena);
    KILN_EACH (const cl_platform_id, platform, platforms)
        if (kiln_driver_of_platform(&kiln_loader, *platform) == kind->driver)
            add_offline_devices(&found, *platform, kind->offline, arena);
    return found;
}

/* The devices that build for a kind's targets. Call it before any other use of OpenCL. */
static struct found_devices find_builders(const struct target_kind *kind, const char *name,
                                          struct kiln_arena *arena)
{
    struct found_devices builders = {0};
    if (kind->choose)
        kind->choose(name);
    if (kiln_loader_open(NULL) != KILN_OK)
        return builders;
    const struct found_devices all =
        kind->offline ? find_offline(kind, arena) : session_find_devices(arena);
    KILN_EACH (const struct kiln_device, device, all)
        if (kiln_driver_of(&device->target) == kind->driver &&
            kiln_architecture_is_known(device->architecture) &&
            (!kind->offers || kind->offers(name, device->architecture)))
            PUSH(arena, builders, *device);
    return builders;
}

void serve_targets(struct reply *reply, const struct session *session,
                   const struct request *request, struct kiln_arena *arena)
{
    const struct target_kind *kind = target_kind_of(request->family);
    const char *name = short_name(request);
    if (kind->list) {
        reply->problem = kind->list(&reply->devices, session, name, request->extensions, arena);
        return;
    }
    const struct found_devices builders = find_builders(kind, name, arena);
    if (kind->why_not && (reply->problem = kind->why_not(name, builders, arena)))
        return;
    KILN_EACH (const struct kiln_device, device, builders)
        PUSH(arena, reply->devices,
             target_of_device(kind, kind->choose ? name : device->architecture, device, arena));
}

static bool builds_for(const struct target_kind *kind, const struct kiln_device *device,
                       struct kiln_key family, struct kiln_arena *arena)
{
    return kiln_key_equal(target_of_device(kind, "", device, arena).key, family);
}

static const char *open_family(struct session *session, const struct target_kind *kind,
                               const struct request *request)
{
    static const char changed[] = "the target's compiler has gone, or has changed";
    struct kiln_arena *arena = &session->arena;
    if (session->device.architecture)
        return NULL;
    if (kind->open) {
        const char *problem = kind->open(session, short_name(request));
        return problem || builds_for(kind, &session->device, request->target, arena) ? problem
                                                                                     : changed;
    }
    const struct found_devices builders = find_builders(kind, short_name(request), arena);
    KILN_EACH (const struct kiln_device, device, builders)
        if (builds_for(kind, device, request->target, arena))
            return session_start(session, device, kind->offline);
    return changed;
}

static const char *doubtful_word(const struct target_kind *kind, const struct session *session,
                                 const struct kiln_unit *unit, struct kiln_arena *arena)
{
    /* As one text, since a macro may paste a word of the options to one of the source. */
    const bool has_text = unit->form == KILN_FORM_SOURCE;
    const char *word = kind->doubt(session,
                                   FORMAT(arena, "%s\n%.*s", unit->options,
                                          has_text ? (int)unit->contents.size : 0,
                                          has_text ? (const char *)unit->contents.data : ""),
                                   arena);
    for (size_t i = 0; !word && i < unit->inputs.count; i++)
        word = doubtful_word(kind, session, &unit->inputs.items[i], arena);
    return word;
}

static const char *find_doubt(const struct target_kind *kind, const struct session *session,
                              const struct request *request, struct kiln_arena *arena)
{
    const char *word = doubtful_word(kind, session, &request->unit, arena);
    for (size_t i = 0; !word && i < request->extensions.count; i++)
        word = kind->doubt(session, request->extensions.items[i], arena);
    return word;
}

/* Where a family's key has the driver's code, an entry has the rest, as a device's does. */
static void record_driver(struct reply *reply, const struct session *session,
                          struct kiln_arena *arena)
{
    if (!kiln_traits_of(&session->device.target)->family->driver)
        return;
    const char *problem =
        kiln_built_with_record(&reply->entry.built_with, &session->device, NULL, arena);
    if (problem)
        *reply = (struct reply){.problem = problem};
}

/* A doubtful variant is compiled too: the bundle needs its kernels' names to fall back. */
static void compile(struct reply *reply, struct session *session, const struct target_kind *kind,
                    const struct request *request, struct kiln_arena *arena)
{
    if (kind->compile)
        kind->compile(reply, session, short_name(request), &request->unit, arena);
    else
        serve_compile(reply, session, request, arena);
    const char *word = kind->doubt ? find_doubt(kind, session, request, arena) : NULL;
    if (!word && kind->doubt_binary)
        word = kind->doubt_binary(reply->binary, session->device.architecture, arena);
    if (!word) {
        record_driver(reply, session, arena);
        return;
    }
    /* A failure may come from that word, so it does not fail the build. */
    const char *note =
        FORMAT(arena, "it uses %s, to which the device's own driver may give another meaning%s%s",
               word, reply->problem ? "; and here " : "", reply->problem ? reply->problem : "");
    *reply =
        (struct reply){.entry = {.state = KILN_ENTRY_FAILED,
                                 .note = note,
                                 .log = reply->problem ? reply->log : entry_warnings(&reply->entry),
                                 .kernels = reply->entry.kernels}};
}

void serve_family(struct reply *reply, struct session *session, const struct request *request,
                  struct kiln_arena *arena)
{
    const struct target_kind *kind = target_kind_of(request->family);
    /* A compiler that is a program has read its binary already, and has nothing to load it with. */
    if (request->kind == REQUEST_CHECK && kind->compile)
        return;
    if (request->kind == REQUEST_DIAGNOSE && kind->diagnose) {
        kind->diagnose(reply, session, short_name(request), &request->unit, arena);
        return;
    }
    if ((reply->problem = open_family(session, kind, request)))
        return;
    if (request->kind == REQUEST_COMPILE)
        compile(reply, session, kind, request, arena);
    else if (request->kind == REQUEST_DIAGNOSE)
        serve_diagnose(reply, session, request, arena);
    else if (request->kind == REQUEST_DRIVER_CODE)
        serve_driver_code(reply, session, arena);
    else if (request->kind == REQUEST_PROBE)
        serve_probe(reply, session, request, arena);
    else if (!kind->inspect || !(reply->problem = kind->inspect(
                                     request->binary, session->device.architecture, arena)))
        serve_check(reply, session, request, arena);
}
