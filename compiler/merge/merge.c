/* One pass over the inputs joins their libraries and chooses among entries; a second one copies. */
#include "compiler/merge/merge.h"

#include "cache/bundle/remembered.h"
#include "cache/fail.h"
#include "compiler/cache/cached.h"
#include "compiler/inspect/entry.h"
#include "compiler/match.h"
#include "compiler/print.h"

/* Where an entry will come from. */
struct choice {
    const struct merge_input *input;
    enum kiln_entry_state state;
    struct kiln_key recipe;
    struct kiln_key variant, target;
};

void merge_release(struct merge *merge)
{
    kiln_map_release(&merge->seen);
    kiln_map_release(&merge->tunings);
    kiln_map_release(&merge->targets);
    kiln_map_release(&merge->choices);
    kiln_map_release(&merge->built);
    joined_code_release(&merge->driver_code);
    stripper_release(&merge->stripper);
    library_release(&merge->library);
}

static bool matches_any(struct merge *merge, const struct kiln_texts *texts,
                        const struct kiln_target *target, struct kiln_key key)
{
    bool any = false;
    KILN_EACH (const char *, text, *texts)
        if (target_is_named(target, key, *text)) {
            texts_add(&merge->matched, *text, &merge->library.arena);
            any = true;
        }
    return any;
}

static kiln_status take_target(struct merge *merge, const struct kiln_bundle *bundle,
                               uint64_t position, struct kiln_writer *writer, kiln_error **error)
{
    struct kiln_arena arena = {0};
    struct kiln_target target;
    struct kiln_blob row;
    kiln_status status = kiln_bundle_row(&row, bundle, KILN_TARGETS, position, error);
    if (status == KILN_OK)
        status = kiln_bundle_target_at(&target, bundle, position, &arena, error);
    if (status == KILN_OK) {
        const bool kept = !merge->keep.count || matches_any(merge, &merge->keep, &target, row.key);
        if (!matches_any(merge, &merge->drop, &target, row.key) && kept) {
            must_succeed(kiln_map_put(&merge->targets, row.key, merge));
            joined_code_add(&merge->driver_code, bundle, row.key);
            status = kiln_writer_copy(writer, KILN_TARGETS, bundle, &row, error);
        }
    }
    kiln_arena_release(&arena);
    return status;
}

static unsigned worth(enum kiln_entry_state state)
{
    return state == KILN_ENTRY_FINISHED      ? 3
           : state == KILN_ENTRY_SPECIALISED ? 2
                                             : state == KILN_ENTRY_PLAIN;
}

/* Returns whether the two are equally good but were built otherwise. Mere bytes may differ. */
static bool choose(struct merge *merge, const struct kiln_entry *entry,
                   const struct merge_input *input)
{
    const struct kiln_key key = kiln_entry_key(entry->variant, entry->target);
    struct choice *choice = kiln_map_get(&merge->choices, key);
    if (choice && worth(choice->state) >= worth(entry->state))
        return !input->cached && worth(entry->state) && choice->state == entry->state &&
               !kiln_key_equal(choice->recipe, entry->recipe);
    if (!choice)
        choice = NEW(&merge->library.arena, struct choice, 1);
    *choice = (struct choice){input, entry->state, entry->recipe, entry->variant, entry->target};
    must_succeed(kiln_map_put(&merge->choices, key, choice) &&
                 kiln_map_put(&merge->built, entry->variant, choice));
    return false;
}

static kiln_status choose_entries(struct merge *merge, const struct kiln_bundle *bundle,
                                  const struct merge_input *input, kiln_error **error)
{
    size_t differing = 0;
    kiln_status status = KILN_OK;
    for (uint64_t i = 0; status == KILN_OK && i < kiln_bundle_count(bundle, KILN_ENTRIES); i++) {
        struct kiln_arena arena = {0};
        struct kiln_entry entry;
        status = kiln_bundle_entry_at(&entry, bundle, i, &arena, error);
        if (status == KILN_OK && kiln_map_get(&merge->targets, entry.target)) {
            /* Where finishing gives only driver code, no input's is lost. */
            const bool joined = joined_code_add(&merge->driver_code, bundle,
                                                kiln_entry_key(entry.variant, entry.target));
            differing += choose(merge, &entry, input) && !joined;
        }
        kiln_arena_release(&arena);
    }
    if (differing)
        print_warning("%s: an earlier input has %zu of the same binaries, built for other launches "
                      "or with other settings; the earlier ones are kept",
                      input->path, differing);
    return status;
}

