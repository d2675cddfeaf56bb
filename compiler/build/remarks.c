#include "compiler/build/remarks.h"

#include "compiler/diagnostics/parse.h"
#include "compiler/print.h"
#include "compiler/worker/devices.h"

#include <ctype.h>
#include <stdlib.h>

enum {
    MOST_LISTED = 3 /* variants of one program with one remark; more are counted */
};

void remarks_add(struct build_result *result, struct build_remark remark)
{
    struct kiln_arena *arena = &result->arena;
    size_t length = strlen(remark.log);
    while (length && isspace((unsigned char)remark.log[length - 1]))
        length--;
    remark.message = FORMAT(arena, "%s", remark.message);
    remark.log = must(kiln_arena_text(arena, remark.log, length));
    PUSH(arena, result->remarks, remark);
    result->failed += remark.fatal;
}

static int compare_remarks(const void *left, const void *right)
{
    const struct build_remark *a = left, *b = right;
    const int order = report_compare(a->variant, a->device, b->variant, b->device);
    return order ? order : strverscmp(a->message, b->message);
}

/* Remarks that differ only in their variants. */
struct group {
    const struct build_remark *first;
    size_t count;
};

struct line {
    const struct build_remark *remark;
    struct group *group;
    const char *rest; /* what the diagnostics do not show of its log */
};

static struct line make_line(const struct build_remark *remark, struct kiln_map *groups,
                             struct kiln_arena *arena)
{
    struct kiln_arena scratch = {0};
    struct line line = {remark, .rest = FORMAT(arena, "%s", log_parse(remark->log, &scratch).rest)};
    const struct kiln_key key = kiln_key_of_text(
        FORMAT(&scratch, "%d %p %s\n%s\n%s", remark->fatal, (const void *)remark->device,
               remark->variant->program, remark->message, line.rest));
    kiln_arena_release(&scratch);
    line.group = kiln_map_get(groups, key);
    if (!line.group) {
        line.group = NEW(arena, struct group, 1);
        line.group->first = remark;
        must_succeed(kiln_map_put(groups, key, line.group));
    }
    line.group->count++;
    return line;
}

static void print_remark(const struct line *line, struct kiln_map *shown, struct kiln_arena *arena)
{
    const struct build_remark *remark = line->remark;
    const size_t others = line->group->count > MOST_LISTED ? line->group->count - 1 : 0;
    if (others && remark != line->group->first)
        return;
    /* A build that only -Werror fails has nothing but the driver's chatter left in its log. */
    const char *rest = strcmp(remark->message, WERROR_REMARK) ? line->rest : "";
    const bool repeated = *rest && !set_add(shown, kiln_key_of_text(rest));
    print_problem("%s: %s%s%s: %s%s%s%s", remark->fatal ? "error" : "warning",
                  variant_label(remark->variant, arena), remark->device ? " on " : "",
                  remark->device ? target_label(&remark->device->target, arena) : "",
                  remark->message,
                  others ? FORMAT(arena, " (likewise %zu more variants)", others) : "",
                  repeated ? " (the same log as above)"
                  : *rest  ? "\n"
                           : "",
                  repeated ? "" : rest);
}

void remarks_print(struct build_result *result)
{
    const size_t count = result->remarks.count;
    if (!count)
        return;
    qsort(result->remarks.items, count, sizeof *result->remarks.items, compare_remarks);
    struct kiln_arena arena = {0};
    struct kiln_map groups = {0}, shown = {0};
    struct line *lines = NEW(&arena, struct line, count);
    for (size_t i = 0; i < count; i++)
        lines[i] = make_line(&result->remarks.items[i], &groups, &arena);
    for (size_t i = 0; i < count; i++)
        print_remark(&lines[i], &shown, &arena);
    kiln_map_release(&groups);
    kiln_map_release(&shown);
    kiln_arena_release(&arena);
}
