#include "cache/scan.h"

/* Builtin names whose value is not in the token stream. NONE marks those that Kiln cannot see. */
static const struct {
    char name[20];
    enum kiln_positions positions;
} builtins[] = {
    {"__LINE__", KILN_POSITIONS_LINES},         {"__builtin_LINE", KILN_POSITIONS_LINES},
    {"__FILE__", KILN_POSITIONS_FILES},         {"__FILE_NAME__", KILN_POSITIONS_FILES},
    {"__builtin_FILE", KILN_POSITIONS_FILES},   {"__DATE__", KILN_POSITIONS_NONE},
    {"__TIME__", KILN_POSITIONS_NONE},          {"__TIMESTAMP__", KILN_POSITIONS_NONE},
    {"__has_include", KILN_POSITIONS_NONE},     {"__has_include_next", KILN_POSITIONS_NONE},
    {"__has_embed", KILN_POSITIONS_NONE},       {"__BASE_FILE__", KILN_POSITIONS_NONE},
    {"__INCLUDE_LEVEL__", KILN_POSITIONS_NONE}, {"__builtin_FILE_NAME", KILN_POSITIONS_FILES},
};

/* One line in progress. `c` is the current character, after trigraphs and splices. */
struct cursor {
    const char *next;
    char c;
    struct kiln_line *line;
    struct kiln_buffer *directive; /* NULL until a `#` opens the line */
    unsigned words;                /* met so far */
    bool names_include;            /* the first of them is `include` */
    bool foreign;                  /* a byte past ASCII stands outside comments and literals */
};

static bool is_foreign(char c)
{
    return (unsigned char)c >= 0x80;
}

static bool is_ascii_word(char c)
{
    return (unsigned)((c | 0x20) - 'a') < 26 || (unsigned)(c - '0') < 10 || c == '_' || c == '$';
}

static bool is_word(char c)
{
    return is_ascii_word(c) || is_foreign(c);
}

static bool is_space(char c)
{
    return c == ' ' || c == '\t' || c == '\f' || c == '\v';
}

/* OpenCL C has trigraphs. These three change where a directive, line or literal ends. */
static void translate(struct cursor *cursor)
{
    for (;;) {
        if (cursor->c == '?' && cursor->next[0] == '?' && cursor->next[1]) {
            const char *from = "=/'", *found = strchr(from, cursor->next[1]);
            if (found) {
                cursor->c = "#\\^"[found - from];
                cursor->next += 2;
            }
        }
        const char *after = cursor->next;
        while (cursor->c == '\\' && is_space(*after))
            after++;
        if (cursor->c != '\\' || *after != '\n')
            return;
        cursor->line->newlines++;
        cursor->c = after[1];
        cursor->next = after + 1 + (cursor->c != 0);
    }
}

static inline void advance(struct cursor *cursor)
{
    cursor->c = *cursor->next;
    cursor->next += cursor->c != 0;
    if (cursor->c == '\\' || cursor->c == '?')
        translate(cursor);
}

static inline void keep(struct cursor *cursor, char c)
{
    if (cursor->directive)
        kiln_buffer_add(cursor->directive, &c, 1);
}

/* One space stands for a run of them, so that looking at a directive takes no time. */
static void keep_space(struct cursor *cursor)
{
    const struct kiln_buffer *directive = cursor->directive;
    if (directive && directive->size && directive->data[directive->size - 1] != ' ')
        keep(cursor, ' ');
}

static inline void take(struct cursor *cursor)
{
    keep(cursor, cursor->c);
    advance(cursor);
}

static void note_name(struct kiln_sight *sight, const char *name, size_t length)
{
    for (size_t i = 0; i < KILN_COUNT(builtins); i++) {
        if (length >= sizeof builtins[i].name || builtins[i].name[length] ||
            memcmp(builtins[i].name, name, length))
            continue;
        if (builtins[i].positions == KILN_POSITIONS_NONE)
            sight->blind = builtins[i].name;
        else if (builtins[i].positions > sight->positions)
            sight->positions = builtins[i].positions;
    }
}

static bool is_name(const char *word, size_t length, const char *name)
{
    return length == strlen(name) && !memcmp(word, name, length);
}

/* A foreign byte ends a word here, since a compiler may take it for white space. */
static void scan_word(struct cursor *cursor)
{
    char name[sizeof builtins[0].name];
    size_t length = 0;
    do {
        if (length < sizeof name)
            name[length++] = cursor->c;
        take(cursor);
    } while (is_ascii_word(cursor->c));
    if (!cursor->words++)
        cursor->names_include = is_name(name, length, "include");
    if (cursor->c == '"' && length <= 3 && name[length - 1] == 'R' && strchr("RLuU", name[0]))
        cursor->line->sight.blind = "a raw string literal";
    if (length < 7 || name[0] != '_')
        return;
    note_name(&cursor->line->sight, name, length);
    if (is_name(name, length, "_Pragma") &&
        !strncmp(cursor->next + strspn(cursor->next, " \t("), "\"once\"", 6))
        cursor->line->sight.blind = "_Pragma(\"once\")";
}