/* A cache entry lists its kernels only beside its binary, or until it has one in its variant. */
static kiln_status unpack_cached(struct library *library, kiln_error **error)
{
    struct cached cached;
    kiln_status status = cached_read(&cached, library->bundle, &library->arena, error);
    if (status == KILN_OK)
        status = library_unpack(library, library->bundle, error);
    for (size_t i = 0; status == KILN_OK && i < cached.entry.kernels.count; i++)
        PUSH(&library->arena, library->programs.items[0]->found,
             cached.entry.kernels.items[i].name);
    for (size_t i = 0;
         status == KILN_OK && !cached.entry.kernels.count && i < cached.variant.kernels.count; i++)
        PUSH(&library->arena, library->programs.items[0]->found, cached.variant.kernels.items[i]);
    return status;
}

static kiln_status take(struct merge *merge, const struct library *other, struct merge_input *input,
                        struct kiln_writer *writer, kiln_error **error)
{
    const struct kiln_bundle *bundle = other->bundle;
    const size_t conflicts = merge_report_conflicts(merge, other, input);
    merge->conflicts += input->cached ? 0 : conflicts;
    if (conflicts)
        return KILN_OK;
    input->left_out = false;
    input->id = bundle->id;
    if (other->no_source)
        merge->without_source = input->path;
    else
        merge->with_source = input->path;
    kiln_status status = merge_library(merge, other, input, error);
    for (uint64_t i = 0; status == KILN_OK && i < kiln_bundle_count(bundle, KILN_TARGETS); i++)
        status = take_target(merge, bundle, i, writer, error);
    return status == KILN_OK ? choose_entries(merge, bundle, input, error) : status;
}

static kiln_status open_input(struct kiln_bundle **out, const struct merge_input *input,
                              kiln_error **error)
{
    return input->cached ? kiln_local_open(out, input->path, error)
                         : kiln_bundle_open(out, input->path, error);
}

static kiln_status survey(struct merge *merge, struct merge_input *input,
                          struct kiln_writer *writer, kiln_error **error)
{
    struct library other = {.needs_no_source = true};
    input->left_out = true;
    kiln_status status = open_input(&other.bundle, input, error);
    if (status == KILN_OK)
        status = input->cached ? unpack_cached(&other, error)
                               : library_unpack(&other, other.bundle, error);
    if (status == KILN_OK) {
        status = take(merge, &other, input, writer, error);
    } else if (input->cached) {
        print_warning("a cache entry is left out: %s", kiln_error_message(*error));
        kiln_error_free(*error);
        *error = NULL;
        status = KILN_OK;
    }
    library_release(&other);
    return status;
}

/* The driver's code goes with its target, and sections that this Kiln does not know go whole. */
static kiln_status copy_section(const struct merge *merge, const struct kiln_bundle *bundle,
                                const struct kiln_index *index, bool strip,
                                struct kiln_writer *writer, kiln_error **error)
{
    const enum kiln_section section = index->section;
    const bool by_target = section == KILN_DRIVER_CODE;
    const bool known = kiln_section_rank(section) < KILN_MAX_SECTIONS || section == LIMITS_SECTION;
    /* No unknown section survives stripping: it might hold source. */
    if (!by_target && (strip || index->internal || known))
        return KILN_OK;
    kiln_status status = KILN_OK;
    for (uint64_t i = 0; status == KILN_OK && i < kiln_bundle_count(bundle, section); i++) {
        struct kiln_blob row;
        status = kiln_bundle_row(&row, bundle, section, i, error);
        if (status == KILN_OK && (!by_target || kiln_map_get(&merge->targets, row.key)))
            status = kiln_writer_copy(writer, section, bundle, &row, error);
    }
    return status;
}

static kiln_status copy_entry(struct merge *merge, const struct kiln_bundle *bundle,
                              const struct choice *choice, bool strip, struct kiln_writer *writer,
                              kiln_error **error)
{
    struct kiln_arena arena = {0};
    struct request stored;
    struct packed_entry packed;
    kiln_status status =
        entry_read_listed(&stored, bundle, choice->variant, choice->target, &arena, error);
    if (status == KILN_OK && !strip)
        status = entry_copy(writer, bundle, &stored, error);
    else if (status == KILN_OK &&
             !(status = strip_stored(&packed, &merge->stripper, bundle, &stored, &arena, error)))
        status = kiln_writer_add_entry(writer, &packed.entry, packed.binary, packed.spare, error);
    kiln_arena_release(&arena);
    return status;
}

