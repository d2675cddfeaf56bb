#include "runtime/layer/learn/learn.h"

#include "runtime/core/local/learned.h"
#include "runtime/core/local/lookup.h"
#include "runtime/core/local/sandbox.h"
#include "runtime/core/local/store.h"
#include "runtime/core/settings.h"
#include "runtime/host/drivers/cache_switches.h"
#include "runtime/layer/learn/home.h"
#include "runtime/layer/learn/jobs.h"
#include "runtime/layer/learn/machine_switch.h"
#include "runtime/layer/learn/shapes.h"
#include "runtime/layer/learn/work_queue.h"
#include "runtime/layer/presence.h"

#include <unistd.h>

/* Set once, before any build. */
static const struct kiln_resolver *learner;
static uid_t user;
static bool asked_for;      /* the user has named a folder, or used `kiln run` */
static const char *purpose; /* of its jobs */
static bool cache_was_off[KILN_DRIVER_COUNT];

/* Whoever turns the driver's own cache off wants no trace of a kernel, short of asking for one. */
static bool is_unwanted(const struct kiln_device *device)
{
    const enum kiln_driver driver = kiln_driver_of(&device->target);
    return !asked_for && (cache_was_off[driver] || kiln_driver_cache_is_off(driver));
}

/* A program may enter its sandbox, or become another user, at any time. */
static bool may_learn(const struct kiln_device *device)
{
    return !is_unwanted(device) && !kiln_is_sandboxed() && getuid() == user && geteuid() == user;
}

static void ask(const struct kiln_device *device, struct kiln_key variant,
                const struct kiln_launch *launch)
{
    kiln_work_queue_add(&learner->local, device->key, variant, launch);
    if (strcmp(purpose, KILN_JOB_FOR_MACHINE) || kiln_machine_is_on())
        kiln_job_ensure(device, &learner->local, purpose);
}

/* The attempts carry over, or a binary that is always refused would be built for ever. */
static bool store_source(const struct kiln_miss *miss, const struct kiln_learned *learned)
{
    struct kiln_cached cached = {0};
    kiln_store_describe(&cached, miss);
    kiln_learned_add(&cached, learned);
    const bool written = kiln_store_write(&cached, learner);
    kiln_cached_release(&cached);
    return written;
}

static void learn_miss(const struct kiln_miss *miss)
{
    if (!may_learn(miss->device))
        return;
    struct kiln_arena arena = {0};
    const struct kiln_key key = kiln_entry_key(miss->wanted->key, miss->device->key);
    struct kiln_learning stored = kiln_learning_open(&learner->local, key, &arena);
    const bool stale =
        stored.bundle && kiln_cached_changed_file(stored.bundle, key, miss->device, &arena);
    kiln_bundle_close(stored.bundle);
    if (stale) /* a new driver gets a new chance */
        stored = (struct kiln_learning){0};
    const bool useless = !stored.bundle || (kiln_entry_has_binary(&stored.entry) && miss->refused);
    if ((!useless || store_source(miss, &stored.learned)) && !kiln_learning_is_over(&stored))
        ask(miss->device, miss->wanted->key, NULL);
    kiln_arena_release(&arena);
}

static bool has_room_for(const struct kiln_launch *launch, const struct kiln_learning *stored,
                         const struct kiln_traits *traits, struct kiln_arena *arena)
{
    struct kiln_variant variant;
    if (!kiln_learning_variant(&variant, stored, arena) ||
        variant.launches.count >= KILN_MOST_LEARNED_LAUNCHES)
        return false;
    struct kiln_distinct known = {0};
    KILN_EACH (const struct kiln_launch, other, variant.launches)
        if (!strcmp(other->kernel, launch->kernel))
            kiln_shape_add(&known, variant.key, other, traits);
    const bool added = kiln_shape_add(&known, variant.key, launch, traits);
    kiln_distinct_release(&known);
    return added;
}

void kiln_learn_launch(const struct kiln_device *device, struct kiln_key variant,
                       const struct kiln_launch *launch)
{
    if (!may_learn(device))
        return;
    struct kiln_arena arena = {0};
    const struct kiln_learning stored =
        kiln_learning_open(&learner->local, kiln_entry_key(variant, device->key), &arena);
    const bool wanted = !kiln_learning_is_over(&stored) &&
                        has_room_for(launch, &stored, kiln_traits_of(&device->target), &arena);
    kiln_bundle_close(stored.bundle);
    if (wanted)
        ask(device, variant, launch);
    kiln_arena_release(&arena);
}

void kiln_learn_note_switches(void)
{
    purpose = !kiln_machine_wide()   ? KILN_JOB_FOR_RUN
              : kiln_machine_is_on() ? KILN_JOB_FOR_MACHINE
                                     : "";
    for (enum kiln_driver driver = 0; driver < KILN_DRIVER_COUNT; driver++)
        cache_was_off[driver] = kiln_driver_cache_is_off(driver);
}

/* A folder that the user named stays on whatever happens here, as under any other layer. */
void kiln_learn_start(struct kiln_resolver *resolver)
{
    const bool for_run = !kiln_machine_wide();
    if (!(for_run || kiln_setting("KILN_LEARN", true)) || resolver->flags & KILN_FLAG_DISABLE ||
        kiln_is_sandboxed() || getuid() != geteuid())
        return;
    asked_for = for_run || resolver->local.folder;
    struct kiln_arena arena = {0};
    const char *folder = kiln_home_choose(resolver->local.folder, &arena);
    const bool usable =
        folder && kiln_local_configure(&resolver->local, folder, resolver->local.limit);
    kiln_arena_release(&arena);
    if (!usable)
        return;
    user = geteuid();
    learner = resolver;
    resolver->learn = learn_miss;
    resolver->may_learn = may_learn;
}

bool kiln_learn_is_on(void)
{
    return learner;
}
