#include "compiler/library/editor.h"

#include <stdlib.h>
#include <yaml.h>

struct edit {
    size_t at, removed;
    const char *text;
    size_t order; /* among those at one place */
};

static void replace(struct editor *editor, size_t at, size_t removed, const char *text)
{
    const struct edit edit = {at, removed, text, editor->edits.count};
    PUSH(editor->arena, editor->edits, edit);
}

static void insert(struct editor *editor, size_t at, const char *text)
{
    replace(editor, at, 0, text);
}

static const char *text_at(const struct editor *editor, size_t at)
{
    return (const char *)editor->bytes.data + at;
}

static bool is_break(char letter)
{
    return letter == '\n' || letter == '\r';
}

/* Where the element's last line ends, after any comment. A block scalar takes in its line breaks.
 */
static size_t line_end(const struct editor *editor, const struct element *element)
{
    size_t at = element->end;
    while (at > element->start && is_break(*text_at(editor, at - 1)))
        at--;
    return at + strcspn(text_at(editor, at), "\r\n");
}

static size_t after_colon(const struct editor *editor, const struct element *key)
{
    return key->end + strcspn(text_at(editor, key->end), ":") + 1;
}

static const char *new_line(struct editor *editor, size_t indent)
{
    return FORMAT(editor->arena, "\n%*s", (int)indent, "");
}

/* Moves all the element's lines but its first two columns to the right. */
static void indent_lines(struct editor *editor, const struct element *element)
{
    for (size_t at = element->start + 1; at < element->end; at++)
        if (is_break(*text_at(editor, at - 1)) && !is_break(*text_at(editor, at)))
            insert(editor, at, "  ");
}

static const char *block_items(struct editor *editor, struct new_items items, size_t indent)
{
    struct kiln_buffer text = {0};
    KILN_EACH (const struct new_item, item, items) {
        kiln_buffer_format(&text, "\n%*s- ", (int)indent, "");
        for (const char *at = item->block; *at; at++)
            if (*at == '\n')
                kiln_buffer_format(&text, "\n%*s", (int)indent + 2, "");
            else
                kiln_buffer_add(&text, at, 1);
    }
    return (const char *)keep_buffer(&text, editor->arena).data;
}

static const char *flow_items(struct editor *editor, struct new_items items, const char *separator)
{
    struct kiln_texts texts = {0};
    KILN_EACH (const struct new_item, item, items)
        PUSH(editor->arena, texts, item->flow);
    return texts_join(&texts, separator, editor->arena);
}

static struct element *last_child(const struct element *element)
{
    return element->children.items[element->children.count - 1];
}

static bool starts_line(const struct editor *editor, const struct element *element)
{
    return strspn(text_at(editor, element->start - element->column), " ") == element->column;
}

struct edited_map editor_open_map(struct editor *editor, struct element *element,
                                  const char *scalar_key)
{
    if (element->kind == ELEMENT_MAP && !element->merged)
        return (struct edited_map){element, element->flow, false, element->indent};
    /* Only what is between brackets already is sure to mean the same there. */
    const struct element *parent = element->parent;
    struct edited_map map = {element, parent->flow, true, element->column};
    const char *opening = map.flow ? "{" : "";
    if (!map.flow && parent->kind == ELEMENT_MAP && !starts_line(editor, element)) {
        map.indent = parent->indent + 2;
        opening = new_line(editor, map.indent);
    }
    insert(
        editor, element->start,
        FORMAT(editor->arena, "%s%s: ", opening, element->kind == ELEMENT_MAP ? "<<" : scalar_key));
    if (!map.flow)
        indent_lines(editor, element);
    return map;
}

void editor_close_map(struct editor *editor, const struct edited_map *map)
{
    if (map->wrapped && map->flow)
        insert(editor, map->element->end, "}");
}

static bool is_own(const struct edited_map *map, struct element_pair pair)
{
    return pair.key && !map->wrapped && pair.key->parent == map->element;
}

