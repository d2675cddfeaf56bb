#include "compiler/library/places.h"

#include "cache/source/replay.h"
#include "cache/system.h"

#include <stdlib.h>

const char *base_of(const char *path, struct kiln_arena *arena)
{
    const char *slash = strrchr(path, '/');
    return FORMAT(arena, "%.*s", slash ? (int)(slash + 1 - path) : 0, path);
}

const char *path_from(const char *base, const char *written, struct kiln_arena *arena)
{
    return FORMAT(arena, "%s%s", *written == '/' ? "" : base, written);
}

struct kiln_place place_of(const char *base, const char *written, struct kiln_arena *arena)
{
    char *name = FORMAT(arena, "%s", written);
    kiln_name_tidy(name);
    if (*written != '/')
        return (struct kiln_place){FORMAT(arena, "%s%s", base, written), name};
    const char *slash = strrchr(name, '/');
    return (struct kiln_place){written, slash ? slash + 1 : name};
}

/* With no link or `..` in it; as it is if there is no such file. */
static const char *real_path(const char *path, struct kiln_arena *arena)
{
    char *real = realpath(path, NULL);
    const char *copy = FORMAT(arena, "%s", real ? real : path);
    free(real);
    return copy;
}

/* The rest of a real path after the library's folder, or NULL if it lies outside. */
static const char *inside(const char *base, const char *real, struct kiln_arena *arena)
{
    const char *root = real_path(*base ? base : ".", arena);
    const size_t length = strlen(root);
    if (strncmp(real, root, length) || !strchr("/", real[length]))
        return NULL;
    return real + length + (real[length] != 0);
}

struct kiln_place added_place(const char *base, const char *written, struct kiln_arena *arena)
{
    const char *real = real_path(written, arena), *rest = inside(base, real, arena);
    return (struct kiln_place){written, place_of("", rest ? rest : real, arena).name};
}

/* Zero if there is no such file. */
static struct kiln_file_id id_of(const char *path)
{
    struct kiln_file_info info;
    return kiln_system_stat(&info, path) ? info.id : (struct kiln_file_id){0};
}

static bool same_id(struct kiln_file_id a, struct kiln_file_id b)
{
    return a.device == b.device && a.inode == b.inode;
}

enum standing {
    IN_LIBRARY, /* the name, from the library's folder, leads to the same file */
    OUTSIDE,    /* it leads nowhere */
    AMBIGUOUS
};

static enum standing take_name(struct library *library, const char *base, struct kiln_place place)
{
    struct kiln_arena arena = {0};
    const struct kiln_file_id id = id_of(place.path);
    const struct kiln_file_id there = id_of(FORMAT(&arena, "%s./%s", base, place.name));
    kiln_arena_release(&arena);
    if (!*place.path || same_id(id, there))
        return IN_LIBRARY;

    const struct kiln_key key = kiln_key_of_text(place.name);
    struct kiln_file_id *holder = kiln_map_get(&library->outside, key);
    if (there.inode || (holder && !same_id(*holder, id)))
        return AMBIGUOUS;
    if (!holder) {
        holder = NEW(&library->arena, struct kiln_file_id, 1);
        *holder = id;
        must_succeed(kiln_map_put(&library->outside, key, holder));
    }
    return OUTSIDE;
}

struct listed_files {
    struct kiln_stand_in base;
    const struct kiln_flat_source *flat;
};

static kiln_status read_listed(struct kiln_bytes *out, const struct kiln_stand_in *self,
                               const char *name, kiln_error **error)
{
    (void)error;
    KILN_EACH (const struct kiln_flat_file, file,
               ((const struct listed_files *)self)->flat->files) {
        if (!strcmp(file->place.name, name)) {
            *out = kiln_text_bytes(file->text);
            return KILN_OK;
        }
    }
    return KILN_ERROR_NOT_FOUND;
}

static enum standing worse(enum standing a, enum standing b)
{
    return a > b ? a : b;
}

bool take_short_names(struct library *library, const char *base,
                      const struct kiln_flatten_input *input, const struct kiln_flat_source *flat)
{
    enum standing worst = IN_LIBRARY;
    KILN_EACH (const struct kiln_place, folder, input->folders)
        worst = worse(worst, take_name(library, base, *folder));
    KILN_EACH (const struct kiln_flat_file, file, flat->files)
        worst = worse(worst, take_name(library, base, file->place));
    if (worst != OUTSIDE)
        return worst == IN_LIBRARY;

    /* A name that is unique may still answer a search that found nothing on the disk. */
    const struct listed_files files = {{read_listed}, flat};
    struct kiln_flatten_input by_name = *input;
    by_name.stand_in = &files.base;
    bool replays;
    must_succeed(!kiln_replays(&replays, by_name, &flat->keys, NULL));
    return replays;
}

/* Folders outside the library are numbered as they are met, past names that it has. */
static const char *literal_folder(struct library *library, const char *base, const char *path)
{
    struct kiln_arena *arena = &library->arena;
    const char *real = real_path(*path ? path : ".", arena), *rest = inside(base, real, arena);
    if (rest)
        return *rest ? FORMAT(arena, KILN_LITERAL_NAME "%s", rest) : ".";
    struct kiln_place place = {real, ""};
    for (unsigned number = 1;; number++) {
        place.name = FORMAT(arena, "outside-%u", number);
        if (take_name(library, base, place) != AMBIGUOUS)
            return FORMAT(arena, KILN_LITERAL_NAME "%s", place.name);
    }
}

/* A folder that a manifest reaches by a relative path keeps it, so a kernel path can reach it too.
 */
static const char *literal_name(struct library *library, const char *base, const char *path)
{
    struct kiln_arena *arena = &library->arena;
    const char *written = path + strlen(base);
    if (!strncmp(path, base, strlen(base)) && *written != '/')
        return *written ? FORMAT(arena, KILN_LITERAL_NAME "%s", written) : ".";
    return literal_folder(library, base, path);
}

void use_literal_names(struct kiln_flatten_input *input, struct library *library, const char *base)
{
    struct kiln_arena *arena = &library->arena;
    input->literal_names = true;
    KILN_EACH (struct kiln_place, folder, input->folders)
        folder->name = literal_name(library, base, folder->path);
    const char *home = base_of(input->file.path, arena);
    const char *name = literal_name(library, base, home);
    input->file.name = FORMAT(arena, "%s%s%s", name, name[strlen(name) - 1] == '/' ? "" : "/",
                              input->file.path + strlen(home));
}
