/* A comparison's results, as a table and as JSON. */
#include "compiler/bench/comparison.h"
#include "compiler/memory.h"

#include <stdio.h>

static const struct {
    const char *seconds, *ratio;
} json_names[SPAN_COUNT] = {
    [SPAN_STARTUP] = {"startup_seconds", "ratio"},
    [SPAN_WITH_CONTEXT] = {"with_context_seconds", "with_context_ratio"},
    [SPAN_PROCESS] = {"process_seconds", "process_ratio"},
    [SPAN_CONTEXT] = {"context_seconds", NULL},
    [SPAN_STEADY] = {"steady_seconds", NULL},
};

/* A side's time over Kiln's, with the page cache in the same state. */
static double ratio_of(const struct comparison *comparison, const struct side *side, enum span span)
{
    const struct side *kiln =
        side_named(comparison->sides, side->after_boot ? "kiln" BOOT_SUFFIX : "kiln");
    return side->seconds[span].median / kiln->seconds[span].median;
}

static struct short_text format_span(const struct comparison *comparison, const struct side *side,
                                     enum span span)
{
    const double ratio = ratio_of(comparison, side, span);
    struct short_text cell;
    snprintf(cell.text, sizeof cell.text, "%9.20s %6.*fx",
             format_time(side->seconds[span].median).text, (ratio < 100) + (ratio < 10), ratio);
    return cell;
}

static void print_side(const struct comparison *comparison, const struct side *side)
{
    print_line("%-15s %s %9s .. %-9s %s %s %9s", side->name,
               format_span(comparison, side, SPAN_STARTUP).text,
               format_time(side->seconds[SPAN_STARTUP].least).text,
               format_time(side->seconds[SPAN_STARTUP].most).text,
               format_span(comparison, side, SPAN_WITH_CONTEXT).text,
               format_span(comparison, side, SPAN_PROCESS).text,
               format_time(side->seconds[SPAN_STEADY].median).text);
}

void comparison_print(const struct comparison *comparison)
{
    const struct measurement *workload = &comparison->workload;
    print_line("%s (%s)", comparison->device->target.device_name,
               comparison->device->target.platform_name);
    print_line(
        "%u variant%s, %u kernel%s, %u launched (%u on guessed arguments); driver caches on %s\n",
        workload->programs, plural(workload->programs), workload->kernels,
        plural(workload->kernels), workload->launched, workload->guessed, comparison->file_system);
    print_line("%-15s %17s %9s .. %-9s %17s %17s %9s", "", "start-up", "least", "most",
               "with the context", "whole process", "steady");
    KILN_EACH (const struct side, side, comparison->sides)
        print_side(comparison, side);
    print_line("%s", "");
    KILN_EACH (const struct side, side, comparison->sides) {
        if (side->after_boot)
            print_line("%-15s %s: %s read from the disk", side->name, side->description,
                       format_size((uint64_t)side->disk_bytes).text);
        else
            print_line("%-15s %s", side->name, side->description);
    }
    print_line("\nEach ratio is that time over Kiln's. Results are %s.",
               comparison_results_equal(comparison) ? "equal in every run" : "NOT equal");
}

static json_t *side_json(const struct comparison *comparison, const struct side *side)
{
    json_t *result =
        json_pack("{sI sI so}", "run_count", (json_int_t)side->runs, "disk_bytes",
                  (json_int_t)side->disk_bytes, "differing", json_texts(&side->differing));
    for (enum span span = 0; span < SPAN_COUNT; span++) {
        const struct spread *seconds = &side->seconds[span];
        json_object_set_new(result, json_names[span].seconds,
                            json_pack("{sf sf sf}", "median", seconds->median, "least",
                                      seconds->least, "most", seconds->most));
        if (json_names[span].ratio)
            json_object_set_new(result, json_names[span].ratio,
                                json_real(ratio_of(comparison, side, span)));
    }
    return result;
}

json_t *comparison_json(const struct comparison *comparison)
{
    const struct measurement *workload = &comparison->workload;
    json_t *results = json_object();
    KILN_EACH (const struct side, side, comparison->sides)
        json_object_set_new(results, side->name, side_json(comparison, side));
    return json_pack("{so so sI sI sI sI sb so}", "target",
                     json_target(&comparison->device->target, comparison->device->key),
                     "file_system", json_text(comparison->file_system), "variant_count",
                     (json_int_t)workload->programs, "kernel_count", (json_int_t)workload->kernels,
                     "launched", (json_int_t)workload->launched, "guessed",
                     (json_int_t)workload->guessed, "results_equal",
                     comparison_results_equal(comparison), "results", results);
}