/* `rest` follows the colon. */
static void add_key(struct editor *editor, const struct edited_map *map, const char *key,
                    const char *rest)
{
    if (map->flow)
        insert(editor, map->wrapped ? map->element->end : last_child(map->element)->end,
               FORMAT(editor->arena, ", %s:%s", key, rest));
    else
        insert(editor, line_end(editor, map->element),
               FORMAT(editor->arena, "%s%s:%s", new_line(editor, map->indent), key, rest));
}

/* Others that use its anchor keep the old value, if it is moved under a key that means nothing. */
static void set_value(struct editor *editor, const struct edited_map *map, struct element_pair pair,
                      const char *key, const char *rest)
{
    if (is_own(map, pair) && !pair.value->aliased) {
        const size_t colon = after_colon(editor, pair.key);
        const size_t blank = strspn(text_at(editor, colon), " \t");
        const size_t start = colon + blank == pair.value->start ? colon : pair.value->start;
        replace(editor, start, pair.value->end - start, *rest == '\n' ? "" : rest);
        if (*rest == '\n')
            insert(editor, line_end(editor, pair.value), rest);
        return;
    }
    if (is_own(map, pair))
        insert(editor, pair.key->start + (strchr("\"'", *text_at(editor, pair.key->start)) != NULL),
               "x-");
    add_key(editor, map, key, rest);
}

void editor_set(struct editor *editor, const struct edited_map *map, const char *key,
                const char *value)
{
    set_value(editor, map, element_find(map->element, key), key,
              FORMAT(editor->arena, " %s", value));
}

/* An alias for the pair's value, which gains an anchor if it has none. */
static struct new_item alias_of(struct editor *editor, struct element_pair pair)
{
    while (!pair.value->anchor) {
        const char *name = FORMAT(editor->arena, "%s-%u", pair.key->text, ++editor->anchors);
        if (strstr(text_at(editor, 0), name))
            continue;
        pair.value->anchor = name;
        const size_t colon = after_colon(editor, pair.key);
        insert(editor, colon,
               FORMAT(editor->arena, " &%s%s", name, colon == pair.value->start ? " " : ""));
    }
    const char *alias = FORMAT(editor->arena, "*%s", pair.value->anchor);
    return (struct new_item){alias, alias};
}

/* A list with one item to a line stays so, and each comment stays with its item. */
static void append_to_flow(struct editor *editor, const struct element *list,
                           struct new_items items)
{
    const struct element *last = last_child(list);
    if (line_end(editor, last) >= list->end) {
        insert(editor, last->end, FORMAT(editor->arena, ", %s", flow_items(editor, items, ", ")));
        return;
    }
    const char *after = text_at(editor, last->end), *margin = new_line(editor, last->column);
    const bool has_comma = after[strspn(after, " \t")] == ',';
    if (!has_comma)
        insert(editor, last->end, ",");
    insert(editor, line_end(editor, last),
           FORMAT(editor->arena, "%s%s%s", margin,
                  flow_items(editor, items, FORMAT(editor->arena, ",%s", margin)),
                  has_comma ? "," : ""));
}

/* Makes the value the first item of a new list. A manifest splices a list that is inside another.
 */
static void append_around(struct editor *editor, const struct edited_map *map,
                          struct element_pair pair, struct new_items items)
{
    const struct element *value = pair.value;
    if (map->flow || value->flow || value->kind == ELEMENT_ALIAS) {
        insert(editor, value->start, "[");
        insert(editor, value->end, FORMAT(editor->arena, ", %s]", flow_items(editor, items, ", ")));
        return;
    }
    insert(editor, after_colon(editor, pair.key),
           FORMAT(editor->arena, "%s-", new_line(editor, map->indent)));
    if (value->kind == ELEMENT_LIST && value->indent == map->indent)
        indent_lines(editor, value);
    insert(editor, line_end(editor, value), block_items(editor, items, map->indent));
}

