#include "compiler/machine/status.h"

#include "compiler/machine/stale.h"

static struct standing driver_standing(const struct driver_status *driver, struct kiln_arena *arena)
{
    const char *why = why_driver_is_stale(driver->recorded, driver->installed, arena);
    if (why)
        return (struct standing){STATE_STALE, why};
    if (*driver->recorded->problem)
        return (struct standing){STATE_FAILED, driver->recorded->problem};
    if (!driver->recorded->devices.count || driver->recorded->away)
        return (struct standing){STATE_NO_DEVICE,
                                 "the driver listed no device at the last `kiln update`"};
    return (struct standing){STATE_BUILT, ""};
}

static struct build_status examine_build(const struct machine_index *index,
                                         const struct installed_bundle *bundle,
                                         const struct driver_status *driver,
                                         struct kiln_arena *arena)
{
    struct build_status status = {.driver = driver, .standing = driver->standing};
    const struct machine_build *build = index_build(index, bundle->path, driver->installed->vendor);
    if (driver->standing.state == STATE_STALE) {
        if (!build)
            status.standing.why = why_build_is_stale(NULL, bundle, NULL, arena);
        return status;
    }
    const char *why = why_build_is_stale(build, bundle, driver->recorded, arena);
    if (why) {
        if (driver->standing.state == STATE_BUILT)
            status.standing = (struct standing){STATE_STALE, why};
        return status;
    }
    status.standing =
        (struct standing){*build->problem ? STATE_FAILED : STATE_BUILT, build->problem};
    status.path = *build->file ? index_path(build->file, arena) : NULL;
    status.binaries = build->binaries;
    return status;
}

static struct bundle_status examine_bundle(const struct machine_status *machine,
                                           const struct machine_index *index,
                                           const struct installed_bundle *bundle,
                                           struct kiln_arena *arena)
{
    struct bundle_status status = {.path = bundle->path,
                                   .standing = {STATE_NO_DEVICE, "no driver offers a device"}};
    if (bundle->problem) {
        status.standing = (struct standing){STATE_IGNORED, bundle->problem};
        return status;
    }
    KILN_EACH (const struct driver_status, driver, machine->drivers) {
        if (driver->standing.state != STATE_STALE && !driver->recorded->devices.count)
            continue;
        const struct build_status build = examine_build(index, bundle, driver, arena);
        if (!status.builds.count || build.standing.state > status.standing.state)
            status.standing = build.standing;
        PUSH(arena, status.builds, build);
    }
    return status;
}

static void find_gone(struct machine_status *machine, const struct machine_index *index,
                      const struct installed *installed, struct kiln_arena *arena)
{
    struct kiln_texts present = {0};
    KILN_EACH (const struct installed_bundle, bundle, installed->bundles)
        if (!bundle->problem)
            PUSH(arena, present, bundle->path);
    KILN_EACH (const struct installed_driver, driver, installed->drivers)
        PUSH(arena, present, driver->vendor);
    KILN_EACH (const struct machine_build, build, index->builds) {
        if (!texts_contain(&present, build->bundle))
            PUSH(arena, machine->gone, build->bundle);
        if (!texts_contain(&present, build->vendor))
            PUSH(arena, machine->gone, build->vendor);
    }
    kiln_texts_sort(&machine->gone);
}

struct machine_status machine_status(struct kiln_arena *arena)
{
    struct machine_status machine = {0};
    struct machine_index index;
    kiln_error *error = NULL;
    if (index_read(&index, arena, &error) != KILN_OK)
        machine.problem = FORMAT(arena, "%s", kiln_error_message(error));
    kiln_error_free(error);

    const struct installed installed = installed_find(arena);
    /* With no bundle an update starts no driver, so there is nothing to know of them. */
    for (size_t i = 0; installed.bundles.count && i < installed.drivers.count; i++) {
        struct driver_status driver = {.installed = &installed.drivers.items[i]};
        driver.recorded = index_driver(&index, driver.installed->vendor);
        driver.standing = driver_standing(&driver, arena);
        PUSH(arena, machine.drivers, driver);
    }
    KILN_EACH (const struct installed_bundle, bundle, installed.bundles) {
        const struct bundle_status status = examine_bundle(&machine, &index, bundle, arena);
        KILN_EACH (const struct build_status, build, status.builds)
            machine.stale |= build->standing.state == STATE_STALE;
        PUSH(arena, machine.bundles, status);
    }
    find_gone(&machine, &index, &installed, arena);
    machine.stale |= machine.problem || machine.gone.count;
    return machine;
}
