#include "compiler/library/limits.h"

#include "cache/fail.h"
#include "cache/limits.h"
#include "compiler/drivers/target_kind.h"
#include "compiler/inspect/figures.h"
#include "compiler/library/document.h"
#include "compiler/match.h"

#include <ctype.h>
#include <stdlib.h>

enum {
    MOST_LIMITS = 100000 /* in one list, with one for each figure, kernel and target */
};

#define T struct limit
static KILN_SCHEMA(limit_schema, T,                      //
                   KILN_FIELD(1, TEXT, T, figure, NULL), //
                   KILN_FIELD(2, TEXT, T, kernel, NULL), //
                   KILN_FIELD(3, TEXT, T, target, NULL), //
                   KILN_FIELD(4, U64, T, most, NULL),    //
                   KILN_FIELD(5, BOOL, T, any, NULL));
#undef T

struct stored_limits {
    struct limits limits;
};

static KILN_SCHEMA(stored_schema, struct stored_limits,
                   KILN_FIELD(1, RECORDS, struct stored_limits, limits, &limit_schema));

/* The key of what it limits. */
static struct kiln_key subject_of(const struct limit *limit)
{
    struct kiln_key key;
    const struct limit subject = {limit->figure, limit->kernel, .target = limit->target};
    must_succeed(kiln_fields_key(&key, &limit_schema, &subject));
    return key;
}

static struct kiln_map by_subject(struct limits limits)
{
    struct kiln_map map = {0};
    KILN_EACH (struct limit, limit, limits)
        must_succeed(kiln_map_put(&map, subject_of(limit), limit));
    return map;
}

/* Of those with one subject, only the last stays. */
static struct limits without_repeats(struct limits all, struct kiln_arena *arena)
{
    struct limits kept = {0};
    struct kiln_map last = by_subject(all);
    KILN_EACH (const struct limit, limit, all)
        if (kiln_map_get(&last, subject_of(limit)) == limit)
            PUSH(arena, kept, *limit);
    kiln_map_release(&last);
    return kept;
}

/* ---- In a manifest ---------------------------------------------------------------------------*/

/* By how many bits a suffix shifts a number, or -1 if it is none. */
static int suffix_shift(const char *suffix, bool is_size)
{
    static const char *const suffixes[] = {"", "B", "", "K", "KB", "KiB", "M", "MB", "MiB"};
    for (size_t i = 0; i < (is_size ? KILN_COUNT(suffixes) : 1); i++)
        if (!strcasecmp(suffix + (*suffix == ' '), suffixes[i]))
            return (int)(i / 3 * 10);
    return -1;
}

static struct limit read_value(struct document *document, const struct element *node,
                               enum figure figure)
{
    const struct figure_name *name = &figure_names[figure];
    const char *text = node_text(document, node, FORMAT(document->arena, "`%s`", name->field));
    struct limit limit = {name->field, .any = !strcmp(text, LIMIT_ANY),
                          .origin = document_place(document, node)};
    if (limit.any)
        return limit;
    char *suffix;
    const uint64_t number = strtoull(text, &suffix, 10);
    const int shift = suffix_shift(suffix, *name->unit);
    if (!isdigit((unsigned char)*text) || shift < 0)
        document_fail(document, node, "`%s` takes %s, or `" LIMIT_ANY "`, not \"%s\"", name->field,
                      *name->unit ? "a whole number of bytes, such as 512 or 48K"
                                  : "a whole number, such as 0 or 128",
                      text);
    else if (number > (uint64_t)INT64_MAX >> shift)
        document_fail(document, node, "%s is too large for `%s`: write `" LIMIT_ANY "`", text,
                      name->field);
    else
        limit.most = number << shift;
    return limit;
}

/* With no such key, the one name that stands for all. */
static struct kiln_texts read_names(struct document *document, const struct element *node,
                                    const char *key)
{
    struct kiln_texts names = node_texts(document, node, FORMAT(document->arena, "a %s", key));
    if (node && (!names.count || texts_contain(&names, "")))
        document_fail(document, node, "`%s` is empty: leave it out to limit every %s", key, key);
    if (!node)
        PUSH(document->arena, names, "");
    return names;
}