void editor_append(struct editor *editor, const struct edited_map *map, const char *key,
                   struct new_items items)
{
    const struct element_pair pair = element_find(map->element, key);
    const bool empty = !element_items(pair.value, editor->arena).count;
    if (!empty && is_own(map, pair)) {
        if (pair.value->kind != ELEMENT_LIST || pair.value->aliased)
            append_around(editor, map, pair, items);
        else if (pair.value->flow)
            append_to_flow(editor, pair.value, items);
        else
            insert(editor, line_end(editor, pair.value),
                   block_items(editor, items, pair.value->indent));
        return;
    }
    struct new_items all = {0};
    if (!empty) {
        const struct new_item inherited = alias_of(editor, pair);
        PUSH(editor->arena, all, inherited);
    }
    KILN_EACH (const struct new_item, item, items)
        PUSH(editor->arena, all, *item);
    set_value(editor, map, pair, key,
              map->flow ? FORMAT(editor->arena, " [%s]", flow_items(editor, all, ", "))
                        : block_items(editor, all, map->indent + 2));
}

static int compare_edits(const void *first, const void *second)
{
    const struct edit *a = first, *b = second;
    if (a->at != b->at)
        return a->at < b->at ? -1 : 1;
    return (a->order > b->order) - (a->order < b->order);
}

struct kiln_bytes editor_finish(struct editor *editor)
{
    const char *first_break = strpbrk(text_at(editor, 0), "\r\n");
    const char *newline = !first_break || *first_break == '\n' ? "\n"
                          : first_break[1] == '\n'             ? "\r\n"
                                                               : "\r";
    if (editor->edits.count)
        qsort(editor->edits.items, editor->edits.count, sizeof(struct edit), compare_edits);
    struct kiln_buffer out = {0};
    size_t done = 0;
    KILN_EACH (const struct edit, edit, editor->edits) {
        if (edit->at > done)
            kiln_buffer_add(&out, text_at(editor, done), edit->at - done);
        for (const char *at = edit->text; *at; at++)
            kiln_buffer_add(&out, *at == '\n' ? newline : at, *at == '\n' ? strlen(newline) : 1);
        if (edit->at + edit->removed > done)
            done = edit->at + edit->removed;
    }
    kiln_buffer_add(&out, text_at(editor, done), editor->bytes.size - done);
    return keep_buffer(&out, editor->arena);
}

static int write_to_buffer(void *buffer, unsigned char *bytes, size_t size)
{
    kiln_buffer_add(buffer, bytes, size);
    return 1;
}

/* libyaml writes it as the one item of a flow list. */
const char *editor_scalar(const char *text, struct kiln_arena *arena)
{
    const bool quoted = !*text || !strcmp(text, "~") || !strcmp(text, "null") ||
                        strpbrk(text, "\r\n\xc2\xe2") != NULL;
    yaml_document_t tree;
    must_succeed(yaml_document_initialize(&tree, NULL, NULL, NULL, 1, 1));
    const int list = yaml_document_add_sequence(&tree, NULL, YAML_FLOW_SEQUENCE_STYLE);
    const int item =
        yaml_document_add_scalar(&tree, NULL, (const yaml_char_t *)text, -1,
                                 quoted ? YAML_DOUBLE_QUOTED_SCALAR_STYLE : YAML_ANY_SCALAR_STYLE);
    must_succeed(list && item && yaml_document_append_sequence_item(&tree, list, item));
    struct kiln_buffer out = {0};
    yaml_emitter_t emitter;
    must_succeed(yaml_emitter_initialize(&emitter));
    yaml_emitter_set_output(&emitter, write_to_buffer, &out);
    yaml_emitter_set_unicode(&emitter, 1);
    yaml_emitter_set_width(&emitter, -1);
    must_succeed(yaml_emitter_dump(&emitter, &tree) && yaml_emitter_flush(&emitter));
    yaml_emitter_delete(&emitter);
    const char *all = (const char *)keep_buffer(&out, arena).data;
    return FORMAT(arena, "%.*s", (int)(strrchr(all, ']') - all - 1), all + 1);
}
