#include "cache/branches.h"

#include "cache/scan.h"

struct macro {
    const struct kiln_branch *defined_in; /* surely defined while this arm is open */
    const struct kiln_header *definer;
    bool several_definers;
    bool ever_undefined;
};

static struct kiln_key key_of_macro(const char *name)
{
    return kiln_key_of_bytes(
        (struct kiln_bytes){(const uint8_t *)name, kiln_identifier_length(name)});
}

static struct macro *note_macro(struct kiln_branches *branches, const char *name)
{
    const struct kiln_key key = key_of_macro(name);
    struct macro *macro = kiln_map_get(&branches->macros, key);
    if (macro)
        return macro;
    macro = kiln_arena_array(branches->arena, 1, sizeof *macro);
    if (macro && kiln_map_put(&branches->macros, key, macro))
        return macro;
    branches->failed = true;
    return NULL;
}

static bool is_defined(const struct macro *macro)
{
    return macro && macro->defined_in && !macro->defined_in->closed;
}

bool kiln_branches_defined(const struct kiln_branches *branches, const char *name)
{
    return is_defined(kiln_map_get(&branches->macros, key_of_macro(name)));
}

void kiln_branches_define(struct kiln_branches *branches, const char *name,
                          const struct kiln_header *file)
{
    struct macro *macro = note_macro(branches, name);
    if (!macro)
        return;
    macro->several_definers |= macro->definer && macro->definer != file;
    macro->definer = file;
    if (is_defined(macro))
        return;
    /* After an #undef, "the guarded body ran earlier" no longer means that this is defined. */
    macro->defined_in = branches->current;
    while (macro->defined_in->certain && !macro->ever_undefined)
        macro->defined_in = macro->defined_in->parent;
}

void kiln_branches_undefine(struct kiln_branches *branches, const char *name)
{
    struct macro *macro = note_macro(branches, name);
    if (macro) {
        macro->defined_in = NULL;
        macro->ever_undefined = true;
    }
}

/* Whether only `file` can have defined its guard. */
static bool owns_guard(const struct kiln_branches *branches, const char *name,
                       const struct kiln_header *file)
{
    const struct macro *macro = kiln_map_get(&branches->macros, key_of_macro(name));
    if (macro && (macro->several_definers || (macro->definer && macro->definer != file)))
        return false;
    const size_t length = kiln_identifier_length(name);
    for (const char *at = branches->options; *at;) {
        at += strncmp(at, "-D", 2) ? 0 : 2;
        const size_t word = kiln_identifier_length(at);
        if (word == length && !memcmp(at, name, length))
            return false;
        at += word ? word : *at != 0;
    }
    return true;
}

void kiln_branches_open(struct kiln_branches *branches, const char *absent,
                        const struct kiln_header *guarded)
{
    struct kiln_branch *branch = kiln_arena_array(branches->arena, 1, sizeof *branch);
    if (!branch) {
        branches->failed = true;
        return;
    }
    branch->parent = branches->current;
    branch->dead = branch->parent->dead || (absent && kiln_branches_defined(branches, absent));
    branch->certain = absent && guarded && !branch->dead && owns_guard(branches, absent, guarded);
    branches->current = branch;
}

void kiln_branches_close(struct kiln_branches *branches)
{
    branches->current->closed = true;
    branches->current = branches->current->parent;
}