/* Any text may be part of a device's name, but one that is nearly a kind's is surely a slip. */
static void check_target(struct document *document, const struct element *node, const char *text)
{
    const char *start = FORMAT(document->arena, "%.*s", (int)strcspn(text, ":"), text);
    for (size_t i = 0; i < TARGET_KIND_COUNT; i++) {
        const char *kind = target_kinds[i]->prefix;
        const struct short_text near = suggestion(start, &kind, 1);
        if (*near.text && tolower((unsigned char)*start) == *kind && strcasecmp(start, kind))
            document_fail(document, node, "unknown kind of target \"%s\"%s", start, near.text);
    }
}

static void read_item(struct limits *out, struct document *document, const struct element *node,
                      bool of_program)
{
    static const enum figure figures[] = {
        FIGURE_CODE_SIZE,    FIGURE_REGISTERS,      FIGURE_SCALAR_REGISTERS, FIGURE_SPILLS,
        FIGURE_LOCAL_MEMORY, FIGURE_PRIVATE_MEMORY, FIGURE_SCRATCH_MEMORY};
    enum {
        KERNEL = KILN_COUNT(figures),
        TARGET,
        COUNT
    };
    const char *keys[COUNT] = {[KERNEL] = "kernel", [TARGET] = "target"};
    for (size_t i = 0; i < KILN_COUNT(figures); i++)
        keys[i] = figure_names[figures[i]].field;
    const struct element *values[COUNT];
    node_fields(values, document, node, "a limit", keys, COUNT);
    if (values[KERNEL] && !of_program)
        document_fail(document, values[KERNEL],
                      "a limit for a kernel goes in the `limits` of that kernel's program");
    const struct kiln_texts kernels = read_names(document, values[KERNEL], "kernel");
    const struct kiln_texts targets = read_names(document, values[TARGET], "target");
    KILN_EACH (const char *, target, targets)
        check_target(document, values[TARGET], *target);
    const size_t before = out->count;
    for (size_t i = 0; i < KILN_COUNT(figures); i++) {
        if (!values[i])
            continue;
        struct limit limit = read_value(document, values[i], figures[i]);
        if (out->count + (uint64_t)kernels.count * targets.count > MOST_LIMITS)
            document_fail(document, node, "`limits` sets more than %d figures", MOST_LIMITS);
        for (size_t at = 0; at < kernels.count * targets.count && !document->status; at++) {
            limit.kernel = kernels.items[at / targets.count];
            limit.target = targets.items[at % targets.count];
            PUSH(document->arena, *out, limit);
        }
    }
    document->visits += out->count - before;
    if (out->count == before && (values[KERNEL] || values[TARGET]))
        document_fail(document, node, "this limit has no figure, such as `registers: 128`");
}

struct limits limits_read(struct document *document, const struct element *node, bool of_program)
{
    struct limits all = {0};
    const struct nodes items = node_items(document, node);
    KILN_EACH (const struct element *, item, items)
        read_item(&all, document, *item, of_program);
    return without_repeats(all, document->arena);
}

/* ---- Lists -----------------------------------------------------------------------------------*/

static int compare_figures(const void *left, const void *right)
{
    const struct limit *const *a = left, *const *b = right;
    const int order = strcmp((*a)->figure, (*b)->figure);
    return order ? order : (*a > *b) - (*a < *b);
}

/* It keeps the order among those of one figure, which is the only one that has a meaning. */
static struct limits sorted(struct limits limits, struct kiln_arena *arena)
{
    struct limits result = {0};
    const struct limit **order = NEW(arena, const struct limit *, limits.count);
    for (size_t i = 0; i < limits.count; i++)
        order[i] = &limits.items[i];
    qsort(order, limits.count, sizeof *order, compare_figures);
    for (size_t i = 0; i < limits.count; i++)
        PUSH(arena, result, *order[i]);
    return result;
}

