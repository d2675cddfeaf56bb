#include "runtime/tune/comments.h"

struct kiln_comment {
    const char *text;
    bool beside, printed;
    struct kiln_comment *next;
    struct kiln_comment *sibling; /* the next of its line, in a ring; the map holds the last */
};

bool kiln_comments_add(struct kiln_comments *comments, const char *text, bool beside)
{
    struct kiln_comment *comment = kiln_arena_array(&comments->arena, 1, sizeof *comment);
    if (!comment || !(comment->text = kiln_arena_text(&comments->arena, text, strlen(text))))
        return false;
    comment->beside = beside;
    if (comments->last)
        comments->last->next = comment;
    else
        comments->first = comment;
    comments->last = comment;
    if (!comments->unanchored)
        comments->unanchored = comment;
    return true;
}

bool kiln_comments_anchor(struct kiln_comments *comments, struct kiln_key anchor)
{
    for (; comments->unanchored; comments->unanchored = comments->unanchored->next) {
        struct kiln_comment *comment = comments->unanchored;
        struct kiln_comment *last = kiln_map_get(&comments->by_anchor, anchor);
        if (!kiln_map_put(&comments->by_anchor, anchor, comment))
            return false;
        comment->sibling = last ? last->sibling : comment;
        if (last)
            last->sibling = comment;
    }
    return true;
}

void kiln_comments_rewind(struct kiln_comments *comments)
{
    for (struct kiln_comment *comment = comments->first; comment; comment = comment->next)
        comment->printed = false;
}

/* A line that came twice may have had two comments beside it. Only the last can stay there. */
void kiln_comments_print_above(struct kiln_buffer *out, struct kiln_comments *comments,
                               struct kiln_key anchor)
{
    struct kiln_comment *last = kiln_map_get(&comments->by_anchor, anchor);
    if (!last)
        return;
    for (struct kiln_comment *comment = last->sibling;
         !comment->printed && !(comment == last && last->beside); comment = comment->sibling) {
        kiln_buffer_format(out, "%s\n", comment->text);
        comment->printed = true;
    }
}

void kiln_comments_end_line(struct kiln_buffer *out, struct kiln_comments *comments,
                            struct kiln_key anchor)
{
    struct kiln_comment *last = kiln_map_get(&comments->by_anchor, anchor);
    if (last && !last->printed) {
        kiln_buffer_format(out, " %s", last->text);
        last->printed = true;
    }
    kiln_buffer_add_text(out, "\n");
}

void kiln_comments_print_rest(struct kiln_buffer *out, const struct kiln_comments *comments)
{
    for (const struct kiln_comment *comment = comments->first; comment; comment = comment->next)
        if (!comment->printed)
            kiln_buffer_format(out, "%s\n", comment->text);
}

void kiln_comments_release(struct kiln_comments *comments)
{
    kiln_map_release(&comments->by_anchor);
    kiln_arena_release(&comments->arena);
    *comments = (struct kiln_comments){0};
}
