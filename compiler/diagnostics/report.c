#include "compiler/diagnostics/report.h"

#include "compiler/diagnostics/form.h"
#include "compiler/diagnostics/locate.h"
#include "compiler/diagnostics/parse.h"
#include "compiler/library/library.h"
#include "compiler/print.h"
#include "compiler/worker/devices.h"

#include <stdlib.h>

enum {
    MOST_NAMED = 3 /* variants or targets; more are counted */
};

/* A log, or else one message of Kiln's own. */
struct report_item {
    struct report_subject subject;
    enum log_kind kind;
    const char *log;
    const char *bundle; /* as the report had it then */
    struct diagnostic own;
    size_t order; /* of arrival, which counts only within one subject */
};

/* One diagnostic, with all that gave it. */
struct shared {
    struct diagnostic diagnostic;
    struct {
        const struct kiln_variant **items;
        size_t count;
    } variants;
    struct {
        const struct device **items;
        size_t count;
    } devices;
    struct kiln_texts programs;
};

struct merged {
    struct shared **items;
    size_t count;
};

static void add_item(struct report *report, struct report_item item)
{
    item.order = report->items.count;
    item.bundle = report->bundle;
    PUSH(report->arena, report->items, item);
}

static bool has_device(const struct device *const *devices, size_t count,
                       const struct device *device)
{
    for (size_t i = 0; i < count; i++)
        if (kiln_key_equal(devices[i]->key, device->key))
            return true;
    return false;
}

bool report_log(struct report *report, struct report_subject subject, const char *log,
                enum log_kind kind)
{
    if (subject.device && !has_device(report->devices.items, report->devices.count, subject.device))
        PUSH(report->arena, report->devices, subject.device);
    const bool wanted = kind == LOG_OF_SUCCESS
                            ? report->warnings >= WARNINGS_SHOWN && log_has_messages(log)
                            : log && *log;
    if (wanted)
        add_item(report,
                 (struct report_item){subject, kind, .log = FORMAT(report->arena, "%s", log)});
    return wanted && kind == LOG_OF_SUCCESS && report->warnings == WARNINGS_FAIL;
}

bool report_add(struct report *report, struct report_subject subject, struct diagnostic diagnostic)
{
    const bool warns = diagnostic.severity == SEVERITY_WARNING;
    diagnostic.message = FORMAT(report->arena, "%s", diagnostic.message);
    diagnostic.at.file = FORMAT(report->arena, "%s", diagnostic.at.file ? diagnostic.at.file : "");
    if (!warns || report->warnings >= WARNINGS_SHOWN)
        add_item(report, (struct report_item){subject, LOG_OF_FAILURE, .own = diagnostic});
    return warns && report->warnings == WARNINGS_FAIL;
}

/* ---- Merging ---------------------------------------------------------------------------------*/

int report_compare(const struct kiln_variant *a, const struct device *a_device,
                   const struct kiln_variant *b, const struct device *b_device)
{
    int order = strverscmp(a->program, b->program);
    order = order ? order : strverscmp(a->options, b->options);
    order = order ? order : memcmp(&a->key, &b->key, sizeof a->key);
    if (order || !a_device || !b_device)
        return order ? order : !a_device - !b_device;
    order = strverscmp(a_device->target.device_name, b_device->target.device_name);
    return order ? order : memcmp(&a_device->key, &b_device->key, sizeof a_device->key);
}

static int compare_items(const void *left, const void *right)
{
    const struct report_item *a = left, *b = right;
    const int order = report_compare(a->subject.variant, a->subject.device, b->subject.variant,
                                     b->subject.device);
    return order ? order : (a->order > b->order) - (a->order < b->order);
}

/* Many variants of a program have one log, and its text is then read once. */
static struct diagnostics diagnostics_of(const struct report_item *item, struct kiln_map *known,
                                         struct kiln_arena *arena)
{
    const struct report_subject subject = item->subject;
    const struct kiln_key key = kiln_key_of_text(
        FORMAT(arena, "%p %s", (const void *)subject.program, item->log ? item->log : ""));
    struct diagnostics *found = item->log ? kiln_map_get(known, key) : NULL;
    if (found)
        return *found;
    found = NEW(arena, struct diagnostics, 1);
    if (item->log)
        *found = log_parse(item->log, arena).diagnostics;
    else
        PUSH(arena, *found, item->own);
    diagnostics_locate(*found, subject.program, subject.variant, item->bundle, arena);
    must_succeed(!item->log || kiln_map_put(known, key, found));
    return *found;
}

/* Gives it the severity that it is shown with. Returns false if it is not shown. */
static bool apply_mode(struct diagnostic *diagnostic, enum log_kind kind, enum warning_mode mode,
                       struct kiln_arena *arena)
{
    if (kind != LOG_OF_FAILURE)
        diagnostic->severity = SEVERITY_WARNING;
    if (diagnostic->severity != SEVERITY_WARNING)
        return true;
    if (mode == WARNINGS_FAIL && kind != LOG_OF_ALLOWED_FAILURE) {
        diagnostic->severity = SEVERITY_ERROR;
        diagnostic->option =
            diagnostic->option ? FORMAT(arena, "-Werror,%s", diagnostic->option) : "-Werror";
    }
    return mode != WARNINGS_HIDDEN;
}

