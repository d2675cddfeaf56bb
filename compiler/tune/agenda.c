#include "compiler/tune/agenda.h"

#include "runtime/target.h"
#include "runtime/tensor/profile.h"

struct planner {
    struct agenda agenda;
    struct kiln_map planned; /* keys that have an item which can run */
    struct kiln_texts kernels;
    struct kiln_arena *arena;
};

static const char *obstacle(const struct item *item, struct kiln_arena *arena)
{
    KILN_EACH (const char *, extension, item->variant->required_extensions)
        if (!kiln_target_has_extension(&item->device->target, *extension))
            return FORMAT(arena, "the device lacks %s", *extension);
    return item->launch->arguments.count ? NULL : "the manifest gives no `args` for it";
}

static void add_item(struct planner *planner, struct item item)
{
    struct kiln_arena *arena = planner->arena;
    const struct kiln_size global = kiln_size_of_range(&item.launch->global);
    const char *options = variant_options(item.program, item.variant, arena);
    item.result = (struct kiln_result){
        .tuning = {.platform_name = item.device->target.platform_name,
                   .device_name = item.device->target.device_name,
                   .variant = item.variant->key,
                   .kernel = item.launch->kernel,
                   .global = kiln_size_to_range(global, kiln_size_dimensions(global))},
        .note = FORMAT(arena, "%s%s%s", item.program->record.name, *options ? " " : "", options)};
    must_succeed(kiln_tuning_key(&item.result.key, &item.result.tuning));
    if (kiln_map_get(&planner->planned, item.result.key))
        return;
    if ((item.reason = obstacle(&item, arena)))
        item.state = ITEM_SKIPPED;
    else
        must_succeed(kiln_map_put(&planner->planned, item.result.key, planner));
    PUSH(arena, planner->agenda, item);
}

static void add_program(struct planner *planner, const struct device *device,
                        const struct program *program)
{
    KILN_EACH (const struct kiln_variant, variant, program->variants)
        KILN_EACH (const struct kiln_launch, launch, variant->launches)
            if (!planner->kernels.count || texts_contain(&planner->kernels, launch->kernel))
                add_item(planner, (struct item){device, program, variant, .launch = launch});
}

struct agenda agenda_make(const struct library *library, struct devices devices,
                          struct kiln_texts kernels, struct kiln_arena *arena)
{
    struct planner planner = {.kernels = kernels, .arena = arena};
    KILN_EACH (const struct device, device, devices)
        KILN_EACH (struct program *, program, library->programs)
            add_program(&planner, device, *program);
    kiln_map_release(&planner.planned);
    return planner.agenda;
}

void agenda_resume(struct agenda agenda, const struct kiln_tunings *stored, kiln_tuning_level level)
{
    KILN_EACH (struct item, item, agenda) {
        const struct kiln_result *result = kiln_tunings_find(stored, &item->result);
        if (item->state == ITEM_LEFT && result && result->level >= level) {
            item->state = ITEM_STORED;
            item->result = *result;
        }
    }
}

size_t agenda_count(struct agenda agenda, enum item_state state)
{
    size_t count = 0;
    KILN_EACH (const struct item, item, agenda)
        count += item->state == state;
    return count;
}

const char *item_label(const struct item *item, struct kiln_arena *arena)
{
    return FORMAT(arena, "%s %s in %s", item->launch->kernel,
                  kiln_range_to_text(&item->launch->global).text,
                  variant_label(item->variant, arena));
}