/* It is opened again, since there may be more inputs than descriptors. */
static kiln_status copy(struct merge *merge, const struct merge_input *input,
                        struct kiln_writer *writer, kiln_error **error)
{
    struct kiln_bundle *bundle;
    kiln_status status = open_input(&bundle, input, error);
    if (status != KILN_OK)
        return status;
    if (bundle->id != input->id)
        status =
            KILN_FAIL(error, KILN_ERROR_IO, "%s changed during the merge: try again", input->path);
    kiln_writer_set_origin(writer, input->path);
    const bool strip = merge->no_source && !kiln_bundle_remembers(bundle, KILN_NO_SOURCE);
    for (uint64_t i = 0; status == KILN_OK && i < kiln_bundle_count(bundle, KILN_ENTRIES); i++) {
        struct kiln_blob row;
        status = kiln_bundle_row(&row, bundle, KILN_ENTRIES, i, error);
        const struct choice *choice = status ? NULL : kiln_map_get(&merge->choices, row.key);
        if (choice && choice->input == input)
            status = copy_entry(merge, bundle, choice, strip, writer, error);
    }
    for (uint32_t i = 0; status == KILN_OK && i < bundle->index_count; i++)
        status = copy_section(merge, bundle, &bundle->indexes[i], strip, writer, error);
    kiln_writer_set_origin(writer, NULL);
    kiln_bundle_close(bundle);
    return status;
}

static kiln_status check_choices(const struct merge *merge, kiln_error **error)
{
    if (merge->conflicts)
        return KILN_FAIL(error, KILN_ERROR_FORMAT,
                         "%zu conflict%s: build the inputs from one version of the library, or "
                         "keep them apart and list them all in KILN_BUNDLE",
                         merge->conflicts, plural(merge->conflicts));
    if (merge->with_source && merge->without_source && !merge->no_source)
        return KILN_FAIL(error, KILN_ERROR_ARGUMENT,
                         "%s was built with --no-source, and %s has source: give --no-source, or "
                         "keep them apart and list both in KILN_BUNDLE",
                         merge->without_source, merge->with_source);
    KILN_EACH (const char *, text, merge->keep)
        if (!texts_contain(&merge->matched, *text))
            return KILN_FAIL(error, KILN_ERROR_NOT_FOUND,
                             "--keep \"%s\" matches no target: see `kiln list`", *text);
    KILN_EACH (const char *, text, merge->drop)
        if (!texts_contain(&merge->matched, *text))
            print_warning("--drop \"%s\" matches no target", *text);
    return KILN_OK;
}

static void warn_of_gaps(const struct merge *merge)
{
    size_t lacking = 0;
    KILN_EACH (struct program *, program, merge->library.programs)
        KILN_EACH (const struct kiln_variant, variant, (*program)->variants)
            lacking += !variant->optional && !variant->candidate &&
                       !kiln_map_get(&merge->built, variant->key);
    if (lacking && merge->targets.count)
        print_warning("%zu variant%s no entry for any target: is a shard missing?", lacking,
                      lacking == 1 ? " has" : "s have");
}

kiln_status merge_bundles(struct merge *merge, struct kiln_writer *writer, kiln_error **error)
{
    kiln_status status = KILN_OK;
    for (size_t i = 0; status == KILN_OK && i < merge->inputs.count; i++)
        status = survey(merge, &merge->inputs.items[i], writer, error);
    if (status == KILN_OK)
        status = check_choices(merge, error);
    if (status == KILN_OK)
        warn_of_gaps(merge);
    if (status == KILN_OK)
        status = joined_code_write(&merge->driver_code, writer, error);
    for (size_t i = 0; status == KILN_OK && i < merge->inputs.count; i++)
        if (!merge->inputs.items[i].left_out)
            status = copy(merge, &merge->inputs.items[i], writer, error);
    merge->library.no_source = merge->no_source || merge->without_source;
    return status == KILN_OK ? library_pack(&merge->library, writer, error) : status;
}
