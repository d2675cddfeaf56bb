#include "compiler/diff/report.h"

#include "compiler/inspect/figures.h"
#include "compiler/worker/devices.h"

#include <inttypes.h>

/* Of the two sides of a change: the thing as it is now, or else as it was. */
#define LATEST(both) ((both)[AFTER] ? (both)[AFTER] : (both)[BEFORE])
#define VERB(both) (!(both)[BEFORE] ? "added" : !(both)[AFTER] ? "removed" : "changed")

static const char *const cause_names[CAUSE_COUNT] = {
    [CAUSE_SOURCE] = "source",           [CAUSE_OPTIONS] = "options",
    [CAUSE_CONSTANTS] = "constants",     [CAUSE_DRIVER] = "driver",
    [CAUSE_ENVIRONMENT] = "environment", [CAUSE_LAUNCHES] = "launches",
    [CAUSE_TUNINGS] = "tunings",         [CAUSE_LIMITS] = "limits",
    [CAUSE_MANIFEST] = "manifest",       [CAUSE_STATE] = "state",
    [CAUSE_DRIVER_CODE] = "driver-code", [CAUSE_NO_SOURCE] = "no-source",
    [CAUSE_BINARY] = "binary",
};

/* ---- Text ------------------------------------------------------------------------------------*/

/* ", by source (a.h), options", or "". */
static const char *causes_text(const struct causes *causes, struct kiln_arena *arena)
{
    struct kiln_texts parts = {0};
    for (enum cause cause = 0; cause < CAUSE_COUNT; cause++) {
        const char *details = causes->details[cause];
        if (details)
            PUSH(arena, parts,
                 *details ? FORMAT(arena, "%s (%s)", cause_names[cause], details)
                          : cause_names[cause]);
    }
    return parts.count ? FORMAT(arena, ", by %s", texts_join(&parts, ", ", arena)) : "";
}

static const char *figures_text(const struct kernel_change *change, struct kiln_arena *arena)
{
    const struct kernel_code *before = change->codes[BEFORE], *after = change->codes[AFTER];
    struct kiln_texts parts = {0};
    for (enum figure figure = 0; figure < MAIN_FIGURE_COUNT; figure++) {
        if (!figure_has_changed(change, figure))
            continue;
        const char *first = figure_unit(before, figure), *second = figure_unit(after, figure);
        PUSH(arena, parts,
             FORMAT(arena, "%s %" PRIu64 "%s -> %" PRIu64 "%s", figure_names[figure].label,
                    before->figures[figure], strcmp(first, second) ? first : "",
                    after->figures[figure], second));
    }
    return parts.count ? texts_join(&parts, ", ", arena) : VERB(change->codes);
}

static void print_entry(const struct entry_change *change, struct kiln_arena *arena)
{
    const bool other_state = change->states[BEFORE] != change->states[AFTER];
    print_line("    on %s:%s%s", target_label(&change->target->targets[AFTER]->target, arena),
               other_state ? " " : "",
               other_state ? change_text(change->states[BEFORE], change->states[AFTER], arena)
                           : "");
    KILN_EACH (const struct kernel_change, kernel, change->kernels)
        print_line("      kernel %s: %s", LATEST(kernel->codes)->name, figures_text(kernel, arena));
}

static void print_variant(const struct variant_change *change)
{
    struct kiln_arena arena = {0};
    print_line("  variant %s: %s%s", VERB(change->variants),
               variant_label(LATEST(change->variants), &arena),
               causes_text(&change->causes, &arena));
    KILN_EACH (const struct entry_change, entry, change->entries)
        print_entry(entry, &arena);
    kiln_arena_release(&arena);
}

static void print_target(const struct target_change *change, struct kiln_arena *arena)
{
    const struct kiln_target *target = &LATEST(change->targets)->target;
    const char *causes = causes_text(&change->causes, arena);
    print_line("target %s: %s%s", VERB(change->targets), target_label(target, arena),
               *causes || !*target->driver_version
                   ? causes
                   : FORMAT(arena, ", driver %s", target->driver_version));
}

void changes_print(const struct changes *changes)
{
    struct kiln_arena arena = {0};
    if (causes_exist(&changes->causes))
        print_line("bundle changed%s", causes_text(&changes->causes, &arena));
    KILN_EACH (const struct target_change, target, changes->targets)
        if (target_has_changed(target))
            print_target(target, &arena);
    KILN_EACH (const struct program_change, program, changes->programs) {
        print_line("program %s: %s%s", VERB(program->programs),
                   LATEST(program->programs)->record.name, causes_text(&program->causes, &arena));
        KILN_EACH (const struct variant_change, variant, program->variants)
            print_variant(variant);
    }
    kiln_arena_release(&arena);
}

