#include "cache/bundle/check.h"
#include "cache/unit/label.h"
#include "compiler/commands/commands.h"
#include "compiler/library/candidate_sets.h"
#include "compiler/worker/devices.h"

#include <inttypes.h>

struct listing {
    struct library library;
    struct kiln_bundle *bundle;
    struct devices targets;
    bool damaged;
};

/* One variant on one target. */
struct cell {
    bool present;
    struct kiln_entry entry;
    const char *state;
    uint64_t size, stored_size; /* of its binary and its spare */
};

static struct cell read_cell(struct listing *listing, const struct kiln_variant *variant,
                             const struct device *target, struct kiln_arena *arena)
{
    const struct kiln_key key = kiln_entry_key(variant->key, target->key);
    struct cell cell = {0};
    const kiln_status status =
        kiln_bundle_get_entry(&cell.entry, listing->bundle, key, arena, NULL);
    cell.present = status != KILN_ERROR_NOT_FOUND;
    cell.state = status == KILN_OK ? entry_state_name(cell.entry.state) : "damaged";
    if (status != KILN_OK) {
        cell.entry = (struct kiln_entry){.note = ""};
        listing->damaged |= cell.present;
    }
    static const enum kiln_section parts[] = {KILN_BINARIES, KILN_SPARES, KILN_DRIVER_CODE};
    for (size_t i = 0; i < KILN_COUNT(parts); i++) {
        struct kiln_blob blob;
        struct kiln_extent extent;
        if (kiln_bundle_find(&blob, listing->bundle, parts[i], key, NULL) == KILN_OK) {
            cell.size += blob.size;
            listing->damaged |=
                kiln_bundle_extent(&extent, listing->bundle, &blob, NULL) != KILN_OK;
            cell.stored_size += extent.share;
        }
    }
    return cell;
}

static uint64_t driver_code_bytes(const struct listing *listing, const struct device *target)
{
    struct kiln_blob row;
    const kiln_status status =
        kiln_bundle_find(&row, listing->bundle, KILN_DRIVER_CODE, target->key, NULL);
    return status == KILN_OK ? row.size : 0;
}

static void print_variant(struct listing *listing, const struct kiln_variant *variant)
{
    struct kiln_arena arena = {0};
    print_line("  variant %s; build %.*s%s%s",
               *variant->options ? variant->options : "(no options)", KILN_ID_DIGITS,
               kiln_key_to_text(variant->key).text,
               variant->applications.count ? "; application " : "",
               texts_join(&variant->applications, ", ", &arena));
    for (size_t i = 0; i < listing->targets.count; i++) {
        const struct cell cell = read_cell(listing, variant, &listing->targets.items[i], &arena);
        if (!cell.present)
            continue;
        print_line("    target %zu: %s%s%s%s", i + 1, cell.state,
                   cell.size ? FORMAT(&arena, ", %s (%s stored)", format_size(cell.size).text,
                                      format_size(cell.stored_size).text)
                             : "",
                   *cell.entry.note ? ": " : "", cell.entry.note);
        KILN_EACH (const struct kiln_launch, launch, cell.entry.baked)
            print_line("      for %s, global %s, local %s%s%s", launch->kernel,
                       format_range(&launch->global).text, format_range(&launch->local).text,
                       launch->offset.dimensions ? ", offset " : "",
                       format_range(&launch->offset).text);
    }
    kiln_arena_release(&arena);
}

static size_t contents_size(const struct program *program)
{
    size_t size = program_contents(program).size;
    KILN_EACH (struct program *, input, program->inputs)
        size += contents_size(*input);
    return size;
}

static const char *shown_name(const struct kiln_program *program)
{
    return kiln_program_has_name(program->name) ? program->name : "unnamed program";
}

static void print_inputs(const struct kiln_program *link, int indent)
{
    KILN_EACH (const struct kiln_program, input, link->inputs) {
        const bool library = input->form == KILN_FORM_LINK;
        const char *options = library ? input->link_options : input->options;
        print_line("%*slinks %s%s%s", indent, "", library ? "a library" : shown_name(input),
                   *options ? " " : "", options);
        print_inputs(input, indent + 2);
    }
}

static const char *tuned_sizes_text(struct library *library)
{
    size_t count = 0, unchecked = 0;
    KILN_EACH (const struct kiln_tuning, tuning, library->tunings) {
        count += !kiln_tuning_has_macros(tuning);
        unchecked += kiln_tuning_is_unchecked(tuning);
    }
    if (!count)
        return "";
    return FORMAT(&library->arena, ", %zu tuned size%s%s", count, plural(count),
                  unchecked ? FORMAT(&library->arena, " (%zu unchecked)", unchecked) : "");
}

