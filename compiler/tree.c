#include "compiler/tree.h"

#include "cache/buffer.h"
#include "cache/fail.h"
#include "compiler/memory.h"

#include <errno.h>

struct walk {
    struct tree *tree;
    enum tree_view view;
    struct kiln_arena *arena;
    kiln_status status;
    kiln_error **error;
};

struct ancestor {
    struct kiln_file_id id;
    const struct ancestor *parent;
};

static void note_unreadable(struct walk *walk, const char *path)
{
    if (walk->status == KILN_OK)
        walk->status = KILN_FAIL_ERRNO(walk->error, "read", path);
}

static struct kiln_texts names_in(struct walk *walk, const char *folder)
{
    struct kiln_texts names = {0};
    struct kiln_listing *listing = kiln_system_listing_open(folder);
    if (!listing) {
        note_unreadable(walk, folder);
        return names;
    }
    for (const char *name; (name = kiln_system_listing_next(listing));)
        if (walk->view == TREE_VISIBLE ? *name != '.' : strcmp(name, ".") && strcmp(name, ".."))
            PUSH(walk->arena, names, FORMAT(walk->arena, "%s", name));
    kiln_system_listing_close(listing);
    kiln_texts_sort(&names);
    return names;
}

static bool is_among(struct kiln_file_id id, const struct ancestor *ancestor)
{
    for (; ancestor; ancestor = ancestor->parent)
        if (id.device == ancestor->id.device && id.inode == ancestor->id.inode)
            return true;
    return false;
}

static void visit(struct walk *walk, struct tree_item item, const struct ancestor *parent)
{
    struct kiln_file_info info;
    const bool followed = (walk->view == TREE_VISIBLE || !parent) &&
                          kiln_system_stat(&info, item.path) && !is_among(info.id, parent);
    if (!followed && !kiln_system_lstat(&info, item.path)) {
        /* What was removed since its folder was listed is simply not there. */
        if (errno != ENOENT || !parent)
            note_unreadable(walk, item.path);
        return;
    }
    item.type = info.type;
    PUSH(walk->arena, *walk->tree, item);
    if (info.type != KILN_FILE_FOLDER || is_among(info.id, parent))
        return;

    const struct ancestor self = {info.id, parent};
    const char *slash = item.path[strlen(item.path) - 1] == '/' ? "" : "/";
    const size_t root_length =
        parent ? (size_t)(item.name - item.path) : strlen(item.path) + strlen(slash);
    const struct kiln_texts names = names_in(walk, item.path);
    KILN_EACH (const char *, name, names) {
        const char *path = FORMAT(walk->arena, "%s%s%s", item.path, slash, *name);
        visit(walk, (struct tree_item){path, path + root_length, .depth = item.depth + 1}, &self);
    }
}

kiln_status tree_list(struct tree *out, const char *root, enum tree_view view,
                      struct kiln_arena *arena, kiln_error **error)
{
    *out = (struct tree){0};
    struct walk walk = {out, view, arena, KILN_OK, error};
    visit(&walk, (struct tree_item){.path = FORMAT(arena, "%s", root), .name = ""}, NULL);
    return walk.status;
}
