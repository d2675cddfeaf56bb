#include "compiler/inspect/figure_table.h"

#include "compiler/inspect/entry.h"
#include "compiler/inspect/figures.h"
#include "compiler/worker/devices.h"

#include <inttypes.h>

enum {
    WIDEST_NAME = 40 /* a longer one pushes its own row aside, and no other */
};

struct row {
    const struct kiln_variant *variant;
    const struct kernel_code *code;
};

/* Starts zeroed; release `arena`. */
struct table {
    struct kiln_arena arena;
    struct {
        struct row *items;
        size_t count;
    } rows;
    size_t without_binary; /* variants that were skipped, or failed */
};

/* Of the columns. A figure that no kernel has is left out, with 0. */
struct widths {
    int name, figures[MAIN_FIGURE_COUNT];
};

static kiln_status add_rows(struct table *table, const struct kiln_bundle *bundle,
                            const struct kiln_variant *variant, const struct device *target,
                            kiln_error **error)
{
    struct kiln_arena arena = {0};
    struct request stored;
    const kiln_status status =
        entry_read(&stored, bundle, variant->key, target->key, &arena, error);
    if (status == KILN_OK) {
        const struct kernel_codes codes = figures_of(&stored, &target->target, &arena);
        table->without_binary += !kiln_entry_has_binary(&stored.entry);
        KILN_EACH (const struct kernel_code, code, codes)
            PUSH(&table->arena, table->rows,
                 (struct row){variant, figures_copy(code, &table->arena)});
    }
    kiln_arena_release(&arena);
    return status == KILN_ERROR_NOT_FOUND ? KILN_OK : status;
}

static kiln_status read_table(struct table *table, const struct library *library,
                              const struct device *target, kiln_error **error)
{
    kiln_status status = KILN_OK;
    KILN_EACH (struct program *, program, library->programs)
        KILN_EACH (const struct kiln_variant, variant, (*program)->variants)
            if (status == KILN_OK)
                status = add_rows(table, library->bundle, variant, target, error);
    return status;
}

/* Only spills carry their unit, since that differs from driver to driver. */
static struct short_text cell_of(const struct kernel_code *code, enum figure figure)
{
    struct short_text cell = {"-"};
    if (code->known[figure])
        snprintf(cell.text, sizeof cell.text, "%" PRIu64 "%s", code->figures[figure],
                 figure == FIGURE_SPILLS ? figure_unit(code, figure) : "");
    return cell;
}

static void widen(int *width, const char *text)
{
    const int length = (int)strnlen(text, WIDEST_NAME);
    if (length > *width)
        *width = length;
}

static struct widths measure(const struct table *table)
{
    struct widths widths = {0};
    widen(&widths.name, "kernel");
    KILN_EACH (const struct row, row, table->rows) {
        widen(&widths.name, row->code->name);
        for (enum figure figure = 0; figure < MAIN_FIGURE_COUNT; figure++) {
            if (!row->code->known[figure])
                continue;
            widen(&widths.figures[figure], figure_names[figure].column);
            widen(&widths.figures[figure], cell_of(row->code, figure).text);
        }
    }
    return widths;
}

/* With no row, the heading. */
static void print_row(const struct row *row, const struct widths *widths)
{
    struct kiln_arena arena = {0};
    const char *line = FORMAT(&arena, "  %-*s", widths->name, row ? row->code->name : "kernel");
    for (enum figure figure = 0; figure < MAIN_FIGURE_COUNT; figure++)
        if (widths->figures[figure])
            line = FORMAT(&arena, "%s  %*s", line, widths->figures[figure],
                          row ? cell_of(row->code, figure).text : figure_names[figure].column);
    print_line("%s  %s", line, row ? variant_label(row->variant, &arena) : "variant");
    kiln_arena_release(&arena);
}

static void print_rows(struct table *table)
{
    static const enum figure expected[] = {FIGURE_CODE_SIZE, FIGURE_REGISTERS, FIGURE_SPILLS,
                                           FIGURE_LOCAL_MEMORY};
    const struct widths widths = measure(table);
    bool untold[MAIN_FIGURE_COUNT] = {false};
    size_t untold_count = 0;
    for (size_t i = 0; i < KILN_COUNT(expected); i++)
        untold_count += untold[expected[i]] = !widths.figures[expected[i]];
    if (untold_count < KILN_COUNT(expected)) {
        print_row(NULL, &widths);
        KILN_EACH (const struct row, row, table->rows)
            print_row(row, &widths);
    }
    if (untold_count)
        print_line("  These binaries do not tell %s.", figure_labels(untold, &table->arena));
}

static void print_table(struct table *table, const struct device *target)
{
    const char *version = target->target.driver_version;
    print_line("%s%s%s: %zu kernel%s", target_label(&target->target, &table->arena),
               *version ? ", driver " : "", version, table->rows.count, plural(table->rows.count));
    if (table->rows.count)
        print_rows(table);
    if (table->without_binary)
        print_line("  %zu variant%s no binary: see `kiln list`.", table->without_binary,
                   table->without_binary == 1 ? " has" : "s have");
}

kiln_status figure_tables_print(const struct library *library, struct devices targets,
                                kiln_error **error)
{
    kiln_status status = KILN_OK;
    for (size_t i = 0; status == KILN_OK && i < targets.count; i++) {
        struct table table = {0};
        status = read_table(&table, library, &targets.items[i], error);
        if (status == KILN_OK && i)
            print_line("%s", "");
        if (status == KILN_OK)
            print_table(&table, &targets.items[i]);
        kiln_arena_release(&table.arena);
    }
    return status;
}

static json_t *table_json(const struct table *table, const struct device *target)
{
    json_t *kernels = json_array();
    KILN_EACH (const struct row, row, table->rows) {
        json_t *object =
            json_pack("{so so so so}", "kernel", json_text(row->code->name), "program",
                      json_text(row->variant->program), "options", json_text(row->variant->options),
                      "key", json_key(row->variant->key));
        json_object_update_new(object, figures_json(row->code));
        json_array_append_new(kernels, object);
    }
    return json_pack("{so so sI}", "target", json_target(&target->target, target->key), "kernels",
                     kernels, "without_binary", (json_int_t)table->without_binary);
}

kiln_status figure_tables_print_json(const struct library *library, struct devices targets,
                                     kiln_error **error)
{
    json_t *tables = json_array();
    kiln_status status = KILN_OK;
    for (size_t i = 0; status == KILN_OK && i < targets.count; i++) {
        struct table table = {0};
        status = read_table(&table, library, &targets.items[i], error);
        json_array_append_new(tables, table_json(&table, &targets.items[i]));
        kiln_arena_release(&table.arena);
    }
    if (status == KILN_OK)
        print_json(
            json_pack("{so sO}", "bundle", json_text(library->bundle->path), "targets", tables));
    json_decref(tables);
    return status;
}