/* ---- JSON ------------------------------------------------------------------------------------*/

/* Adds `by` and `details` to the object, and returns it. */
static json_t *with_causes(json_t *object, const struct causes *causes)
{
    json_t *names = json_array(), *details = json_object();
    for (enum cause cause = 0; cause < CAUSE_COUNT; cause++) {
        if (causes->details[cause])
            json_array_append_new(names, json_string(cause_names[cause]));
        if (causes->details[cause] && *causes->details[cause])
            json_object_set_new(details, cause_names[cause], json_text(causes->details[cause]));
    }
    json_object_set_new(object, "by", names);
    json_object_set_new(object, "details", details);
    return object;
}

static json_t *kernel_json(const struct kernel_change *change)
{
    json_t *sides[SIDES];
    for (enum side side = 0; side < SIDES; side++)
        sides[side] = change->codes[side] ? figures_json(change->codes[side]) : json_null();
    return json_pack("{so ss so so}", "kernel", json_text(LATEST(change->codes)->name), "change",
                     VERB(change->codes), "old", sides[BEFORE], "new", sides[AFTER]);
}

static json_t *entry_json(const struct entry_change *change)
{
    const struct device *target = change->target->targets[AFTER];
    json_t *kernels = json_array();
    KILN_EACH (const struct kernel_change, kernel, change->kernels)
        json_array_append_new(kernels, kernel_json(kernel));
    return json_pack("{so so ss? ss? so}", "target", json_key(target->key), "device_name",
                     json_text(target->target.device_name), "old_state", change->states[BEFORE],
                     "new_state", change->states[AFTER], "kernels", kernels);
}

static json_t *variant_json(const struct variant_change *change)
{
    json_t *sides[SIDES], *entries = json_array();
    for (enum side side = 0; side < SIDES; side++) {
        const struct kiln_variant *variant = change->variants[side];
        sides[side] = variant ? json_pack("{so so}", "options", json_text(variant->options), "key",
                                          json_key(variant->key))
                              : json_null();
    }
    KILN_EACH (const struct entry_change, entry, change->entries)
        json_array_append_new(entries, entry_json(entry));
    return with_causes(json_pack("{ss so so so}", "change", VERB(change->variants), "old",
                                 sides[BEFORE], "new", sides[AFTER], "entries", entries),
                       &change->causes);
}

static json_t *program_json(const struct program_change *change)
{
    json_t *files = json_array(), *variants = json_array();
    KILN_EACH (const struct file_change, file, change->files)
        json_array_append_new(files,
                              json_pack("{so ss}", "name", json_text(LATEST(file->files)->name),
                                        "change", VERB(file->files)));
    KILN_EACH (const struct variant_change, variant, change->variants)
        json_array_append_new(variants, variant_json(variant));
    return with_causes(json_pack("{so ss so so}", "name",
                                 json_text(LATEST(change->programs)->record.name), "change",
                                 VERB(change->programs), "files", files, "variants", variants),
                       &change->causes);
}

static json_t *target_json(const struct target_change *change)
{
    json_t *sides[SIDES];
    for (enum side side = 0; side < SIDES; side++) {
        const struct device *target = change->targets[side];
        sides[side] = target ? json_target(&target->target, target->key) : json_null();
    }
    return with_causes(json_pack("{ss so so}", "change", VERB(change->targets), "old",
                                 sides[BEFORE], "new", sides[AFTER]),
                       &change->causes);
}

void changes_print_json(const struct changes *changes)
{
    json_t *targets = json_array(), *programs = json_array();
    KILN_EACH (const struct target_change, target, changes->targets)
        if (target_has_changed(target))
            json_array_append_new(targets, target_json(target));
    KILN_EACH (const struct program_change, program, changes->programs)
        json_array_append_new(programs, program_json(program));
    print_json(with_causes(json_pack("{so so sb so so sI}", "old",
                                     json_text(changes->libraries[BEFORE].bundle->path), "new",
                                     json_text(changes->libraries[AFTER].bundle->path), "same",
                                     !changes_exist(changes), "targets", targets, "programs",
                                     programs, "other_bytes", (json_int_t)changes->other_bytes),
                           &changes->causes));
}
