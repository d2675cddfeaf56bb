#include "cache/fail.h"
#include "cache/unit/label.h"
#include "compiler/commands/commands.h"
#include "compiler/inspect/build_id.h"
#include "compiler/inspect/disassemble.h"
#include "compiler/inspect/entry.h"
#include "compiler/inspect/figure_table.h"
#include "compiler/inspect/figures.h"
#include "compiler/match.h"
#include "compiler/worker/devices.h"
#include "runtime/core/catalog/catalog.h"

#include <inttypes.h>

/* The kernel on one target. */
struct view {
    struct device device;
    struct kiln_wanted wanted; /* with this target's tuned macros */
    const char *state;         /* the entry's, or NULL if there is none */
    const char *note;          /* why there is nothing to show, or NULL */
    struct kernel_code code;
};

struct showing {
    struct cli *cli;
    struct kiln_bundle *bundle;
    const char *program, *options, *kernel;
    struct kiln_wanted wanted; /* with the defaults of tuned macros */
    struct {
        struct view *items;
        size_t count;
    } views;
};

static const char *why_not(const struct kiln_entry *entry, const char *name,
                           struct kiln_arena *arena)
{
    if (!kiln_entry_has_binary(entry))
        return FORMAT(arena, "no binary: %s", entry->note);
    KILN_EACH (const struct kiln_kernel, kernel, entry->kernels)
        if (!strcmp(kernel->name, name))
            return NULL;
    return FORMAT(arena, "this variant has no kernel \"%s\"", name);
}

static kiln_status find_variant(struct kiln_wanted *out, const struct showing *showing,
                                const struct kiln_target *target, kiln_error **error)
{
    struct cli *cli = showing->cli;
    struct kiln_bundle *bundle = showing->bundle;
    const struct kiln_resolver resolver = {.bundles = &bundle, .bundle_count = 1};
    const struct kiln_catalog catalog = {&resolver, NULL, &cli->arena, target};
    return kiln_catalog_variant(out, &catalog, showing->program, showing->options, error);
}

static kiln_status read_view(struct view *view, const struct showing *showing, kiln_error **error)
{
    struct kiln_arena *arena = &showing->cli->arena;
    struct request stored;
    kiln_status status = find_variant(&view->wanted, showing, &view->device.target, error);
    if (status != KILN_OK)
        return status;
    status = entry_read(&stored, showing->bundle, view->wanted.key, view->device.key, arena, error);
    view->note = "this variant was not built: see `kiln list`";
    if (status != KILN_OK)
        return status == KILN_ERROR_NOT_FOUND ? KILN_OK : status;
    view->state = entry_state_name(stored.entry.state);
    if ((view->note = why_not(&stored.entry, showing->kernel, arena)))
        return KILN_OK;
    const struct kernel_codes codes = figures_of(&stored, &view->device.target, arena);
    KILN_EACH (const struct kernel_code, code, codes)
        if (code->found && !strcmp(code->name, showing->kernel))
            view->code = *code;
    if (!view->code.found)
        view->note = "Kiln cannot read this kind of binary: `kiln extract --binary` writes it out";
    if (cli_flag(showing->cli, "no-code"))
        view->code.listings.count = 0;
    for (size_t i = 0; status == KILN_OK && i < view->code.listings.count; i++)
        status = disassemble(&view->code.listings.items[i], arena, error);
    return status;
}

static bool is_wanted(const struct device *device, struct kiln_texts names,
                      struct kiln_texts filters)
{
    KILN_EACH (const char *, name, names)
        if (target_is_named(&device->target, device->key, *name))
            return true;
    return filters.count ? target_matches(&device->target, filters) : !names.count;
}

