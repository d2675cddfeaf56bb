#include "compiler/library/sources.h"

#include "cache/file.h"
#include "compiler/library/names.h"

struct planner {
    struct source_files files;
    struct kiln_map taken;
    struct kiln_map shared; /* names by contents */
};

static struct kiln_key key_of_program(const struct program *program)
{
    return kiln_key_of_bytes((struct kiln_bytes){(const uint8_t *)&program, sizeof program});
}

/* A relative name with no `..` in it, which no other file of the folder has. */
static char *free_name(struct planner *planner, const struct program *program)
{
    struct kiln_arena *arena = &planner->files.arena;
    const bool module = program->record.form == KILN_FORM_IL;
    const char *suffix = module ? "spv" : "cl";
    char *name = FORMAT(arena, "%s", kiln_program_file(&program->record));
    kiln_name_tidy(name);
    for (char *part = name; !strncmp(part, "..", 2) && strchr("/", part[2]);
         part += 2 + (part[2] != 0))
        memset(part, '_', 2);
    if (!*name || !strcmp(kiln_base_name(name), "__") || !strcmp(name, "kiln.yaml") ||
        !strcmp(name, "kiln.yml") || !strcmp(name, LIBRARY_TUNING_FILE) ||
        name_is_module(name) != module)
        name = FORMAT(arena, "%s_.%s", name, suffix);
    char *chosen = name;
    for (unsigned copy = 2; !set_add(&planner->taken, kiln_key_of_text(chosen)); copy++)
        chosen = FORMAT(arena, "%s-%u.%s", name, copy, suffix);
    return chosen;
}

/* Those that have another name than their file's may share it. */
static char *file_for(struct planner *planner, const struct program *program, bool may_share)
{
    const struct kiln_key contents = program->record.source.at[KILN_POSITIONS_FILES];
    char *name = may_share ? kiln_map_get(&planner->shared, contents) : NULL;
    if (name)
        return name;
    if (program->in_place) {
        name = FORMAT(&planner->files.arena, "%s", kiln_program_file(&program->record));
    } else {
        name = free_name(planner, program);
        PUSH(&planner->files.arena, planner->files.unwritten,
             (struct source_file){name, program_contents(program)});
    }
    must_succeed(kiln_map_put(&planner->shared, contents, name));
    return name;
}

struct source_files source_files_plan(const struct library *library)
{
    struct planner planner = {.files = {.arena = {0}}};
    struct kiln_arena *arena = &planner.files.arena;
    KILN_EACH (struct program *, program, library->programs) {
        const struct programs parts = program_parts(*program, arena);
        KILN_EACH (struct program *, item, parts) {
            const struct program *part = *item;
            if (part->record.form == KILN_FORM_LINK)
                continue;
            const bool may_share =
                !part->in_place && (part != *program || program_is_renamed(part));
            char *name = file_for(&planner, part, may_share);
            set_add(&planner.taken, kiln_key_of_text(name));
            must_succeed(kiln_map_put(&planner.files.names, key_of_program(part), name));
        }
    }
    kiln_map_release(&planner.taken);
    kiln_map_release(&planner.shared);
    return planner.files;
}

const char *source_file_of(const struct source_files *files, const struct program *program)
{
    return kiln_map_get(&files->names, key_of_program(program));
}

void source_files_release(struct source_files *files)
{
    kiln_map_release(&files->names);
    kiln_arena_release(&files->arena);
}