static void print_tuned_macros(struct library *library)
{
    const struct candidate_sets sets = candidate_sets_of(library, &library->arena);
    struct kiln_map by_key = {0};
    if (sets.count)
        print_line("\ntuned macros");
    KILN_EACH (struct candidate_set, set, sets) {
        print_line("  %s gets %s by default", candidate_set_label(set, &library->arena),
                   set->members.items[0].macros);
        must_succeed(kiln_map_put(&by_key, set->key, set));
    }
    KILN_EACH (const struct kiln_tuning, tuning, library->tunings) {
        const struct candidate_set *set = kiln_map_get(&by_key, tuning->variant);
        if (set && kiln_tuning_has_macros(tuning))
            print_line("  %s gets %s on %s", candidate_set_label(set, &library->arena),
                       tuning->macros, tuning->device_name);
    }
    kiln_map_release(&by_key);
}

static void print_listing(struct listing *listing)
{
    struct library *library = &listing->library;
    const size_t variants = library_variant_count(library);
    print_line("%s: %s, %zu target%s, %zu program%s, %zu variant%s%s%s", listing->bundle->path,
               format_size(listing->bundle->size).text, listing->targets.count,
               plural(listing->targets.count), library->programs.count,
               plural(library->programs.count), variants, plural(variants),
               tuned_sizes_text(library), library->no_source ? ", no source" : "");
    for (size_t i = 0; i < listing->targets.count; i++) {
        const struct device *target = &listing->targets.items[i];
        const char *salt = target->target.salt;
        print_line("target %zu: %s, driver %s%s, key %s%s", i + 1,
                   target_label(&target->target, &library->arena), target->target.driver_version,
                   salt && *salt ? FORMAT(&library->arena, ", salt \"%s\"", salt) : "",
                   kiln_key_to_text(target->key).text,
                   driver_code_bytes(listing, target) ? ", with the driver's own code" : "");
    }
    KILN_EACH (struct program *, item, library->programs) {
        const struct program *program = *item;
        print_line("\n%s (%s)", shown_name(&program->record),
                   library->no_source ? "no source" : format_size(contents_size(program)).text);
        if (program->record.form != KILN_FORM_LINK && program_is_renamed(program))
            print_line("  source %s", kiln_program_file(&program->record));
        if (program->record.provides.count)
            print_line("  provides %s",
                       texts_join(&program->record.provides, ", ", &library->arena));
        if (program->found.count > program->record.provides.count)
            print_line("  kernels %s", texts_join(&program->found, ", ", &library->arena));
        if (*program->record.options)
            print_line("  options %s", program->record.options);
        print_inputs(&program->record, 2);
        if (*program->record.link_options)
            print_line("  link options %s", program->record.link_options);
        KILN_EACH (const struct kiln_variant, variant, program->variants)
            print_variant(listing, variant);
        if (!program->variants.count)
            print_line("  no variant: it is built from source, for any options");
    }
    print_tuned_macros(library);
}

static json_t *launches_json(struct kiln_launches launches)
{
    json_t *list = json_array();
    KILN_EACH (const struct kiln_launch, launch, launches)
        json_array_append_new(list, json_pack("{so so so so}", "kernel", json_text(launch->kernel),
                                              "global", json_range(&launch->global), "local",
                                              json_range(&launch->local), "offset",
                                              json_range(&launch->offset)));
    return list;
}

static json_t *cell_json(const struct cell *cell, const struct device *target)
{
    json_t *kernels = json_array();
    KILN_EACH (const struct kiln_kernel, kernel, cell->entry.kernels)
        json_array_append_new(kernels, json_text(kernel->name));
    return json_pack("{so ss so sI sI so so}", "target", json_key(target->key), "state",
                     cell->state, "note", json_text(cell->entry.note), "size",
                     (json_int_t)cell->size, "stored_size", (json_int_t)cell->stored_size,
                     "kernels", kernels, "launches", launches_json(cell->entry.baked));
}

static json_t *variant_json(struct listing *listing, const struct kiln_variant *variant)
{
    struct kiln_arena arena = {0};
    json_t *entries = json_array();
    KILN_EACH (const struct device, target, listing->targets) {
        const struct cell cell = read_cell(listing, variant, target, &arena);
        if (cell.present)
            json_array_append_new(entries, cell_json(&cell, target));
    }
    kiln_arena_release(&arena);
    return json_pack("{so so so so sb sb so so}", "options", json_text(variant->options), "key",
                     json_key(variant->key), "applications", json_texts(&variant->applications),
                     "requires", json_texts(&variant->required_extensions), "optional",
                     variant->optional, "candidate", variant->candidate, "launches",
                     launches_json(variant->launches), "entries", entries);
}

static json_t *winner_json(const struct kiln_tuning *tuning)
{
    return json_pack("{so so so so}", "platform_name", json_text(tuning->platform_name),
                     "device_name", json_text(tuning->device_name), "variant",
                     json_key(tuning->variant), "macros", json_text(tuning->macros));
}