/* A program's limit for all targets replaces the library's for any, despite their ranks. */
struct limits limits_combine(struct limits of_library, struct limits own, struct kiln_arena *arena)
{
    struct limits all = {0};
    struct kiln_map owned = by_subject(own);
    KILN_EACH (const struct limit, limit, of_library)
        if (!kiln_map_get(&owned, subject_of(&(struct limit){.figure = limit->figure})))
            PUSH(arena, all, *limit);
    kiln_map_release(&owned);
    KILN_EACH (const struct limit, limit, own)
        PUSH(arena, all, *limit);
    return all.count ? sorted(without_repeats(all, arena), arena) : all;
}

const struct limit *limits_join(struct limits *limits, struct limits others,
                                struct kiln_arena *arena)
{
    const struct limit *conflict = NULL;
    struct kiln_map known = by_subject(*limits);
    KILN_EACH (const struct limit, other, others) {
        const struct limit *first = kiln_map_get(&known, subject_of(other));
        if (!first)
            PUSH(arena, *limits,
                 (struct limit){FORMAT(arena, "%s", other->figure),
                                FORMAT(arena, "%s", other->kernel),
                                FORMAT(arena, "%s", other->target), other->most, other->any,
                                FORMAT(arena, "%s", other->origin)});
        else if (!conflict && (first->most != other->most || first->any != other->any))
            conflict = other;
    }
    kiln_map_release(&known);
    return conflict;
}

/* A kind's name is never taken for a part of a device's: PoCL's have "AMD" or "Intel" in them. */
bool limit_is_for(const struct limit *limit, const struct device *device)
{
    const struct kiln_target *target = &device->target;
    const size_t length = strcspn(limit->target, ":");
    for (size_t i = 0; i < TARGET_KIND_COUNT; i++) {
        const struct target_kind *kind = target_kinds[i];
        if (length != strlen(kind->prefix) || strncasecmp(limit->target, kind->prefix, length))
            continue;
        if (kind->driver != kiln_driver_of(target) || !limit->target[length])
            return kind->driver == kiln_driver_of(target);
        const char *pattern = limit->target + length + 1, *name = strchr(target->device_name, ':');
        if (!kiln_target_is_family(target))
            return !fnmatch(pattern, device->architecture ? device->architecture : "", 0);
        return (name && !fnmatch(pattern, name + 1, 0)) ||
               !fnmatch(pattern, target->architecture, 0);
    }
    return !*limit->target || target_is_named(target, device->key, limit->target);
}

/* ---- In a bundle -----------------------------------------------------------------------------*/

struct kiln_key limits_key(struct limits limits)
{
    struct kiln_key key;
    must_succeed(kiln_fields_key(&key, &stored_schema, &(struct stored_limits){limits}));
    return key;
}

kiln_status limits_pack(struct limits limits, const char *program, struct kiln_writer *writer,
                        kiln_error **error)
{
    if (!limits.count)
        return KILN_OK;
    struct kiln_buffer fields = {0};
    kiln_fields_encode(&fields, &stored_schema, &(struct stored_limits){limits});
    must_succeed(!fields.failed);
    const kiln_status status =
        fields.size > KILN_MAX_RECORD_BYTES
            ? KILN_FAIL(error, KILN_ERROR_LIMIT, "the `limits` of %s take more than %d MiB",
                        program, KILN_MAX_RECORD_BYTES >> 20)
            : kiln_writer_add(writer, LIMITS_SECTION, kiln_key_of_text(program),
                              kiln_buffer_bytes(&fields), error);
    kiln_buffer_release(&fields);
    return status;
}

kiln_status limits_unpack(struct limits *out, const char *program, const struct kiln_bundle *bundle,
                          struct kiln_arena *arena, kiln_error **error)
{
    struct stored_limits stored;
    const struct kiln_key key = kiln_key_of_text(program);
    if (!kiln_bundle_count(bundle, LIMITS_SECTION))
        return KILN_OK;
    const kiln_status status =
        kiln_bundle_record(&stored, &stored_schema, bundle, LIMITS_SECTION, &key, 0, arena, error);
    if (status != KILN_OK)
        return status == KILN_ERROR_NOT_FOUND ? KILN_OK : status;
    const char *origin = FORMAT(arena, "%s", bundle->path);
    KILN_EACH (struct limit, limit, stored.limits)
        limit->origin = origin;
    *out = stored.limits;
    return KILN_OK;
}
