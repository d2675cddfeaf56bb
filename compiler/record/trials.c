#include "compiler/record/trials.h"

/* The variants of one kernel that one process discarded for a later build. */
struct series {
    size_t length;
};

struct history {
    struct kiln_texts kernels;
    size_t builds;
    struct {
        const struct series **items;
        size_t count;
    } superseded; /* one for each such build */
};

struct survey {
    struct kiln_arena arena;
    struct kiln_map histories; /* by variant */
    struct kiln_map series;    /* by process and kernel, once a later build of it has been met */
    struct kiln_map members;   /* the set of series and variants */
};

static void add_history(struct survey *survey, const struct kiln_event *event)
{
    if (kiln_map_get(&survey->histories, event->variant))
        return;
    struct history *history = NEW(&survey->arena, struct history, 1);
    char *rest = FORMAT(&survey->arena, "%s", event->kernels);
    for (const char *name; (name = strtok_r(rest, ";", &rest));)
        PUSH(&survey->arena, history->kernels, name);
    must_succeed(kiln_map_put(&survey->histories, event->variant, history));
}

static struct kiln_key series_key(uint32_t process, const char *kernel)
{
    struct kiln_key owner = {{0}};
    kiln_store32(owner.bytes, process);
    return kiln_key_of_pair(KILN_KEY_LOCAL, owner, kiln_key_of_text(kernel));
}

static void note_build(struct survey *survey, struct history *history,
                       const struct kiln_event *event)
{
    history->builds++;
    KILN_EACH (const char *, kernel, history->kernels) {
        const struct kiln_key key = series_key(event->process, *kernel);
        if (!kiln_map_get(&survey->series, key))
            must_succeed(kiln_map_put(&survey->series, key, NEW(&survey->arena, struct series, 1)));
    }
}

/* Programs that share a helper kernel are no series: the later builds must have all its kernels. */
static void note_discard(struct survey *survey, struct history *history,
                         const struct kiln_event *event)
{
    bool followed = history->kernels.count > 0;
    KILN_EACH (const char *, kernel, history->kernels)
        followed &= kiln_map_get(&survey->series, series_key(event->process, *kernel)) != NULL;
    if (!followed)
        return;
    const struct kiln_key key = series_key(event->process, history->kernels.items[0]);
    struct series *series = kiln_map_get(&survey->series, key);
    if (set_add(&survey->members, kiln_key_of_pair(KILN_KEY_LOCAL, key, event->variant)))
        series->length++;
    PUSH(&survey->arena, history->superseded, series);
}

static bool is_trial(const struct history *history)
{
    size_t trials = 0;
    for (size_t i = 0; i < history->superseded.count; i++)
        trials += history->superseded.items[i]->length >= FEWEST_TRIALS;
    return trials && trials >= history->builds;
}

/* Backwards, so that on meeting a discard all the builds that follow it are known. */
static void survey_events(struct survey *survey, const struct events *events)
{
    KILN_EACH (const struct kiln_event, event, *events)
        if (event->kind == KILN_EVENT_VARIANT)
            add_history(survey, event);
    for (size_t i = events->count; i-- > 0;) {
        const struct kiln_event *event = &events->items[i];
        struct history *history = kiln_map_get(&survey->histories, event->variant);
        if (history && event->kind == KILN_EVENT_BUILT)
            note_build(survey, history, event);
        else if (history && event->kind == KILN_EVENT_DISCARDED)
            note_discard(survey, history, event);
    }
}

/* Adds the objects and libraries that only trials are linked from. Links follow their inputs. */
static void add_inputs(struct kiln_map *trials, const struct events *events)
{
    struct kiln_map of_trials = {0}, of_others = {0};
    for (size_t i = events->count; i-- > 0;) {
        const struct kiln_event *event = &events->items[i];
        if (event->kind != KILN_EVENT_VARIANT)
            continue;
        const bool trial =
            kiln_map_get(trials, event->variant) ||
            (kiln_map_get(&of_trials, event->variant) && !kiln_map_get(&of_others, event->variant));
        for (size_t input = 0; input < kiln_event_input_count(event); input++)
            set_add(trial ? &of_trials : &of_others, kiln_event_input(event, input));
    }
    KILN_EACH (const struct kiln_event, event, *events)
        if (kiln_map_get(&of_trials, event->variant) && !kiln_map_get(&of_others, event->variant))
            set_add(trials, event->variant);
    kiln_map_release(&of_trials);
    kiln_map_release(&of_others);
}

size_t trials_find(struct events *events, bool remove)
{
    struct survey survey = {.arena = {0}};
    survey_events(&survey, events);
    struct kiln_map judged = {0}, trials = {0};
    KILN_EACH (const struct kiln_event, event, *events) {
        const struct history *history = kiln_map_get(&survey.histories, event->variant);
        if (history && set_add(&judged, event->variant) && is_trial(history))
            set_add(&trials, event->variant);
    }
    const size_t count = trials.count;
    add_inputs(&trials, events);
    size_t kept = 0;
    KILN_EACH (const struct kiln_event, event, *events)
        if (!remove || !kiln_map_get(&trials, event->variant))
            events->items[kept++] = *event;
    events->count = kept;
    kiln_map_release(&trials);
    kiln_map_release(&judged);
    kiln_map_release(&survey.members);
    kiln_map_release(&survey.series);
    kiln_map_release(&survey.histories);
    kiln_arena_release(&survey.arena);
    return count;
}
