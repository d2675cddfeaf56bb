#include "runtime/layer/learn/learn.h"

#include "runtime/layer/learn/agenda.h"
#include "runtime/layer/learn/home.h"
#include "runtime/layer/learn/jobs.h"
#include "runtime/layer/learn/sandbox.h"
#include "runtime/layer/learn/shapes.h"
#include "runtime/resolve/learned.h"
#include "runtime/resolve/store.h"
#include "runtime/settings.h"

#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

/* Set once, before any build. */
static const struct kiln_resolver *learner;
static uid_t user;

/* One miss or one launch, on its way to the agenda. */
struct lesson {
    struct kiln_chore chore;
    struct kiln_job *job;
    struct kiln_cached cached; /* of a launch, only the two keys and the arena */
    bool refused;              /* a binary that is there may be the one that failed */
    struct kiln_launch launch;
    const struct kiln_traits *traits;
};

/* What the local cache has for a lesson. */
struct stored {
    struct kiln_bundle *bundle; /* NULL if there is nothing sound */
    struct kiln_learned learned;
    struct kiln_entry entry; /* zeroed if there is only the source */
};

static struct stored open_stored(struct lesson *lesson)
{
    struct kiln_arena *arena = &lesson->cached.arena;
    const char *path = kiln_local_path(
        &learner->local, kiln_entry_key(lesson->cached.variant, lesson->cached.target), arena);
    struct stored stored = {0};
    if (!path || kiln_local_open(&stored.bundle, path, NULL) != KILN_OK)
        return (struct stored){0};
    const kiln_status status = kiln_learned_read(&stored.learned, stored.bundle, arena, NULL);
    if ((status == KILN_OK || status == KILN_ERROR_NOT_FOUND) &&
        (!kiln_bundle_count(stored.bundle, KILN_ENTRIES) ||
         kiln_bundle_entry_at(&stored.entry, stored.bundle, 0, arena, NULL) == KILN_OK))
        return stored;
    kiln_bundle_close(stored.bundle);
    return (struct stored){0};
}

/* A build that has a recipe would only end the same way again. A new driver gets a new chance. */
static bool is_given_up(const struct stored *stored)
{
    const bool settled = !kiln_entry_has_binary(&stored->entry) &&
                         !kiln_key_equal(stored->entry.recipe, (struct kiln_key){{0}});
    return (settled || stored->learned.attempts >= KILN_LEARNING_ATTEMPTS) &&
           !kiln_driver_changed_on_disk(&stored->learned.driver, 0);
}

static void ask(const struct lesson *lesson, const struct kiln_launch *launch)
{
    kiln_agenda_add(&learner->local, lesson->cached.target, lesson->cached.variant, launch);
    kiln_job_ensure(lesson->job);
}

/* The attempts carry over, or a binary that is always refused would be built for ever. */
static bool store_source(struct lesson *lesson, const struct kiln_learned *learned)
{
    kiln_error *error = NULL;
    kiln_cached_add_record(&lesson->cached, KILN_LEARNED, (struct kiln_key){{0}},
                           &kiln_learned_schema, learned);
    const bool written = kiln_cached_write(&lesson->cached, &learner->local, &error) == KILN_OK;
    if (!written && learner->flags & KILN_FLAG_LOG)
        fprintf(stderr, "kiln: not stored in the local cache: %s\n", kiln_error_message(error));
    kiln_error_free(error);
    return written;
}

static void learn_miss(struct kiln_chore *chore)
{
    struct lesson *lesson = (struct lesson *)chore;
    const struct stored stored = open_stored(lesson);
    const bool useless =
        !stored.bundle ||
        (kiln_entry_has_binary(&stored.entry) &&
         (lesson->refused || kiln_learned_is_stale(stored.bundle, true, &lesson->cached.arena)));
    kiln_bundle_close(stored.bundle);
    if ((!useless || store_source(lesson, &stored.learned)) && !is_given_up(&stored))
        ask(lesson, NULL);
}

static bool has_room_for(struct lesson *lesson, const struct kiln_bundle *bundle)
{
    struct kiln_variant variant;
    if (kiln_bundle_variant_at(&variant, bundle, 0, &lesson->cached.arena, NULL) != KILN_OK ||
        variant.launches.count >= KILN_MOST_LEARNED_LAUNCHES)
        return false;
    struct kiln_distinct known = {0};
    KILN_EACH (const struct kiln_launch, launch, variant.launches)
        if (!strcmp(launch->kernel, lesson->launch.kernel))
            kiln_shape_add(&known, variant.key, launch, lesson->traits);
    const bool added = kiln_shape_add(&known, variant.key, &lesson->launch, lesson->traits);
    kiln_distinct_release(&known);
    return added;
}

static void learn_launch(struct kiln_chore *chore)
{
    struct lesson *lesson = (struct lesson *)chore;
    const struct stored stored = open_stored(lesson);
    const bool wanted =
        stored.bundle && !is_given_up(&stored) && has_room_for(lesson, stored.bundle);
    kiln_bundle_close(stored.bundle);
    if (wanted)
        ask(lesson, &lesson->launch);
}

static void destroy_lesson(struct kiln_chore *chore)
{
    struct lesson *lesson = (struct lesson *)chore;
    kiln_cached_release(&lesson->cached);
    free(lesson);
}

/* A program may enter its sandbox, or become another user, at any time. */
static bool may_learn(void)
{
    return !kiln_is_sandboxed() && getuid() == user && geteuid() == user;
}

/* NULL if nothing can be learned. */
static struct lesson *new_lesson(const struct kiln_device *device, void (*run)(struct kiln_chore *))
{
    struct kiln_job *job = may_learn() ? kiln_job_for(device, &learner->local) : NULL;
    struct lesson *lesson = job ? malloc(sizeof *lesson) : NULL;
    if (lesson)
        *lesson = (struct lesson){.chore = {.run = run, .destroy = destroy_lesson}, .job = job};
    return lesson;
}

static void take_miss(const struct kiln_miss *miss)
{
    struct lesson *lesson = new_lesson(miss->device, learn_miss);
    if (!lesson)
        return;
    lesson->refused = miss->refused;
    kiln_store_describe(&lesson->cached, miss);
    kiln_store_later(&lesson->chore);
}

void kiln_learn_launch(const struct kiln_device *device, struct kiln_key variant,
                       const struct kiln_launch *launch)
{
    struct lesson *lesson = new_lesson(device, learn_launch);
    if (!lesson)
        return;
    lesson->cached.variant = variant;
    lesson->cached.target = device->key;
    lesson->traits = kiln_traits_of(&device->target);
    lesson->launch = *launch;
    lesson->launch.kernel = kiln_arena_format(&lesson->cached.arena, "%s", launch->kernel);
    if (lesson->launch.kernel)
        kiln_store_later(&lesson->chore);
    else
        destroy_lesson(&lesson->chore);
}

/* A folder that the user named stays on whatever happens here, as under any other layer. */
void kiln_learn_start(struct kiln_resolver *resolver)
{
    if (!kiln_setting("KILN_LEARN", true) || resolver->flags & KILN_FLAG_DISABLE ||
        kiln_is_sandboxed() || getuid() != geteuid())
        return;
    struct kiln_arena arena = {0};
    const char *folder = kiln_home_choose(resolver->local.folder, &arena);
    const bool usable =
        folder && kiln_local_configure(&resolver->local, folder, resolver->local.limit);
    kiln_arena_release(&arena);
    if (!usable)
        return;
    user = geteuid();
    learner = resolver;
    resolver->learn = take_miss;
}