static kiln_status choose_targets(struct devices *out, const struct kiln_bundle *bundle,
                                  struct cli *cli, kiln_error **error)
{
    struct kiln_arena *arena = &cli->arena;
    struct kiln_texts names = cli_values(cli, "target"), labels = {0};
    const struct kiln_texts filters = cli_values(cli, "device");
    struct devices all;
    const kiln_status status = bundle_targets(&all, bundle, arena, error);
    if (status != KILN_OK)
        return status;
    if (!all.count)
        return KILN_FAIL(error, KILN_ERROR_NOT_FOUND,
                         "%s holds sources only: run `kiln build` on it", bundle->path);
    KILN_EACH (const struct device, device, all) {
        PUSH(arena, labels, target_label(&device->target, arena));
        if (is_wanted(device, names, filters))
            PUSH(arena, *out, *device);
    }
    if (out->count)
        return KILN_OK;
    KILN_EACH (const char *, filter, filters)
        PUSH(arena, names, *filter);
    return KILN_FAIL(error, KILN_ERROR_NOT_FOUND, "no target matches \"%s\"; %s has\n  %s",
                     texts_join(&names, "\" or \"", arena), bundle->path,
                     texts_join(&labels, "\n  ", arena));
}

static kiln_status read_views(struct showing *showing, kiln_error **error)
{
    struct devices targets = {0};
    kiln_status status = choose_targets(&targets, showing->bundle, showing->cli, error);
    for (size_t i = 0; status == KILN_OK && i < targets.count; i++) {
        struct view view = {.device = targets.items[i]};
        status = read_view(&view, showing, error);
        PUSH(&showing->cli->arena, showing->views, view);
    }
    return status;
}

static kiln_status find_kernel(struct showing *showing, kiln_error **error)
{
    struct cli *cli = showing->cli;
    const struct kiln_resolver resolver = {.bundles = &showing->bundle, .bundle_count = 1};
    const struct kiln_catalog catalog = {.resolver = &resolver, .arena = &cli->arena};
    kiln_status status = kiln_catalog_kernel(&showing->program, &showing->kernel, &catalog,
                                             cli->operands.items[1], error);
    showing->options = texts_join(&cli->tail, " ", &cli->arena);
    struct kiln_variant build;
    if (status == KILN_OK && names_build(showing->bundle, showing->program) &&
        (status = build_find(&build, showing->bundle, showing->program, cli, error)) == KILN_OK) {
        showing->program = build.program;
        showing->options = build.options;
    }
    return status == KILN_OK ? find_variant(&showing->wanted, showing, NULL, error) : status;
}

static void print_view(const struct view *view, struct kiln_arena *arena)
{
    print_line("\n%s%s%s", target_label(&view->device.target, arena), view->state ? ": " : "",
               view->state ? view->state : "");
    if (view->wanted.tuned)
        print_line("  tuned to [%s]", view->wanted.options.normal);
    if (view->note)
        print_line("  %s", view->note);
    for (enum figure figure = 0; figure < FIGURE_COUNT; figure++) {
        const struct figure_name *name = &figure_names[figure];
        if (view->code.known[figure] && figure != FIGURE_SPILLS)
            print_line("  %-17s %" PRIu64 "%s%s", name->label, view->code.figures[figure],
                       name->unit, name->share);
    }
    KILN_EACH (const struct listing, listing, view->code.listings) {
        if (listing->text)
            print_line("\n---- %s ----\n%s", listing->title, listing->text);
        else
            print_line("\n---- %s: needs %s ----", listing->title, listing->needs);
    }
}

static json_t *optional_text(const char *text)
{
    return text ? json_text(text) : json_null();
}

static json_t *view_json(const struct view *view)
{
    const struct kernel_code *code = &view->code;
    json_t *object =
        json_pack("{so so so}", "target", json_target(&view->device.target, view->device.key),
                  "state", optional_text(view->state), "note", optional_text(view->note));
    json_object_set_new(object, "options", json_text(view->wanted.options.normal));
    json_object_update_new(object, figures_json(code));
    json_t *listings = json_array();
    KILN_EACH (const struct listing, listing, code->listings)
        json_array_append_new(
            listings, json_pack("{so ss so so}", "title", json_text(listing->title), "language",
                                listing->language, "text", optional_text(listing->text), "needs",
                                optional_text(listing->text ? NULL : listing->needs)));
    json_object_set_new(object, "code", listings);
    return object;
}

