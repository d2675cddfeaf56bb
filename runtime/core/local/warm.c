#include "runtime/core/local/warm.h"

#include "cache/fail.h"
#include "cache/system.h"
#include "cache/text.h"
#include "cache/unit/features.h"
#include "runtime/core/drivers/handlers.h"
#include "runtime/core/drivers/traits.h"
#include "runtime/core/host.h"
#include "runtime/core/identity/built_with.h"
#include "runtime/core/local/lookup.h"
#include "runtime/core/local/store.h"
#include "runtime/core/opencl/build.h"
#include "runtime/core/opencl/export.h"
#include "runtime/core/resolve/load.h"
#include "runtime/core/settings.h"

/*
 * One variant being built. Its entry is KILN_ENTRY_FAILED after a failure that may pass, and
 * KILN_ENTRY_SKIPPED if the build gives no binary that is of use.
 */
struct warm_build {
    struct kiln_warming *warming;
    struct kiln_wanted *wanted;
    struct kiln_arena *arena;
    struct kiln_entry entry;
    struct kiln_bytes binary;
    bool crashes; /* the binary was not checked, since its last load never finished */
};

const char *kiln_warm_obstacle(const struct kiln_warming *warming, const struct kiln_unit *unit)
{
    const char *shortfall = kiln_binary_shortfall(&warming->device->target, unit);
    if (shortfall || (kiln_unit_needs_no_probe(unit) && !unit->object))
        return shortfall;
    return "only the probes of the kiln command can show that its binary is right";
}

static void drop_binary(struct warm_build *build, enum kiln_entry_state state, const char *note)
{
    build->entry.state = state;
    build->entry.note = note;
    build->binary.size = 0;
}

static void export_built(struct warm_build *build, cl_program program)
{
    const cl_icd_dispatch *cl = build->warming->resolver->cl;
    const struct kiln_device *device = build->warming->device;
    const enum kiln_driver driver = kiln_driver_of(&device->target);
    const struct kiln_driver_handlers *handlers = kiln_handlers_for(driver);
    struct kiln_entry *entry = &build->entry;
    entry->log = kiln_build_log(cl, program, device->id, build->arena);
    if (kiln_export_kernels(&entry->kernels, cl, program, device->id, build->arena))
        drop_binary(build, KILN_ENTRY_FAILED, "its kernels cannot be created");
    else if (!entry->kernels.count)
        drop_binary(build, KILN_ENTRY_SKIPPED, "it has no kernel: is a -D missing?");
    else if (kiln_export_binary(&build->binary, cl, program, device->id, build->arena) ||
             !kiln_binary_stands_alone(driver, build->binary) ||
             (handlers->is_torn && handlers->is_torn(build->binary)))
        drop_binary(build, KILN_ENTRY_FAILED, "the driver gave no whole binary");
    else if (handlers->finish_export &&
             handlers->finish_export(&build->binary, cl, program, device->id, build->arena))
        entry->state = KILN_ENTRY_FINISHED;
}

static bool has_the_kernels(const struct warm_build *build, cl_program loaded)
{
    struct kiln_kernels kernels;
    const struct kiln_kernels built = build->entry.kernels;
    size_t matches = 0;
    if (kiln_export_kernels(&kernels, build->warming->resolver->cl, loaded,
                            build->warming->device->id, build->arena))
        return false;
    KILN_EACH (const struct kiln_kernel, kernel, kernels)
        KILN_EACH (const struct kiln_kernel, model, built)
            matches += !strcmp(kernel->name, model->name) &&
                       kernel->argument_count == model->argument_count;
    return matches == built.count;
}

/* Under the mark that the cache's binary has at any start, so that a crash here is the only one. */
static void check_loading(struct warm_build *build)
{
    const struct kiln_warming *warming = build->warming;
    const struct kiln_resolver *resolver = warming->resolver;
    struct kiln_load load = {KILN_TEST_BY_LOADING, resolver->cl, warming->context,
                             build->wanted->unit.options, .wanted = build->wanted};
    struct kiln_hit hit = {warming->device,
                           kiln_entry_key(build->wanted->key, warming->device->key),
                           .binary = build->binary};
    const char *refusal = NULL;
    struct kiln_mark mark;
    build->crashes = !kiln_store_mark(&mark, resolver, hit.device, hit.entry_key,
                                      resolver->flags & KILN_FLAG_STRICT);
    if (!build->crashes)
        kiln_load_binaries(&refusal, &load.test, (struct kiln_hits){&hit, 1}, build->arena);
    if (load.program) {
        refusal = has_the_kernels(build, load.program) ? NULL : "its binary has other kernels";
        resolver->cl->clReleaseProgram(load.program);
    }
    kiln_mark_end(&mark);
    if (!build->crashes && (refusal || !load.program))
        drop_binary(build, KILN_ENTRY_FAILED, refusal ? refusal : "out of memory");
}

