#include "compiler/build/limit_check.h"

#include "compiler/build/remarks.h"
#include "compiler/inspect/entry.h"
#include "compiler/inspect/figures.h"

#include <fnmatch.h>
#include <inttypes.h>

/* A kernel's spills in one unit, on all variants and targets. They get one warning. */
struct spill_group {
    const char *kernel, *unit;
    uint64_t least, most;
};

struct spiller {
    struct report_subject subject;
    const struct spill_group *group;
};

/* What a target's binaries leave unchecked. That gets one warning too. */
struct checked_target {
    const struct device *device;
    bool untold[MAIN_FIGURE_COUNT];
    size_t kernels;
    const struct kiln_variant *variant; /* the first of them, with the next two */
    const char *kernel, *origin;
};

void limit_check_release(struct limit_check *check)
{
    kiln_map_release(&check->limits);
    kiln_map_release(&check->kept);
    kiln_map_release(&check->groups);
    kiln_arena_release(&check->arena);
}

static bool is_asked_for(const struct limit_check *check)
{
    return check->result->report.warnings != WARNINGS_UNASKED;
}

static struct limits limits_of(struct limit_check *check, const struct program *program)
{
    if (!check->library->limits.count)
        return program->limits;
    const struct kiln_key key = kiln_key_of_text(program->record.name);
    struct limits *limits = kiln_map_get(&check->limits, key);
    if (!limits) {
        limits = NEW(&check->arena, struct limits, 1);
        *limits = limits_combine(check->library->limits, program->limits, &check->arena);
        must_succeed(kiln_map_put(&check->limits, key, limits));
    }
    return *limits;
}

static struct checked_target *target_of(struct limit_check *check, const struct device *device)
{
    KILN_EACH (struct checked_target, target, check->targets)
        if (target->device == device)
            return target;
    PUSH(&check->arena, check->targets, (struct checked_target){.device = device});
    return &check->targets.items[check->targets.count - 1];
}

/* The limit that counts for each figure of a kernel, or NULL. */
static void choose_limits(const struct limit *out[MAIN_FIGURE_COUNT], struct limits limits,
                          const char *kernel, const struct device *device)
{
    KILN_EACH (const struct limit, limit, limits) {
        if ((*limit->kernel && strcmp(limit->kernel, kernel)) || !limit_is_for(limit, device))
            continue;
        for (enum figure figure = 0; figure < MAIN_FIGURE_COUNT; figure++)
            if (!strcmp(limit->figure, figure_names[figure].field) &&
                (!out[figure] || limit_rank(limit) >= limit_rank(out[figure])))
                out[figure] = limit;
    }
}

static void fail(struct limit_check *check, struct report_subject subject,
                 const struct kernel_code *code, enum figure figure, const struct limit *limit)
{
    const char *message =
        FORMAT(&check->arena,
               "kernel \"%s\" is past its limit: `%s` is %" PRIu64 "%s, and %s allows %" PRIu64,
               code->name, limit->figure, code->figures[figure], figure_unit(code, figure),
               limit->origin, limit->most);
    remarks_add(check->result,
                (struct build_remark){subject.variant, subject.device, message, "", true});
}

static void note_untold(struct limit_check *check, struct report_subject subject,
                        const struct kernel_code *code,
                        const struct limit *const chosen[MAIN_FIGURE_COUNT])
{
    struct checked_target *target = target_of(check, subject.device);
    const char *origin = NULL;
    for (enum figure figure = 0; figure < MAIN_FIGURE_COUNT; figure++) {
        if (chosen[figure] && !chosen[figure]->any && !code->known[figure]) {
            target->untold[figure] = true;
            origin = origin ? origin : chosen[figure]->origin;
        }
    }
    if (origin &&
        (!target->kernels++ || report_compare(subject.variant, NULL, target->variant, NULL) < 0)) {
        target->variant = subject.variant;
        target->kernel = FORMAT(&check->arena, "%s", code->name);
        target->origin = origin;
    }
}

