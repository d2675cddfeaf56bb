#include "compiler/build/plan.h"

#include "compiler/drivers/driver.h"

#include <stdlib.h>

struct tunings {
    const struct kiln_tuning **items;
    size_t count;
};

static const char *missing_extension(const struct kiln_variant *variant,
                                     const struct device *device)
{
    KILN_EACH (const char *, extension, variant->required_extensions)
        if (!kiln_target_has_extension(&device->target, *extension))
            return *extension;
    return NULL;
}

static struct job make_job(const struct users *users, const struct device *device)
{
    struct job job = {users, device, missing_extension(users->items[0].variant, device), true};
    KILN_EACH (const struct user, user, *users) {
        if (missing_extension(user->variant, device))
            continue;
        job.missing = NULL;
        job.optional &= user->variant->optional;
    }
    return job;
}

struct jobs plan_jobs(const struct library *library, struct devices devices,
                      const struct build_settings *settings, struct kiln_arena *arena)
{
    struct kiln_map by_key = {0};
    struct {
        struct users **items;
        size_t count;
    } distinct = {0};
    KILN_EACH (struct program *, program, library->programs) {
        KILN_EACH (const struct kiln_variant, variant, (*program)->variants) {
            struct users *users = kiln_map_get(&by_key, variant->key);
            if (!users) {
                users = NEW(arena, struct users, 1);
                must_succeed(kiln_map_put(&by_key, variant->key, users));
                PUSH(arena, distinct, users);
            }
            PUSH(arena, *users, (struct user){*program, variant});
        }
    }
    kiln_map_release(&by_key);

    struct jobs jobs = {0};
    KILN_EACH (const struct device, device, devices)
        for (size_t i = 0; i < distinct.count; i++)
            if (!settings->shards || i % settings->shards == settings->shard)
                PUSH(arena, jobs, make_job(distinct.items[i], device));
    return jobs;
}

struct kiln_map plan_tunings(const struct library *library, struct kiln_arena *arena)
{
    struct kiln_map by_variant = {0}, seen = {0};
    for (size_t i = library->tunings.count; i-- > 0;) {
        struct kiln_tuning *tuning = &library->tunings.items[i];
        struct kiln_key key;
        must_succeed(kiln_tuning_key(&key, tuning));
        if (kiln_map_get(&seen, key))
            continue;
        struct tunings *list = kiln_map_get(&by_variant, tuning->variant);
        list = list ? list : NEW(arena, struct tunings, 1);
        PUSH(arena, *list, tuning);
        must_succeed(kiln_map_put(&seen, key, tuning) &&
                     kiln_map_put(&by_variant, tuning->variant, list));
    }
    kiln_map_release(&seen);
    return by_variant;
}

/* Trailing dimensions of 1 do not count. */
static bool same_grid(const struct kiln_range *a, const struct kiln_range *b)
{
    for (uint32_t i = 0; i < 3; i++)
        if ((i < a->dimensions ? a->values[i] : 1) != (i < b->dimensions ? b->values[i] : 1))
            return false;
    return true;
}

/* A tuned launch is a declared one with another local size, so it has that one's offset. */
static void add_tuned(struct kiln_launches *launches, size_t declared,
                      const struct kiln_tuning *tuning, struct kiln_arena *arena)
{
    struct kiln_launch tuned = {
        .kernel = tuning->kernel, .global = tuning->global, .local = tuning->local};
    bool matched = false;
    for (size_t i = 0; i < declared; i++) {
        if (strcmp(launches->items[i].kernel, tuned.kernel) ||
            !same_grid(&launches->items[i].global, &tuned.global))
            continue;
        tuned.offset = launches->items[i].offset;
        launches_add(launches, &tuned, arena);
        matched = true;
    }
    if (!matched)
        launches_add(launches, &tuned, arena);
}

static int compare_ranges(const struct kiln_range *a, const struct kiln_range *b)
{
    for (size_t i = 0; i < 3; i++)
        if (a->values[i] != b->values[i])
            return a->values[i] < b->values[i] ? -1 : 1;
    return 0;
}

static int compare_launches(const void *left, const void *right)
{
    const struct kiln_launch *a = left, *b = right;
    int order = strcmp(a->kernel, b->kernel);
    order = order ? order : compare_ranges(&a->global, &b->global);
    order = order ? order : compare_ranges(&a->local, &b->local);
    return order ? order : compare_ranges(&a->offset, &b->offset);
}

struct kiln_launches plan_launches(const struct job *job, const struct kiln_map *tunings,
                                   struct kiln_arena *arena)
{
    struct kiln_launches launches = {0};
    const struct kiln_target *target = &job->device->target;
    if (!driver_of(target)->bakes_launches)
        return launches;
    KILN_EACH (const struct user, user, *job->users) {
        KILN_EACH (const struct kiln_launch, declared, user->variant->launches) {
            struct kiln_launch launch = *declared;
            launch.arguments = (struct kiln_arguments){0};
            launches_add(&launches, &launch, arena);
        }
    }
    const size_t declared = launches.count;
    const struct tunings *tuned = kiln_map_get(tunings, job->users->items[0].variant->key);
    for (size_t i = 0; tuned && i < tuned->count; i++)
        if (!strcmp(tuned->items[i]->platform_name, target->platform_name) &&
            !strcmp(tuned->items[i]->device_name, target->device_name))
            add_tuned(&launches, declared, tuned->items[i], arena);
    if (launches.count)
        qsort(launches.items, launches.count, sizeof *launches.items, compare_launches);
    return launches;
}

struct kiln_key plan_recipe(const struct job *job, struct kiln_launches launches,
                            enum finishing finishing)
{
    const struct driver *driver = driver_of(&job->device->target);
    struct kiln_buffer recipe = {0};
    kiln_buffer_add32(&recipe, driver->revision);
    kiln_buffer_add32(&recipe, driver->finish ? finishing : FINISH_NOTHING);
    KILN_EACH (const struct kiln_launch, launch, launches) {
        kiln_fields_encode(&recipe, &kiln_launch_schema, launch);
        /* The local size that a driver picks depends on its cores. */
        kiln_buffer_add32(&recipe, launch->local.dimensions ? 0 : job->device->compute_units);
    }
    must_succeed(!recipe.failed);
    const struct kiln_key key = kiln_key_of_bytes(kiln_buffer_bytes(&recipe));
    kiln_buffer_release(&recipe);
    return key;
}