/* An unclosed literal ends with its line, as in a skipped branch. A header name has no escapes. */
static void scan_literal(struct cursor *cursor, char closing, bool escapes)
{
    take(cursor);
    while (cursor->c && cursor->c != '\n') {
        const char c = cursor->c;
        take(cursor);
        if (c == closing)
            return;
        if (escapes && c == '\\' && cursor->c && cursor->c != '\n')
            take(cursor);
    }
}

static void skip_block_comment(struct cursor *cursor)
{
    advance(cursor);
    for (char last = 0; cursor->c && !(last == '*' && cursor->c == '/'); advance(cursor)) {
        last = cursor->c;
        cursor->line->newlines += last == '\n';
    }
    cursor->line->unclosed = !cursor->c;
    advance(cursor);
}

static void scan_slash(struct cursor *cursor)
{
    advance(cursor);
    if (cursor->c == '*') {
        skip_block_comment(cursor);
        keep_space(cursor);
    } else if (cursor->c == '/') {
        while (cursor->c && cursor->c != '\n')
            advance(cursor);
    } else {
        keep(cursor, '/');
        cursor->line->blank = false;
    }
}

static bool wants_header_name(const struct cursor *cursor)
{
    if (!cursor->names_include || cursor->words > 1)
        return false;
    const char *operand =
        cursor->directive ? kiln_directive_operand(kiln_buffer_text(cursor->directive), "include")
                          : NULL;
    return operand && !*operand;
}

static void scan_token(struct cursor *cursor, struct kiln_buffer *directive)
{
    const char c = cursor->c;
    const bool first = cursor->line->blank;
    cursor->line->blank = false;
    cursor->foreign |= is_foreign(c);
    if (is_ascii_word(c)) {
        scan_word(cursor);
    } else if ((c == '<' || c == '"') && wants_header_name(cursor)) {
        scan_literal(cursor, c == '<' ? '>' : '"', false);
    } else if (c == '"' || c == '\'') {
        scan_literal(cursor, c, true);
    } else {
        take(cursor);
        const bool digraph = first && c == '%' && cursor->c == ':';
        if (digraph)
            advance(cursor);
        if (digraph || (first && c == '#')) {
            cursor->directive = directive;
            directive->size = 0;
        }
    }
}

bool kiln_scan_line(struct kiln_scanner *scanner, struct kiln_line *line)
{
    if (!*scanner->at)
        return false;
    *line = (struct kiln_line){.start = scanner->at, .blank = true};
    struct cursor cursor = {.next = scanner->at, .line = line};
    for (advance(&cursor); cursor.c && cursor.c != '\n';) {
        if (is_space(cursor.c)) {
            keep_space(&cursor);
            advance(&cursor);
        } else if (cursor.c == '/') {
            scan_slash(&cursor);
        } else {
            scan_token(&cursor, &scanner->directive);
        }
    }
    /* Some drivers take a no-break space for white space, and would follow the include unseen. */
    if (cursor.names_include && cursor.foreign)
        line->sight.blind = "an #include with a character outside ASCII, such as a no-break space,";
    line->newlines += cursor.c == '\n';
    line->end = scanner->at = cursor.next;
    line->directive = cursor.directive ? kiln_buffer_text(cursor.directive) : NULL;
    return true;
}

struct kiln_sight kiln_sight_of_text(const char *text)
{
    struct kiln_sight sight = {KILN_POSITIONS_NONE, NULL};
    while ((text = strstr(text, "__"))) {
        size_t length = 0;
        while (is_ascii_word(text[length]))
            length++;
        note_name(&sight, text, length);
        text += length;
    }
    return sight;
}

size_t kiln_identifier_length(const char *text)
{
    size_t length = 0;
    while (is_word(text[length]))
        length++;
    return length;
}

const char *kiln_directive_operand(const char *directive, const char *name)
{
    while (is_space(*directive))
        directive++;
    const size_t length = strlen(name);
    if (strncmp(directive, name, length) || (length && is_word(directive[length])))
        return NULL;
    for (directive += length; is_space(*directive);)
        directive++;
    return directive;
}

const char *kiln_directive_absent_macro(const char *directive)
{
    const char *name = kiln_directive_operand(directive, "ifndef");
    if (name)
        return name;
    const char *test = kiln_directive_operand(directive, "if");
    name = test && *test == '!' ? kiln_directive_operand(test + 1, "defined") : NULL;
    if (!name)
        return NULL;
    name += strspn(name, "( \t");
    const char *rest = name + kiln_identifier_length(name);
    return rest[strspn(rest, ") \t")] ? NULL : name;
}