static void note_spills(struct limit_check *check, struct report_subject subject,
                        const struct kernel_code *code)
{
    const uint64_t amount = code->figures[FIGURE_SPILLS];
    const char *unit = figure_unit(code, FIGURE_SPILLS);
    const struct kiln_key key = kiln_key_of_text(
        FORMAT(&check->arena, "%s%s %s", code->name, unit, subject.variant->program));
    struct spill_group *group = kiln_map_get(&check->groups, key);
    if (!group) {
        group = NEW(&check->arena, struct spill_group, 1);
        *group =
            (struct spill_group){FORMAT(&check->arena, "%s", code->name), unit, amount, amount};
        must_succeed(kiln_map_put(&check->groups, key, group));
    }
    group->least = amount < group->least ? amount : group->least;
    group->most = amount > group->most ? amount : group->most;
    PUSH(&check->arena, check->spillers, (struct spiller){subject, group});
}

/* A target that is only kept has had its warnings where it was built. */
static void check_kernels(struct limit_check *check, struct report_subject subject,
                          struct kernel_codes codes, bool warn)
{
    const struct limits limits = limits_of(check, subject.program);
    KILN_EACH (const struct kernel_code, code, codes) {
        const struct limit *chosen[MAIN_FIGURE_COUNT] = {NULL};
        choose_limits(chosen, limits, code->name, subject.device);
        for (enum figure figure = 0; figure < MAIN_FIGURE_COUNT; figure++)
            if (chosen[figure] && !chosen[figure]->any &&
                code->figures[figure] > chosen[figure]->most)
                fail(check, subject, code, figure, chosen[figure]);
        if (warn)
            note_untold(check, subject, code, chosen);
        if (warn && !chosen[FIGURE_SPILLS] && code->figures[FIGURE_SPILLS])
            note_spills(check, subject, code);
    }
}

/* Most builds on a CPU have no use for the figures, and do not pay for them. */
static bool needs_figures(struct limit_check *check, const struct job *job,
                          const struct kiln_entry *entry)
{
    if (!is_asked_for(check))
        return false;
    target_of(check, job->device);
    if (check->no_binaries || !kiln_entry_has_binary(entry))
        return false;
    bool needs = format_of(&job->device->target)->tells_spills &&
                 check->result->report.warnings >= WARNINGS_SHOWN;
    KILN_EACH (const struct declarer, declarer, *job->declarers)
        needs |= !declarer->input && limits_of(check, declarer->program).count;
    return needs;
}

void limit_check_made(struct limit_check *check, const struct job *job,
                      const struct packed_entry *packed)
{
    if (!needs_figures(check, job, &packed->entry))
        return;
    struct kiln_arena arena = {0};
    const struct kernel_codes codes =
        describe_kernels(format_of(&job->device->target), packed, &arena);
    KILN_EACH (const struct declarer, declarer, *job->declarers)
        if (!declarer->input)
            check_kernels(
                check, (struct report_subject){declarer->program, declarer->variant, job->device},
                codes, true);
    kiln_arena_release(&arena);
}

const char *limit_check_needed_log(struct limit_check *check, const struct job *job,
                                   const char *log)
{
    struct kiln_arena *arena = &check->arena;
    const char *pattern = format_of(&job->device->target)->spill_line;
    if (!pattern || !log || !*log)
        return "";
    bool limited = false;
    KILN_EACH (const struct declarer, declarer, *job->declarers) {
        const struct limits limits = limits_of(check, declarer->program);
        KILN_EACH (const struct limit, limit, limits)
            limited |= !strcmp(limit->figure, figure_names[FIGURE_SPILLS].field);
    }
    struct kiln_texts lines = {0};
    for (char *rest = limited ? FORMAT(arena, "%s", log) : NULL; rest;) {
        const char *line = strsep(&rest, "\n");
        if (!fnmatch(pattern, line, 0))
            PUSH(arena, lines, line);
    }
    return texts_join(&lines, "\n", arena);
}

kiln_status limit_check_reused(struct limit_check *check, const struct job *job,
                               const struct kiln_bundle *bundle, const struct kiln_entry *entry,
                               kiln_error **error)
{
    if (!needs_figures(check, job, entry))
        return KILN_OK;
    struct kiln_arena arena = {0};
    struct request stored;
    const kiln_status status =
        entry_read_listed(&stored, bundle, entry->variant, entry->target, &arena, error);
    if (status == KILN_OK)
        limit_check_made(check, job,
                         &(struct packed_entry){stored.entry, stored.binary, stored.spare});
    kiln_arena_release(&arena);
    return status;
}

