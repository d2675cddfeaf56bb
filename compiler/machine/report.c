#include "compiler/machine/report.h"

#include "cache/file.h"

#include <inttypes.h>

static const char *const state_names[] = {[STATE_BUILT] = "built",
                                          [STATE_NO_DEVICE] = "no-device",
                                          [STATE_STALE] = "stale",
                                          [STATE_FAILED] = "failed",
                                          [STATE_IGNORED] = "ignored"};

static const char *const route_names[] = {[ROUTE_NONE] = NULL,
                                          [ROUTE_VENDOR_FILE] = KILN_VENDOR_FILE,
                                          [ROUTE_LAYER_FILE] = KILN_LAYER_FILE};

static struct kiln_texts devices_of(const struct driver_status *driver)
{
    return driver->recorded ? driver->recorded->devices : (struct kiln_texts){0};
}

static void print_layer(const struct layer_state *layer, const char *learning)
{
    print_line("Kiln is %s", layer->enabled ? "on" : "off: `kiln enable` turns it on");
    if (layer->module)
        print_line("  layer   %s", layer->module);
    if (layer->loader.path)
        print_line("  loader  %s%s", layer->loader.path,
                   layer->loader.route == ROUTE_NONE ? ", which has no layers" : "");
    else
        print_line("  loader  none");
    if (layer->enabled)
        print_line("  learns  %s",
                   learning ? learning : "nothing: KILN_LEARN is off, or no cache is yours alone");
    if (layer->problem)
        print_line("  but     %s", layer->problem);
}

static void print_bundle(const struct bundle_status *bundle)
{
    print_line("\n%s: %s", bundle->path, state_names[bundle->standing.state]);
    if (!bundle->builds.count)
        print_line("  %s", bundle->standing.why);
    KILN_EACH (const struct build_status, build, bundle->builds) {
        const char *driver = kiln_base_name(build->driver->installed->vendor);
        if (build->standing.state == STATE_BUILT)
            print_line("  %s: %" PRIu64 " binar%s", driver, build->binaries,
                       build->binaries == 1 ? "y" : "ies");
        else
            print_line("  %s: %s: %s", driver, state_names[build->standing.state],
                       build->standing.why);
    }
}

static void print_builds(const struct machine_status *machine, struct kiln_arena *arena)
{
    KILN_EACH (const struct driver_status, driver, machine->drivers) {
        const struct kiln_texts devices = devices_of(driver);
        print_line("  driver  %s: %s", driver->installed->vendor,
                   *driver->standing.why ? driver->standing.why
                                         : texts_join(&devices, ", ", arena));
    }
    KILN_EACH (const struct bundle_status, bundle, machine->bundles)
        print_bundle(bundle);
    if (!machine->bundles.count)
        print_line("\nThere is no bundle in " PACKAGED_BUNDLES " or " LOCAL_BUNDLES ".");
    KILN_EACH (const char *, path, machine->gone)
        print_line("\n%s: gone, but its builds are still there", *path);
    if (machine->problem)
        print_line("\n%s", machine->problem);
    if (machine->stale)
        print_line("\nRun `kiln update` as root, unless a package has just started it.");
}

void machine_print(const struct layer_state *layer, const struct machine_status *machine,
                   const char *learning, struct kiln_arena *arena)
{
    print_layer(layer, learning);
    print_builds(machine, arena);
}

static json_t *json_optional(const char *text)
{
    return text && *text ? json_text(text) : json_null();
}

static json_t *driver_json(const struct driver_status *driver)
{
    const struct kiln_texts devices = devices_of(driver);
    json_t *files = json_array();
    for (size_t i = 0; driver->recorded && i < driver->recorded->files.count; i++)
        json_array_append_new(files, json_text(driver->recorded->files.items[i].path));
    return json_pack("{so so ss so so so}", "path", json_text(driver->installed->vendor), "library",
                     json_text(driver->installed->library), "state",
                     state_names[driver->standing.state], "reason",
                     json_optional(driver->standing.why), "devices", json_texts(&devices), "files",
                     files);
}

static json_t *bundle_json(const struct bundle_status *bundle)
{
    json_t *builds = json_array();
    KILN_EACH (const struct build_status, build, bundle->builds)
        json_array_append_new(builds, json_pack("{so ss so so sI}", "driver",
                                                json_text(build->driver->installed->vendor),
                                                "state", state_names[build->standing.state],
                                                "reason", json_optional(build->standing.why),
                                                "path", json_optional(build->path), "binary_count",
                                                (json_int_t)build->binaries));
    return json_pack("{so ss so so}", "path", json_text(bundle->path), "state",
                     state_names[bundle->standing.state], "reason",
                     json_optional(bundle->standing.why), "builds", builds);
}

json_t *machine_json(const struct layer_state *layer, const struct machine_status *machine,
                     const char *learning)
{
    json_t *drivers = json_array(), *bundles = json_array(), *warnings = json_array();
    KILN_EACH (const struct driver_status, driver, machine->drivers)
        json_array_append_new(drivers, driver_json(driver));
    KILN_EACH (const struct bundle_status, bundle, machine->bundles)
        json_array_append_new(bundles, bundle_json(bundle));
    if (layer->problem)
        json_array_append_new(warnings, json_text(layer->problem));
    if (machine->problem)
        json_array_append_new(warnings, json_text(machine->problem));
    return json_pack("{sb sb so s{so so} so so so so so}", "enabled", layer->enabled, "stale",
                     machine->stale, "layer", json_optional(layer->module), "loader", "path",
                     json_optional(layer->loader.path), "reads",
                     json_optional(route_names[layer->loader.route]), "drivers", drivers, "bundles",
                     bundles, "leftovers", json_texts(&machine->gone), "warnings", warnings,
                     "local_cache", json_optional(learning));
}
