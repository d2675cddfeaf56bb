#include "compiler/counts/report.h"

#include "compiler/memory.h"

#include <inttypes.h>
#include <kiln/kiln.h>
#include <stdio.h>
#include <time.h>

static const struct {
    enum kiln_counter counter;
    const char *field, *words;
} places[] = {{KILN_COUNTER_BUNDLE_HITS, "bundle", "a bundle"},
              {KILN_COUNTER_MACHINE_HITS, "machine", "the machine's builds"},
              {KILN_COUNTER_CACHE_HITS, "cache", "the local cache"}};

static const char *reason_of(size_t counter)
{
    return kiln_reason_text((kiln_reason)(counter - KILN_COUNTER_MISSES + 1));
}

static double seconds_of(const struct kiln_counts *counts, enum kiln_counter counter)
{
    return (double)counts->values[counter] / 1e9;
}

static struct short_text format_span(double seconds)
{
    const double size = seconds < 0 ? -seconds : seconds;
    const uint64_t whole = (uint64_t)(size + 0.5), minutes = (whole + 30) / 60;
    const char *sign = seconds < 0 ? "-" : "";
    struct short_text out;
    if (whole >= 3600)
        snprintf(out.text, sizeof out.text, "%s%" PRIu64 " h %" PRIu64 " min", sign, minutes / 60,
                 minutes % 60);
    else if (whole >= 60)
        snprintf(out.text, sizeof out.text, "%s%" PRIu64 " min %" PRIu64 " s", sign, whole / 60,
                 whole % 60);
    else
        snprintf(out.text, sizeof out.text, "%s%.20s", sign, format_time(size).text);
    return out;
}

static struct short_text format_saved(const struct kiln_counts *counts)
{
    if (counts->values[KILN_COUNTER_COMPILE_TIME])
        return format_span((double)counts_saved(counts) / 1e9);
    return counts->values[KILN_COUNTER_UNTIMED_HITS] ? (struct short_text){"unknown"}
                                                     : (struct short_text){"nothing"};
}

static struct short_text format_date(uint64_t seconds)
{
    struct short_text out = {"an unknown date"};
    struct tm date;
    if (localtime_r(&(time_t){(time_t)seconds}, &date))
        strftime(out.text, sizeof out.text, "%F %R", &date);
    return out;
}

/* Such as "3 from a bundle, 1 from the local cache". */
static const char *describe_hits(const struct kiln_counts *counts, struct kiln_arena *arena)
{
    struct kiln_texts parts = {0};
    for (size_t i = 0; i < KILN_COUNT(places); i++) {
        const uint64_t hits = counts->values[places[i].counter];
        if (hits)
            PUSH(arena, parts, FORMAT(arena, "%" PRIu64 " from %s", hits, places[i].words));
    }
    return texts_join(&parts, ", ", arena);
}

/* Such as "2 no-bundle, 1 unkeyable". */
static const char *describe_misses(const struct kiln_counts *counts, struct kiln_arena *arena)
{
    struct kiln_texts parts = {0};
    for (size_t i = KILN_COUNTER_MISSES; i < KILN_COUNTERS; i++)
        if (counts->values[i])
            PUSH(arena, parts, FORMAT(arena, "%" PRIu64 " %s", counts->values[i], reason_of(i)));
    return texts_join(&parts, ", ", arena);
}

static void print_counts(const struct kiln_counts *counts, struct kiln_arena *arena)
{
    const uint64_t hits = counts_hits(counts), misses = counts_misses(counts);
    const uint64_t untimed = counts->values[KILN_COUNTER_UNTIMED_HITS];
    if (hits)
        print_line("  hits    %" PRIu64 " of %" PRIu64 " (%.0f%%): %s", hits, hits + misses,
                   /* Rounded down, so that 100% means all. */
                   (double)(uint64_t)(100 * (double)hits / ((double)hits + (double)misses)),
                   describe_hits(counts, arena));
    else
        print_line("  hits    0 of %" PRIu64, misses);
    if (misses)
        print_line("  misses  %" PRIu64 ", which took %s: %s", misses,
                   format_span(seconds_of(counts, KILN_COUNTER_MISS_TIME)).text,
                   describe_misses(counts, arena));
    if (untimed)
        print_line("  saved   %s%s %" PRIu64 " hit%s whose compile was never timed here",
                   format_saved(counts).text,
                   counts->values[KILN_COUNTER_COMPILE_TIME] ? ", not counting" : ", for", untimed,
                   plural(untimed));
    else if (hits)
        print_line("  saved   %s", format_saved(counts).text);
}

void totals_print(const struct totals *totals, struct kiln_arena *arena)
{
    const size_t count = totals->applications.count;
    if (!count) {
        print_line("\nNo build has been counted yet.");
        return;
    }
    KILN_EACH (const struct kiln_counts, counts, totals->applications) {
        print_line("\n%s", *counts->application.name ? counts->application.name
                                                     : "Other applications, which ran longer ago");
        print_counts(counts, arena);
    }
    print_line("\nIn all, since %s", format_date(totals->all.values[KILN_COUNTER_FIRST_DATE]).text);
    print_counts(&totals->all, arena);
}

static json_t *json_date(uint64_t seconds)
{
    return seconds ? json_integer((json_int_t)seconds) : json_null();
}

static json_t *counts_json(const struct kiln_counts *counts)
{
    const uint64_t *values = counts->values;
    json_t *from = json_object(), *reasons = json_object();
    for (size_t i = 0; i < KILN_COUNT(places); i++)
        json_object_set_new(from, places[i].field,
                            json_integer((json_int_t)values[places[i].counter]));
    for (size_t i = KILN_COUNTER_MISSES; i < KILN_COUNTERS; i++)
        if (values[i])
            json_object_set_new(reasons, reason_of(i), json_integer((json_int_t)values[i]));
    return must(json_pack("{sI so sI sI so sf sf sf sf so so}",                          //
                          "hits", (json_int_t)counts_hits(counts), "hits_from", from,    //
                          "untimed_hits", (json_int_t)values[KILN_COUNTER_UNTIMED_HITS], //
                          "misses", (json_int_t)counts_misses(counts),                   //
                          "miss_reasons", reasons,                                       //
                          "saved_seconds", (double)counts_saved(counts) / 1e9,           //
                          "compile_seconds", seconds_of(counts, KILN_COUNTER_COMPILE_TIME),
                          "hit_seconds", seconds_of(counts, KILN_COUNTER_HIT_TIME),   //
                          "miss_seconds", seconds_of(counts, KILN_COUNTER_MISS_TIME), //
                          "first", json_date(values[KILN_COUNTER_FIRST_DATE]),        //
                          "last", json_date(values[KILN_COUNTER_LAST_DATE])));
}

json_t *totals_json(const struct totals *totals)
{
    json_t *applications = must(json_array()), *all = counts_json(&totals->all);
    KILN_EACH (const struct kiln_counts, counts, totals->applications) {
        const char *name = counts->application.name;
        json_t *item = must(json_pack("{so}", "name", *name ? json_text(name) : json_null()));
        json_object_update_new(item, counts_json(counts));
        json_array_append_new(applications, item);
    }
    json_object_set_new(all, "applications", applications);
    return all;
}