/* Returns whether any target had something to show. */
static bool report(const struct showing *showing)
{
    const struct kiln_wanted *wanted = &showing->wanted;
    json_t *list = cli_flag(showing->cli, "json") ? json_array() : NULL;
    bool shown = false;
    if (!list)
        print_line(
            "%s in %s", showing->kernel,
            (char *)must(kiln_build_label(wanted->program.name, kiln_key_to_text(wanted->key).text,
                                          wanted->options.normal, &showing->cli->arena)));
    KILN_EACH (const struct view, view, showing->views) {
        shown |= !view->note;
        if (list)
            json_array_append_new(list, view_json(view));
        else
            print_view(view, &showing->cli->arena);
    }
    if (list)
        print_json(json_pack("{so so so so so}", "kernel", json_text(showing->kernel), "program",
                             json_text(wanted->program.name), "options",
                             json_text(wanted->options.normal), "key", json_key(wanted->key),
                             "targets", list));
    return shown;
}

/* This and show_all() take the bundle. */
static int show_kernel(struct cli *cli, struct kiln_bundle *bundle)
{
    struct showing showing = {.cli = cli, .bundle = bundle};
    kiln_error *error = NULL;
    kiln_status status = find_kernel(&showing, &error);
    if (status == KILN_OK)
        status = read_views(&showing, &error);
    const bool shown = status == KILN_OK && report(&showing);
    kiln_bundle_close(showing.bundle);
    return status != KILN_OK ? print_error(error) : shown ? EXIT_DONE : EXIT_FAILED;
}

static kiln_status keep_only_build(struct library *library, struct cli *cli, const char *id,
                                   kiln_error **error)
{
    struct kiln_variant *build = NEW(&cli->arena, struct kiln_variant, 1);
    const kiln_status status = build_find(build, library->bundle, id, cli, error);
    for (size_t i = 0; status == KILN_OK && i < library->programs.count; i++) {
        struct program *program = library->programs.items[i];
        program->variants.items = build;
        program->variants.count = !strcmp(program->record.name, build->program);
    }
    return status;
}

static int show_all(struct cli *cli, struct kiln_bundle *bundle)
{
    struct library library = {.bundle = bundle, .needs_no_source = true};
    struct devices targets = {0};
    kiln_error *error = NULL;
    kiln_status status = choose_targets(&targets, library.bundle, cli, &error);
    if (status == KILN_OK)
        status = library_unpack(&library, library.bundle, &error);
    if (status == KILN_OK && cli->operands.count > 1)
        status = keep_only_build(&library, cli, cli->operands.items[1], &error);
    if (status == KILN_OK)
        status = cli_flag(cli, "json") ? figure_tables_print_json(&library, targets, &error)
                                       : figure_tables_print(&library, targets, &error);
    library_release(&library);
    return status == KILN_OK ? EXIT_DONE : print_error(error);
}

static int run(struct cli *cli)
{
    struct kiln_bundle *bundle;
    kiln_error *error = NULL;
    if (kiln_bundle_open(&bundle, cli->operands.items[0], &error) != KILN_OK)
        return print_error(error);
    return cli->operands.count == 1 || names_build(bundle, cli->operands.items[1])
               ? show_all(cli, bundle)
               : show_kernel(cli, bundle);
}

const struct command command_show = {
    .name = "show",
    .usage = "BUNDLE [KERNEL [BUILD-OPTIONS] | ID | ID:KERNEL] [OPTIONS]",
    .summary = "show what kernels use of the device, or one kernel's code",
    .description =
        "Gives the code size, registers, spills and memory of every kernel, for each\n"
        "variant and target, as far as the binaries record them. Sizes are in bytes.\n"
        "Local memory is that of a work-group, without its arguments. Private memory is\n"
        "that of a work-item, and scratch memory that of a hardware thread.\n"
        "With a KERNEL it shows one variant of it, and adds its code, if the vendor's\n"
        "disassembler is installed. It then exits with 1 if no target has anything to\n"
        "show. Needs no driver.\n"
        "ID is a build's id, as KILN_LOG=1 and `kiln list` show it, for one variant.\n",
    .options =
        (const struct cli_option[]){
            {"target", 0, "NAME", "only this target, named as for `kiln merge`; repeatable"},
            OPTION_DEVICE,
            {"no-code", 0, NULL, "give the figures of KERNEL only"},
            OPTION_JSON,
            {0},
        },
    .least_operands = 1,
    .most_operands = 2,
    .tail = TAIL_BUILD_OPTIONS,
    .run = run,
};
