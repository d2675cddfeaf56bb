/*
 * A YAML document, read with limits and with errors that give file:line:column. After the first
 * error every function gives an empty result, so callers check `status` once, at the end.
 */
#ifndef KILN_COMPILER_LIBRARY_DOCUMENT_H
#define KILN_COMPILER_LIBRARY_DOCUMENT_H

#include "compiler/memory.h"

#include <kiln/error.h>
#include <yaml.h>

struct document {
    const char *path;
    struct kiln_arena *arena; /* holds the lists and texts that are returned */
    kiln_error **error;
    kiln_status status;
    yaml_document_t tree;
    size_t visits; /* counts nodes each time that an alias leads to them */
};

struct nodes {
    const yaml_node_t **items;
    size_t count;
};

/* Set the first three members. Returns the root, or NULL. Close the document in either case. */
const yaml_node_t *document_open(struct document *document, struct kiln_bytes bytes);
void document_close(struct document *document);

const char *document_place(struct document *document, const yaml_node_t *node);
__attribute__((format(printf, 3, 4))) void
document_fail(struct document *document, const yaml_node_t *node, const char *format, ...);

/* An absent node, an empty value, `null` or `~`. */
bool node_is_null(const yaml_node_t *node);

/* A scalar as typed: `no` and `0x10` stay text. `what` names it in errors. */
const char *node_text(struct document *document, const yaml_node_t *node, const char *what);
bool node_bool(struct document *document, const yaml_node_t *node, const char *what);

/* A list's items. Lists inside it are spliced; null has none; any other node is a list of one. */
struct nodes node_items(struct document *document, const yaml_node_t *node);
struct kiln_texts node_texts(struct document *document, const yaml_node_t *node, const char *what);

/* A map's keys and values in turn, with those of `<<` merged in. A repeated key is an error. */
struct nodes node_pairs(struct document *document, const yaml_node_t *node, const char *what);

/* The value of one key. NULL if the map is, or lacks the key. */
const yaml_node_t *node_value(struct document *document, const yaml_node_t *map, const char *key);

/* Sets `values[i]` to the value of `keys[i]`, or NULL. Other keys, but `x-*`, are errors. */
void node_fields(const yaml_node_t **values, struct document *document, const yaml_node_t *node,
                 const char *what, const char *const *keys, size_t count);

#endif