/* What is damaged is not kept, so it needs no check. */
static void check_kept_entry(struct limit_check *check, const struct kiln_bundle *bundle,
                             struct report_subject subject)
{
    struct kiln_arena arena = {0};
    struct request stored;
    const struct kiln_variant *variant = subject.variant;
    const struct device *device = subject.device;
    if (entry_read(&stored, bundle, variant->key, device->key, &arena, NULL) == KILN_OK &&
        set_add(&check->kept,
                kiln_entry_key(kiln_declared_key(variant->program, variant->key), device->key)))
        check_kernels(check, subject, figures_of(&stored, &device->target, &arena), false);
    kiln_arena_release(&arena);
}

void limit_check_kept(struct limit_check *check, const struct kiln_bundle *bundle,
                      const struct device *target)
{
    KILN_EACH (struct program *, program, check->library->programs)
        if (is_asked_for(check) && limits_of(check, *program).count)
            KILN_EACH (const struct kiln_variant, variant, (*program)->variants)
                check_kept_entry(check, bundle, (struct report_subject){*program, variant, target});
}

/* A kernel may exist only on the targets that its limit is for. */
static bool is_for_any_target(const struct limit_check *check, const struct limit *limit)
{
    KILN_EACH (const struct checked_target, target, check->targets)
        if (limit_is_for(limit, target->device))
            return true;
    return false;
}

void limit_check_names(struct limit_check *check, const struct program *program, bool all_compiled)
{
    if (!is_asked_for(check) || !program->limits.count)
        return;
    const struct kiln_texts *found = &program->found;
    struct kiln_map known = {0};
    KILN_EACH (const char *, name, *found)
        set_add(&known, kiln_key_of_text(*name));
    KILN_EACH (const char *, name, program->record.provides)
        set_add(&known, kiln_key_of_text(*name));
    KILN_EACH (const struct limit, limit, program->limits) {
        if (!*limit->kernel || !is_for_any_target(check, limit) ||
            !set_add(&known, kiln_key_of_text(limit->kernel)))
            continue;
        const char *message =
            FORMAT(&check->arena, "%s: a limit names the kernel \"%s\", which no variant%s has%s",
                   limit->origin, limit->kernel, all_compiled ? "" : " built here",
                   suggestion(limit->kernel, found->items, found->count).text);
        remarks_add(check->result, (struct build_remark){program->variants.items, NULL, message, "",
                                                         all_compiled});
    }
    kiln_map_release(&known);
}

static void warn_of_spills(struct limit_check *check, struct report *report)
{
    struct kiln_map failed = {0};
    KILN_EACH (const struct spiller, spiller, check->spillers) {
        const struct spill_group *group = spiller->group;
        const struct kiln_variant *variant = spiller->subject.variant;
        const struct device *device = spiller->subject.device;
        const struct diagnostic warning = {
            SEVERITY_WARNING,
            .message = FORMAT(&check->arena,
                              "kernel \"%s\" spills %s%" PRIu64
                              "%s; to allow that, set a limit on `spills` in the manifest",
                              group->kernel, group->least < group->most ? "up to " : "",
                              group->most, group->unit)};
        if (report_add(report, spiller->subject, warning) &&
            set_add(&failed, kiln_entry_key(variant->key, device->key)))
            remarks_add(check->result,
                        (struct build_remark){variant, device, WERROR_REMARK, "", true});
    }
    kiln_map_release(&failed);
}

void limit_check_conclude(struct limit_check *check, struct report *report)
{
    struct kiln_arena *arena = &check->arena;
    warn_of_spills(check, report);
    KILN_EACH (const struct checked_target, target, check->targets) {
        if (!target->kernels)
            continue;
        const char *message = FORMAT(
            arena,
            "the limit in %s is not checked for kernel \"%s\"%s: the driver does not tell %s",
            target->origin, target->kernel,
            target->kernels > 1 ? FORMAT(arena, " and %zu more", target->kernels - 1) : "",
            figure_labels(target->untold, arena));
        remarks_add(check->result,
                    (struct build_remark){target->variant, target->device, message, "", false});
    }
}
