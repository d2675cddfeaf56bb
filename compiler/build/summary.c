#include "compiler/build/summary.h"

#include "compiler/print.h"

#include <sys/stat.h>

static uint64_t output_size(const struct build_summary *summary)
{
    struct stat info;
    return summary->result->written && !stat(summary->output, &info) ? (uint64_t)info.st_size : 0;
}

struct totals {
    size_t programs, variants;
};

static struct totals totals_of(const struct build_summary *summary)
{
    struct totals totals = {0};
    for (size_t i = 0; i < summary->library_count; i++) {
        totals.programs += summary->libraries[i].programs.count;
        totals.variants += library_variant_count(&summary->libraries[i]);
    }
    return totals;
}

/* One line for each device and extension, however many variants need it. */
static void print_skips(struct build_result *result)
{
    bool *counted = NEW(&result->arena, bool, result->skips.count);
    for (size_t i = 0; i < result->skips.count; i++) {
        const struct build_skip *first = &result->skips.items[i];
        if (counted[i])
            continue;
        size_t count = 0;
        for (size_t j = i; j < result->skips.count; j++) {
            const struct build_skip *skip = &result->skips.items[j];
            if (skip->device == first->device && !strcmp(skip->extension, first->extension)) {
                counted[j] = true;
                count++;
            }
        }
        print_line("skipped %s%s on %s, which lacks %s",
                   variant_label(first->variant, &result->arena),
                   count > 1 ? FORMAT(&result->arena, " and %zu more", count - 1) : "",
                   first->device->target.device_name, first->extension);
    }
}

void summary_print(const struct build_summary *summary)
{
    struct build_result *result = summary->result;
    const struct {
        size_t count;
        const char *words;
    } counts[] = {{result->built, summary->output ? "built" : "passed"},
                  {result->reused, "reused"},
                  {result->skipped, "skipped"},
                  {result->left_out, "left out"},
                  {result->failed, "failed"},
                  {result->kept, "kept for other targets"}};
    struct kiln_texts parts = {0};
    for (size_t i = 0; i < KILN_COUNT(counts); i++)
        if (counts[i].count || (i == 0 && summary->devices.count))
            PUSH(&result->arena, parts,
                 FORMAT(&result->arena, "%zu %s", counts[i].count, counts[i].words));

    print_skips(result);
    const struct totals totals = totals_of(summary);
    print_line("%zu program%s, %zu variant%s, %zu target%s: %s, in %s", totals.programs,
               plural(totals.programs), totals.variants, plural(totals.variants),
               summary->devices.count, plural(summary->devices.count),
               parts.count ? texts_join(&parts, ", ", &result->arena) : "sources only",
               format_time(summary->seconds).text);
    if (result->written)
        print_line("wrote %s (%s)", summary->output, format_size(output_size(summary)).text);
}

static json_t *subject_json(const struct kiln_variant *variant, const struct device *device)
{
    return json_pack("{so so so so}", "program", json_text(variant->program), "options",
                     json_text(variant->options), "device_name",
                     device ? json_text(device->target.device_name) : json_null(), "target",
                     device ? json_key(device->key) : json_null());
}

/* The fields that a check lacks. */
static json_t *output_json(const struct build_summary *summary)
{
    const struct build_result *result = summary->result;
    return json_pack("{so sb sI sI sI sI sI so}", "output", json_text(summary->output), "written",
                     result->written, "size", (json_int_t)output_size(summary), "built",
                     (json_int_t)result->built, "reused", (json_int_t)result->reused, "finished",
                     (json_int_t)result->finished, "kept", (json_int_t)result->kept, "unproven",
                     json_texts(&result->unproven));
}

void summary_print_json(const struct build_summary *summary)
{
    const struct build_result *result = summary->result;
    json_t *targets = json_array(), *errors = json_array(), *warnings = json_array();
    json_t *skips = json_array();
    KILN_EACH (const struct device, device, summary->devices)
        json_array_append_new(targets, json_target(&device->target, device->key));
    KILN_EACH (const struct build_remark, remark, result->remarks) {
        json_t *item = subject_json(remark->variant, remark->device);
        json_object_set_new(item, "message", json_text(remark->message));
        json_object_set_new(item, "log", json_text(remark->log));
        json_array_append_new(remark->fatal ? errors : warnings, item);
    }
    KILN_EACH (const struct build_skip, skip, result->skips) {
        json_t *item = subject_json(skip->variant, skip->device);
        json_object_set_new(item, "extension", json_text(skip->extension));
        json_array_append_new(skips, item);
    }
    const struct totals totals = totals_of(summary);
    json_t *all = summary->output ? output_json(summary)
                                  : json_pack("{sI}", "passed", (json_int_t)result->built);
    json_object_update_new(
        all,
        json_pack("{sf sI sI sI sI sI so so so so so}", "seconds", summary->seconds,
                  "program_count", (json_int_t)totals.programs, "variant_count",
                  (json_int_t)totals.variants, "skipped", (json_int_t)result->skipped, "left_out",
                  (json_int_t)result->left_out, "failed", (json_int_t)result->failed, "targets",
                  targets, "errors", errors, "warnings", warnings, "diagnostics",
                  report_json(&summary->result->report), "skips", skips));
    print_json(all);
}