/* Subjects come sorted, so a variant or a program that is there already is the last. */
static void credit(struct shared *shared, struct report_subject subject, struct kiln_arena *arena)
{
    const struct kiln_variant *variant = subject.variant;
    const struct kiln_variant *last =
        shared->variants.count ? shared->variants.items[shared->variants.count - 1] : NULL;
    const bool new_program = !last || strcmp(last->program, variant->program);
    if (new_program)
        PUSH(arena, shared->programs, variant->program);
    if (new_program || strcmp(last->options, variant->options))
        PUSH(arena, shared->variants, variant);
    if (subject.device && !has_device(shared->devices.items, shared->devices.count, subject.device))
        PUSH(arena, shared->devices, subject.device);
}

/* Two paths may lead to one header, as `a/../h.h` and `b/../h.h` do. */
static struct kiln_key key_of(const struct diagnostic *diagnostic, struct kiln_arena *arena)
{
    const struct position at = diagnostic->at;
    char *real = realpath(at.file, NULL);
    const char *text = FORMAT(arena, "%d %lu %lu %s\n%s", (int)diagnostic->severity, at.line,
                              at.column, real ? real : at.file, diagnostic->message);
    free(real);
    return kiln_key_of_text(text);
}

static struct merged merge(struct report *report, struct kiln_arena *arena)
{
    struct merged merged = {0};
    struct kiln_map logs = {0}, by_key = {0};
    if (report->items.count)
        qsort(report->items.items, report->items.count, sizeof *report->items.items, compare_items);
    KILN_EACH (const struct report_item, item, report->items) {
        const struct diagnostics all = diagnostics_of(item, &logs, arena);
        for (size_t i = 0; i < all.count; i++) {
            struct diagnostic diagnostic = all.items[i];
            if (!apply_mode(&diagnostic, item->kind, report->warnings, arena))
                continue;
            const struct kiln_key key = key_of(&diagnostic, arena);
            struct shared *shared = kiln_map_get(&by_key, key);
            if (!shared) {
                shared = NEW(arena, struct shared, 1);
                shared->diagnostic = diagnostic;
                must_succeed(kiln_map_put(&by_key, key, shared));
                PUSH(arena, merged, shared);
            }
            credit(shared, item->subject, arena);
        }
    }
    kiln_map_release(&logs);
    kiln_map_release(&by_key);
    return merged;
}

/* ---- Showing ---------------------------------------------------------------------------------*/

/* NULL where the place says it all. */
static const char *name_variants(const struct shared *shared, struct kiln_arena *arena)
{
    const size_t count = shared->variants.count;
    if (count == 1 && !*shared->variants.items[0]->options)
        return NULL;
    if (count > MOST_NAMED && shared->programs.count > 1)
        return FORMAT(arena, "in %zu variants of %zu programs", count, shared->programs.count);
    if (count > MOST_NAMED)
        return FORMAT(arena, "in %s and %zu more variants",
                      variant_label(shared->variants.items[0], arena), count - 1);
    struct kiln_texts labels = {0};
    for (size_t i = 0; i < count; i++)
        PUSH(arena, labels, variant_label(shared->variants.items[i], arena));
    return FORMAT(arena, "in %s", texts_join(&labels, ", ", arena));
}

/* NULL if it holds for all. */
static const char *name_targets(const struct shared *shared, size_t all, struct kiln_arena *arena)
{
    const size_t count = shared->devices.count;
    if (!count || count >= all)
        return NULL;
    if (count > MOST_NAMED)
        return FORMAT(arena, "on %zu of the %zu targets", count, all);
    struct kiln_texts labels = {0};
    for (size_t i = 0; i < count; i++)
        PUSH(arena, labels, target_label(&shared->devices.items[i]->target, arena));
    return FORMAT(arena, "on %s", texts_join(&labels, ", ", arena));
}

void report_print(struct report *report)
{
    struct kiln_arena arena = {0};
    const struct merged merged = merge(report, &arena);
    KILN_EACH (struct shared *, item, merged) {
        const char *variants = name_variants(*item, &arena);
        const char *targets = name_targets(*item, report->devices.count, &arena);
        diagnostic_print(&(*item)->diagnostic);
        if (variants || targets)
            print_note("      = %s%s%s", variants ? variants : "", variants && targets ? "; " : "",
                       targets ? targets : "");
    }
    kiln_arena_release(&arena);
}

static json_t *shared_json(const struct shared *shared)
{
    json_t *object = diagnostic_json(&shared->diagnostic);
    json_t *variants = json_array(), *targets = json_array();
    for (size_t i = 0; i < shared->variants.count; i++) {
        const struct kiln_variant *variant = shared->variants.items[i];
        json_array_append_new(variants, json_pack("{so so}", "program", json_text(variant->program),
                                                  "options", json_text(variant->options)));
    }
    for (size_t i = 0; i < shared->devices.count; i++) {
        const struct device *device = shared->devices.items[i];
        json_array_append_new(targets, json_pack("{so so}", "device_name",
                                                 json_text(device->target.device_name), "target",
                                                 json_key(device->key)));
    }
    json_object_set_new(object, "programs", json_texts(&shared->programs));
    json_object_set_new(object, "variants", variants);
    json_object_set_new(object, "targets", targets);
    return object;
}

json_t *report_json(struct report *report)
{
    struct kiln_arena arena = {0};
    const struct merged merged = merge(report, &arena);
    json_t *array = json_array();
    KILN_EACH (struct shared *, item, merged)
        json_array_append_new(array, shared_json(*item));
    kiln_arena_release(&arena);
    return array;
}
