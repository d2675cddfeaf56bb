#include "compiler/build/depfile.h"

#include "cache/fail.h"
#include "cache/file.h"
#include "compiler/library/places.h"

#include <dirent.h>
#include <glob.h>
#include <stdlib.h>
#include <unistd.h>

/* Make has no escape for these. */
#define UNREADABLE "\n\r\t;|=\\"

/* Ninja ends a name at these or Make takes them for a pattern, and their escapes differ. */
#define DISPUTED "\"&'*<>?^`%"

/* Make reads [x] as a pattern. Ninja has no escape for it, and a pattern with no match stays. */
static bool hidden_by_pattern(const char *name)
{
    glob_t found;
    if (!strchr(name, '[') || glob(name, GLOB_NOSORT, NULL, &found))
        return false;
    const bool itself =
        texts_contain(&(struct kiln_texts){(const char **)found.gl_pathv, found.gl_pathc}, name);
    globfree(&found);
    return !itself;
}

static kiln_status add_name(struct kiln_buffer *out, const char *name, kiln_error **error)
{
    const char *odd = hidden_by_pattern(name) ? "[" : strpbrk(name, UNREADABLE);
    if (odd)
        return KILN_FAIL(error, KILN_ERROR_ARGUMENT,
                         "a depfile cannot name %s: Make would misread its '%c'", name, *odd);
    for (; *name; name++)
        kiln_buffer_format(out, "%s%c",
                           *name == '$'           ? "$"
                           : strchr(" #:", *name) ? "\\"
                                                  : "",
                           *name);
    return KILN_OK;
}

/* Make expands a first `~`, and reads a last `)` as an archive's member. */
static bool is_portable(const char *name)
{
    for (const char *at = name; *at; at++)
        if ((unsigned char)*at < ' ' || *at == '\x7f' || strchr(UNREADABLE DISPUTED, *at))
            return false;
    const char *bare = name + strspn(name, "./");
    return *name && *bare != '~' && !strchr("): ", name[strlen(name) - 1]);
}

/* Removes only what add_link() makes. */
static void remove_links(const char *folder)
{
    DIR *listing = opendir(folder);
    if (!listing)
        return;
    for (const struct dirent *item; (item = readdir(listing));) {
        struct kiln_key key;
        char first;
        if (kiln_key_from_text(&key, item->d_name) && !item->d_name[2 * sizeof key.bytes] &&
            readlinkat(dirfd(listing), item->d_name, &first, 1) > 0)
            unlinkat(dirfd(listing), item->d_name, 0);
    }
    closedir(listing);
}

/* Both tools take a link's time from its file, and find it missing when that is. */
static kiln_status add_link(const char **name, const char *folder, struct kiln_arena *arena,
                            kiln_error **error)
{
    char *here = getcwd(NULL, 0);
    if (!here)
        return KILN_FAIL_ERRNO(error, "find", "the current folder");
    const char *file = path_from(FORMAT(arena, "%s/", here), *name, arena);
    free(here);
    *name = FORMAT(arena, "%s/%s", folder, kiln_key_to_text(kiln_key_of_text(*name)).text);
    if (!kiln_file_make_parents(*name, strlen(folder) - 1, 0777) || symlink(file, *name))
        return KILN_FAIL_ERRNO(error, "make the link", *name);
    return KILN_OK;
}

/* Sorts the inputs, and puts links in place of the awkward ones if the links' names are any better.
 */
static kiln_status choose_names(struct kiln_texts *out, struct kiln_texts inputs, const char *path,
                                struct kiln_arena *arena, kiln_error **error)
{
    KILN_EACH (const char *, input, inputs)
        PUSH(arena, *out, *input);
    kiln_texts_sort(out);
    const char *folder = FORMAT(arena, "%s.links", path);
    remove_links(folder);
    kiln_status status = KILN_OK;
    KILN_EACH (const char *, name, *out)
        if (status == KILN_OK && !is_portable(*name) && is_portable(folder))
            status = add_link(name, folder, arena, error);
    return status;
}

kiln_status depfile_make(struct kiln_buffer *out, const char *path, const char *target,
                         struct kiln_texts inputs, kiln_error **error)
{
    struct kiln_arena arena = {0};
    struct kiln_texts names = {0};
    kiln_status status = add_name(out, target, error);
    if (status == KILN_OK)
        status = choose_names(&names, inputs, path, &arena, error);
    kiln_buffer_add_text(out, ":");
    for (size_t i = 0; status == KILN_OK && i < names.count; i++) {
        kiln_buffer_add_text(out, " \\\n  ");
        status = add_name(out, names.items[i], error);
    }
    kiln_buffer_add_text(out, "\n");
    /* With an empty rule of its own, an input that has been deleted does not stop Make. */
    for (size_t i = 0; status == KILN_OK && i < names.count; i++) {
        status = add_name(out, names.items[i], error);
        kiln_buffer_add_text(out, ":\n");
    }
    must_succeed(!out->failed);
    kiln_arena_release(&arena);
    return status;
}
