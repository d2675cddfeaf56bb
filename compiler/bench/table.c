/* A contest's results, as a table and as JSON. */
#include "compiler/bench/contest.h"
#include "compiler/memory.h"

#include <stdio.h>

static const struct contender *kiln_of(const struct contest *contest)
{
    const struct contender *contender = contest->contenders.items;
    while (strcmp(contender->name, "kiln"))
        contender++;
    return contender;
}

void contest_print(const struct contest *contest)
{
    const struct measurement *workload = &contest->workload;
    const struct contender *kiln = kiln_of(contest);
    print_line("%s (%s)", contest->device->target.device_name,
               contest->device->target.platform_name);
    print_line(
        "%u variant%s, %u kernel%s, %u launched (%u on guessed arguments); driver caches on %s\n",
        workload->programs, plural(workload->programs), workload->kernels,
        plural(workload->kernels), workload->launched, workload->guessed, contest->file_system);
    print_line("%-10s %9s %21s %9s %9s", "", "start-up", "least .. most", "/ kiln", "steady");
    bool equal = true;
    KILN_EACH (const struct contender, contender, contest->contenders) {
        const double ratio = contender->startup.median / kiln->startup.median;
        char range[160];
        snprintf(range, sizeof range, "%s .. %s", format_time(contender->startup.least).text,
                 format_time(contender->startup.most).text);
        print_line("%-10s %9s %21s %8.*fx %9s  %s", contender->name,
                   format_time(contender->startup.median).text, range, (ratio < 100) + (ratio < 10),
                   ratio, format_time(contender->steady.median).text, contender->description);
        equal &= !contender->differing.count;
    }
    print_line("\nCreating the context takes %s more in each case. Results are %s.",
               format_time(kiln->context.median).text, equal ? "equal in every run" : "NOT equal");
}

static json_t *spread_json(struct spread spread)
{
    return json_pack("{sf sf sf}", "median", spread.median, "least", spread.least, "most",
                     spread.most);
}

json_t *contest_json(const struct contest *contest)
{
    const struct measurement *workload = &contest->workload;
    json_t *results = json_object();
    bool equal = true;
    KILN_EACH (const struct contender, contender, contest->contenders) {
        json_object_set_new(results, contender->name,
                            json_pack("{sI so so so sf so}", "run_count",
                                      (json_int_t)contender->runs, "startup_seconds",
                                      spread_json(contender->startup), "steady_seconds",
                                      spread_json(contender->steady), "context_seconds",
                                      spread_json(contender->context), "ratio",
                                      contender->startup.median / kiln_of(contest)->startup.median,
                                      "differing", json_texts(&contender->differing)));
        equal &= !contender->differing.count;
    }
    return json_pack("{so so sI sI sI sI sb so}", "target",
                     json_target(&contest->device->target, contest->device->key), "file_system",
                     json_text(contest->file_system), "variant_count",
                     (json_int_t)workload->programs, "kernel_count", (json_int_t)workload->kernels,
                     "launched", (json_int_t)workload->launched, "guessed",
                     (json_int_t)workload->guessed, "results_equal", equal, "results", results);
}