static void build_entry(struct warm_build *build)
{
    const struct kiln_warming *warming = build->warming;
    const struct kiln_builder builder = {warming->resolver->cl, warming->context,
                                         &warming->device->id, 1};
    cl_program program;
    kiln_error *failure = NULL;
    build->entry = (struct kiln_entry){.state = KILN_ENTRY_PLAIN};
    if (kiln_build_unit(&program, &builder, &build->wanted->unit, "it", &failure) == KILN_OK) {
        export_built(build, program);
        builder.cl->clReleaseProgram(program);
    } else {
        drop_binary(build, KILN_ENTRY_FAILED,
                    kiln_arena_format(build->arena, "%s", kiln_error_message(failure)));
        build->entry.log = kiln_arena_format(build->arena, "%s", kiln_error_log(failure));
    }
    kiln_error_free(failure);
    if (build->binary.size)
        check_loading(build);
}

static kiln_status store_built(struct warm_build *build, const struct kiln_variant *declared,
                               kiln_error **error)
{
    struct kiln_warming *warming = build->warming;
    const struct kiln_device *device = warming->device;
    const char *doubt =
        kiln_store_knows(device)
            ? kiln_built_with_record(&build->entry.built_with, device, NULL, build->arena)
            : "the driver's files or variables have changed";
    if (doubt)
        return KILN_FAIL(error, KILN_ERROR_MISS, "no binary can be stored: %s", doubt);
    struct kiln_variant variant = *declared;
    variant.optional = true;
    variant.may_fail = variant.candidate = false;
    if (kiln_host.note_in_entry)
        kiln_host.note_in_entry(&variant, NULL, NULL, build->arena);
    struct kiln_cached cached = {0};
    kiln_cached_describe(&cached, &device->target, &build->wanted->program, &variant,
                         &build->wanted->unit);
    kiln_cached_add_entry(&cached, build->entry, build->binary, (struct kiln_bytes){0});
    const kiln_status status = kiln_cached_write(&cached, &warming->resolver->local, error);
    kiln_cached_release(&cached);
    const char *path = kiln_local_path(&warming->resolver->local,
                                       kiln_entry_key(variant.key, device->key), build->arena);
    struct kiln_file_info stored;
    /* One that is gone at once was past the limit by itself. */
    kiln_warm_count(warming,
                    path && kiln_system_lstat(&stored, path) ? stored.size : build->binary.size);
    return status;
}

/* What an earlier warm-up or `kiln cache finish` stored in the stead of a binary, if anything. */
static void read_failure(struct warm_build *build)
{
    const struct kiln_device *device = build->warming->device;
    const struct kiln_key key = kiln_entry_key(build->wanted->key, device->key);
    const struct kiln_bundle *old;
    kiln_local_find(&old, NULL, &build->warming->resolver->local, device, key, false, build->arena,
                    NULL);
    if (!old || kiln_bundle_get_entry(&build->entry, old, key, build->arena, NULL) != KILN_OK ||
        kiln_entry_has_binary(&build->entry))
        build->entry = (struct kiln_entry){0};
}

kiln_status kiln_warm_variant(kiln_progress *progress, struct kiln_warming *warming,
                              struct kiln_wanted *wanted, const struct kiln_variant *variant,
                              struct kiln_arena *arena, kiln_error **error)
{
    struct warm_build build = {warming, wanted, .arena = arena};
    const struct kiln_entry *entry = &build.entry;
    kiln_status status = KILN_OK;
    read_failure(&build);
    if (!kiln_store_is_final(entry)) {
        struct kiln_mark mark;
        const bool allowed = kiln_store_mark(&mark, warming->resolver, warming->device,
                                             kiln_warm_mark(warming->device, wanted->key), true);
        if (allowed) {
            build_entry(&build);
            status = store_built(&build, variant, error);
        }
        /* Under that variable it may be a layer that has refused, and not the compiler. */
        if (entry->state == KILN_ENTRY_FAILED && status == KILN_OK &&
            !kiln_setting("KILN_STRICT", false))
            kiln_mark_keep(&mark);
        else
            kiln_mark_end(&mark);
    }
    const bool crashed = !entry->state || build.crashes;
    progress->outcome = crashed                              ? KILN_WARM_CRASHED
                        : entry->state == KILN_ENTRY_FAILED  ? KILN_WARM_FAILED
                        : entry->state == KILN_ENTRY_SKIPPED ? KILN_WARM_SKIPPED
                                                             : KILN_WARM_BUILT;
    progress->detail = crashed       ? "the driver crashed on it, or the process was killed"
                       : entry->note ? entry->note
                                     : "";
    progress->log = entry->log ? entry->log : "";
    return status;
}
