/* Listing the files below a folder. */
#include "compiler/tree.h"

#include "compiler/memory.h"
#include "tests/support/sandbox.h"

#include <criterion/criterion.h>
#include <fcntl.h>
#include <unistd.h>

static void plant(void)
{
    sandbox_enter();
    sandbox_write("top/b/c", "");
    sandbox_write("top/.hidden/d", "");
    sandbox_write("other/e", "");
    cr_assert(!symlink("../other", "top/a") && !symlink("..", "top/b/up") &&
              !symlink("nothing", "top/lost") && !symlink("top", "root"));
}

TestSuite(tree, .init = plant, .fini = sandbox_leave);

/* Each item as its name, its depth and a letter for its type. */
static const char *listed(const char *root, enum tree_view view)
{
    struct tree tree;
    cr_assert_eq(tree_list(&tree, root, view, &sandbox_arena, NULL), KILN_OK);
    const char *text = "";
    KILN_EACH (const struct tree_item, item, tree) {
        cr_assert(!faccessat(AT_FDCWD, item->path, F_OK, AT_SYMLINK_NOFOLLOW), "%s", item->path);
        text =
            FORMAT(&sandbox_arena, "%s%s:%u%c ", text, item->name, item->depth, "fdls"[item->type]);
    }
    return text;
}

Test(tree, as_stored_follows_only_the_root)
{
    const char *all = ":0d .hidden:1d .hidden/d:2f a:1l b:1d b/c:2f b/up:2l lost:1l ";
    cr_assert_str_eq(listed("root", TREE_STORED), all);
    cr_assert_str_eq(listed("top/", TREE_STORED), all);
    cr_assert_str_eq(listed("top/b/c", TREE_STORED), ":0f ");
}

Test(tree, as_seen_follows_links_that_lead_on)
{
    cr_assert_str_eq(listed("top", TREE_VISIBLE), ":0d a:1d a/e:2f b:1d b/c:2f b/up:2l lost:1l ");
}

Test(tree, a_missing_root_is_named)
{
    struct tree tree;
    kiln_error *error = NULL;
    cr_assert_eq(tree_list(&tree, "absent", TREE_VISIBLE, &sandbox_arena, &error), KILN_ERROR_IO);
    cr_assert_str_eq(kiln_error_message(error), "cannot read absent: No such file or directory");
    cr_assert_eq(tree.count, 0);
    kiln_error_free(error);
}