static json_t *tuning_json(const struct kiln_tuning *tuning)
{
    return json_pack("{so so so so so so sb}", "platform_name", json_text(tuning->platform_name),
                     "device_name", json_text(tuning->device_name), "variant",
                     json_key(tuning->variant), "kernel", json_text(tuning->kernel), "global",
                     json_range(&tuning->global), "local", json_range(&tuning->local), "checked",
                     !kiln_tuning_is_unchecked(tuning));
}

/* The fields that a program shares with the inputs of a link. */
static json_t *input_json(const struct program *program)
{
    static const char *const forms[] = {"source", "il", "link"};
    const struct kiln_program *record = &program->record;
    json_t *inputs = json_array();
    KILN_EACH (struct program *, input, program->inputs)
        json_array_append_new(inputs, input_json(*input));
    return json_pack("{so ss so sI so so}", "name", json_text(record->name), "form",
                     forms[record->form], "options", json_text(record->options), "source_size",
                     (json_int_t)contents_size(program), "inputs", inputs, "link_options",
                     json_text(record->link_options));
}

static json_t *listing_json(struct listing *listing)
{
    json_t *targets = json_array(), *programs = json_array(), *tunings = json_array();
    json_t *winners = json_array();
    KILN_EACH (const struct device, target, listing->targets) {
        json_t *object = json_target(&target->target, target->key);
        json_object_set_new(object, "driver_code_bytes",
                            json_integer((json_int_t)driver_code_bytes(listing, target)));
        json_array_append_new(targets, object);
    }
    KILN_EACH (const struct kiln_tuning, tuning, listing->library.tunings)
        if (kiln_tuning_has_macros(tuning))
            json_array_append_new(winners, winner_json(tuning));
        else
            json_array_append_new(tunings, tuning_json(tuning));
    KILN_EACH (struct program *, item, listing->library.programs) {
        const struct program *program = *item;
        json_t *variants = json_array();
        KILN_EACH (const struct kiln_variant, variant, program->variants)
            json_array_append_new(variants, variant_json(listing, variant));
        json_t *object = input_json(program);
        json_object_set_new(object, "kernels", json_texts(&program->found));
        json_object_set_new(object, "provides", json_texts(&program->record.provides));
        json_object_set_new(object, "source",
                            json_text(program->record.form == KILN_FORM_LINK
                                          ? ""
                                          : kiln_program_file(&program->record)));
        json_object_set_new(object, "candidates", json_texts(&program->record.candidates));
        json_object_set_new(object, "variants", variants);
        json_array_append_new(programs, object);
    }
    return json_pack("{so sI sI sb so so so so}", "bundle", json_text(listing->bundle->path),
                     "size", (json_int_t)listing->bundle->size, "level",
                     (json_int_t)listing->bundle->level, "no_source", listing->library.no_source,
                     "targets", targets, "programs", programs, "tunings", tunings, "winners",
                     winners);
}

static kiln_status read_listing(struct listing *listing, const char *path, kiln_error **error)
{
    struct library *library = &listing->library;
    kiln_status status = kiln_bundle_open(&library->bundle, path, error);
    const struct kiln_bundle *bundle = listing->bundle = library->bundle;
    if (status == KILN_OK)
        status = library_unpack(library, bundle, error);
    listing->damaged = status == KILN_OK && bundle->actual_size < bundle->size;
    KILN_EACH (struct program *, program, library->programs)
        kiln_texts_sort(&(*program)->found);
    for (uint64_t i = 0; status == KILN_OK && i < kiln_bundle_count(bundle, KILN_TARGETS); i++) {
        struct kiln_blob row;
        struct device target = {0};
        status = kiln_bundle_row(&row, bundle, KILN_TARGETS, i, error);
        if (status == KILN_OK)
            status = kiln_bundle_target_at(&target.target, bundle, i, &library->arena, error);
        target.key = row.key;
        PUSH(&library->arena, listing->targets, target);
    }
    return status;
}

static int run(struct cli *cli)
{
    struct listing listing = {.library.needs_no_source = true};
    kiln_error *error = NULL;
    const kiln_status status = read_listing(&listing, cli->operands.items[0], &error);
    if (status != KILN_OK)
        print_error(error);
    else if (cli_flag(cli, "json"))
        print_json(listing_json(&listing));
    else
        print_listing(&listing);
    if (listing.damaged)
        print_problem("%s has damaged entries: `kiln build` mends it", cli->operands.items[0]);
    library_release(&listing.library);
    return status == KILN_OK && !listing.damaged ? EXIT_DONE : EXIT_FAILED;
}

const struct command command_list = {
    .name = "list",
    .usage = "BUNDLE [OPTIONS]",
    .summary = "show what a bundle holds",
    .description = "Shows a bundle's targets, programs, kernels and variants. For each entry it\n"
                   "gives the size, whether it is finished, and the launches that have code of\n"
                   "their own. Needs no driver.\n",
    .options = (const struct cli_option[]){OPTION_JSON, {0}},
    .least_operands = 1,
    .most_operands = 1,
    .run = run,
};
