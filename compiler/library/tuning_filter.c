#include "compiler/library/tuning_filter.h"

#include "compiler/library/candidate_sets.h"
#include "compiler/print.h"
#include "runtime/core/opencl/profile.h"
#include "runtime/tune/group_use.h"
#include "runtime/tune/tunings.h"

struct group_use {
    const char *why;
};

const char *group_use_of(struct group_uses *uses, const struct program *program,
                         const struct kiln_variant *variant, const char *kernel)
{
    const struct kiln_key key =
        kiln_key_of_pair(KILN_KEY_LOCAL, variant->key, kiln_key_of_text(kernel));
    struct group_use *use = kiln_map_get(&uses->known, key);
    if (use)
        return use->why;
    struct kiln_arena scratch = {0};
    use = NEW(&uses->arena, struct group_use, 1);
    must_succeed(kiln_find_group_use(&use->why, program->text ? program->text : "",
                                     variant_options(program, variant, &scratch), kernel,
                                     &uses->arena) &&
                 kiln_map_put(&uses->known, key, use));
    kiln_arena_release(&scratch);
    return use->why;
}

void group_uses_release(struct group_uses *uses)
{
    kiln_map_release(&uses->known);
    kiln_arena_release(&uses->arena);
}

struct declared {
    const struct program *program;
    const struct kiln_variant *variant;
};

struct tuning_filter tuning_filter_open(const struct library *library)
{
    struct tuning_filter filter = {0};
    KILN_EACH (struct program *, program, library->programs)
        KILN_EACH (const struct kiln_variant, variant, (*program)->variants) {
            struct declared *declared = NEW(&filter.uses.arena, struct declared, 1);
            *declared = (struct declared){*program, variant};
            must_succeed(kiln_map_put(&filter.variants, variant->key, declared));
        }
    const struct candidate_sets candidate_sets = candidate_sets_of(library, &filter.uses.arena);
    KILN_EACH (struct candidate_set, set, candidate_sets)
        must_succeed(kiln_map_put(&filter.candidate_sets, set->key, set));
    return filter;
}

void tuning_filter_close(struct tuning_filter *filter)
{
    kiln_map_release(&filter->variants);
    kiln_map_release(&filter->candidate_sets);
    group_uses_release(&filter->uses);
}

bool tuning_filter_knows(const struct tuning_filter *filter, const struct kiln_tuning *tuning)
{
    if (!kiln_tuning_has_macros(tuning))
        return kiln_map_get(&filter->variants, tuning->variant) != NULL;
    const struct candidate_set *set = kiln_map_get(&filter->candidate_sets, tuning->variant);
    return set && candidate_set_member(set, tuning->macros);
}

static bool is_declared_size(const struct kiln_tuning *tuning, const struct kiln_variant *variant)
{
    KILN_EACH (const struct kiln_launch, launch, variant->launches)
        if (!strcmp(launch->kernel, tuning->kernel) &&
            kiln_size_equal(kiln_size_of_range(&launch->local), kiln_size_of_range(&tuning->local)))
            return true;
    return false;
}

bool tuning_filter_admit(struct tuning_filter *filter, struct kiln_tuning *tuning,
                         const char *origin)
{
    const struct declared *declared = kiln_map_get(&filter->variants, tuning->variant);
    if (kiln_tuning_has_macros(tuning))
        return true;
    const char *use =
        group_use_of(&filter->uses, declared->program, declared->variant, tuning->kernel);
    if (!use)
        tuning->proof = KILN_PROOF_SOURCE;
    else if (origin && !is_declared_size(tuning, declared->variant))
        print_warning("%s: the size %s could change the result of %s in %s, as %s: it is left out. "
                      "If you know it to be safe, give it the level `none` in the tuning file",
                      origin, kiln_range_to_text(&tuning->local).text, tuning->kernel,
                      variant_label(declared->variant, &filter->uses.arena), use);
    return !use;
}
