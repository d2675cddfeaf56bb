/*
 * The forms that drivers use:
 *
 *     k.cl:3:9: warning: text [-Wname]                  clang, and so most drivers
 *     warning: k.cl:3:9 <Spelling=h.h:1:21>: text       PoCL
 *     warning: text                                     Intel's back end, and linkers
 *     ptxas warning : text                              NVIDIA's assembler
 */
#include "compiler/diagnostics/parse.h"

#include <ctype.h>
#include <fnmatch.h>
#include <stdlib.h>

#define SPELLING " <Spelling="

/* What a driver says around its compiler's messages. */
static const char *const framing[] = {"In file included from *",
                                      "[0-9]* warning* generated.",
                                      "[0-9]* error* generated.",
                                      "Device * failed to build the program",
                                      "Error executing LLVM compilation action.",
                                      "Compilation started",
                                      "Compilation done",
                                      "Compilation failed",
                                      "Linking started",
                                      "Linking done",
                                      "Device build started",
                                      "Device build done",
                                      "Options used by backend compiler:*",
                                      "Ignoring the following link options:*",
                                      "remark: *",
                                      "ptxas info *",
                                      "(): Warning: Function * overriding noinline attribute*"};

/* Warnings about the driver's own work, which no change to the program would mend. */
static const char *const noise[] = {"*\\[RetryManager]*", "argument unused during compilation*",
                                    "[Ll]inking two modules of different*",
                                    /* Kiln reads spills from the binary, on every driver. */
                                    "*compiled SIMD* and spilled around *"};

static bool matches_any(const char *text, const char *const *patterns, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (!fnmatch(patterns[i], text, 0))
            return true;
    return false;
}

/* If the text opens with a severity and its colon, returns what follows. */
static const char *read_severity(enum severity *out, const char *text)
{
    static const struct {
        const char *word;
        enum severity severity;
    } words[] = {{"warning", SEVERITY_WARNING},
                 {"error", SEVERITY_ERROR},
                 {"fatal error", SEVERITY_ERROR},
                 {"fatal", SEVERITY_ERROR},
                 {"note", SEVERITY_NOTE}};
    for (size_t i = 0; i < KILN_COUNT(words); i++) {
        if (strncmp(text, words[i].word, strlen(words[i].word)))
            continue;
        const char *colon = text + strlen(words[i].word);
        colon += strspn(colon, " ");
        if (*colon != ':' || (colon[1] && colon[1] != ' '))
            continue;
        *out = words[i].severity;
        return colon + 1 + strspn(colon + 1, " ");
    }
    return NULL;
}

/* Takes `:NUMBER` off the end of a text, which must keep a name. */
static bool take_number(unsigned long *out, const char *start, const char **end)
{
    const char *digits = *end;
    while (digits > start && isdigit((unsigned char)digits[-1]))
        digits--;
    if (digits == *end || digits - start < 2 || digits[-1] != ':')
        return false;
    *out = strtoul(digits, NULL, 10);
    *end = digits - 1;
    return true;
}

/* FILE:LINE:COLUMN or FILE:LINE. It is read from its end, since a name may have colons. */
static bool read_position(struct position *out, const char *start, const char *end,
                          struct kiln_arena *arena)
{
    unsigned long last, first;
    if (!take_number(&last, start, &end))
        return false;
    const bool both = take_number(&first, start, &end);
    *out = (struct position){must(kiln_arena_text(arena, start, (size_t)(end - start))),
                             both ? first : last, both ? last : 0};
    return true;
}

static bool read_as_clang(struct diagnostic *out, const char *line, struct kiln_arena *arena)
{
    for (const char *colon = line; (colon = strstr(colon, ": ")); colon++)
        if ((out->message = read_severity(&out->severity, colon + 2)) &&
            read_position(&out->at, line, colon, arena))
            return true;
    return false;
}

/* Moves a place that opens the message to `at`. PoCL's second place is inside a macro. */
static void take_position(struct diagnostic *out, struct kiln_arena *arena)
{
    const char *text = out->message, *spelling = strstr(text, SPELLING);
    const char *closing = spelling ? strstr(spelling, ">: ") : NULL;
    struct diagnostic note = {SEVERITY_NOTE, .message = "expanded from here"};
    if (closing && read_position(&out->at, text, spelling, arena)) {
        out->message = closing + strlen(">: ");
        if (read_position(&note.at, spelling + strlen(SPELLING), closing, arena))
            PUSH(arena, out->notes, note);
        return;
    }
    for (const char *colon = text; (colon = strstr(colon, ": ")); colon++) {
        struct position at;
        if (read_position(&at, text, colon, arena) && at.column) {
            out->at = at;
            out->message = colon + 2;
            return;
        }
    }
}

static void take_option(struct diagnostic *out, struct kiln_arena *arena)
{
    const char *text = out->message, *opening = strrchr(text, '[');
    const size_t length = opening ? strlen(opening) : 0;
    if (!opening || opening == text || strncmp(opening - 1, " [-W", 4) ||
        opening[length - 1] != ']')
        return;
    out->option = must(kiln_arena_text(arena, opening + 1, length - 2));
    out->message = must(kiln_arena_text(arena, text, (size_t)(opening - 1 - text)));
}

static bool read_diagnostic(struct diagnostic *out, const char *line, struct kiln_arena *arena)
{
    static const char assembler[] = "ptxas ";
    *out = (struct diagnostic){0};
    const size_t skipped = strncmp(line, assembler, strlen(assembler)) ? 0 : strlen(assembler);
    if ((out->message = read_severity(&out->severity, line + skipped)))
        take_position(out, arena);
    else if (!read_as_clang(out, line, arena))
        return false;
    take_option(out, arena);
    return true;
}

static bool is_caret_line(const char *line)
{
    return strchr(line, '^') && !line[strspn(line, " \t~^")];
}

/* Newer compilers put `  12 | ` or `     | ` before each line that they quote. */
static bool has_gutter(const char *line)
{
    return (*line == ' ' || isdigit((unsigned char)*line)) &&
           line[strspn(line, " 0123456789")] == '|';
}

/* Passes the source line, the caret and the suggested text that may follow a message. */
static size_t skip_excerpt(struct kiln_texts lines, size_t next)
{
    if (next + 1 < lines.count && is_caret_line(lines.items[next + 1])) {
        next += 2;
        return next + (next < lines.count && *lines.items[next] == ' ');
    }
    while (next < lines.count && has_gutter(lines.items[next]))
        next++;
    return next;
}

static struct kiln_texts split_lines(const char *log, struct kiln_arena *arena)
{
    struct kiln_texts lines = {0};
    for (const char *end; log && *log; log = end + (*end != 0)) {
        end = strchrnul(log, '\n');
        size_t length = (size_t)(end - log);
        while (length && isspace((unsigned char)log[length - 1]))
            length--;
        PUSH(arena, lines, must(kiln_arena_text(arena, log, length)));
    }
    return lines;
}

/*
 * To the driver a header is part of the main file, where `#pragma system_header` is ignored with a
 * warning. `quiet` has the places of those, after which a compiler would not have warned.
 */
static bool is_noise(const struct diagnostic *found, struct positions *quiet,
                     struct kiln_arena *arena)
{
    if (found->severity != SEVERITY_WARNING)
        return false;
    if (!found->at.file)
        return matches_any(found->message, noise, KILN_COUNT(noise));
    if (!strcmp(found->message, "#pragma system_header ignored in main file"))
        PUSH(arena, *quiet, found->at);
    KILN_EACH (const struct position, at, *quiet)
        if (at->line <= found->at.line && !strcmp(at->file, found->at.file))
            return true;
    return false;
}

struct parsed_log log_parse(const char *log, struct kiln_arena *arena)
{
    struct diagnostics all = {0};
    struct kiln_texts rest = {0};
    struct positions quiet = {0};
    bool dropped = false; /* the last message, and so its notes */
    const struct kiln_texts lines = split_lines(log, arena);
    for (size_t next = 0; next < lines.count;) {
        const char *line = lines.items[next++];
        struct diagnostic found;
        if (!read_diagnostic(&found, line, arena) ||
            (found.severity == SEVERITY_NOTE && !all.count && !dropped)) {
            if (*line && !matches_any(line, framing, KILN_COUNT(framing)))
                PUSH(arena, rest, line);
            continue;
        }
        if (found.at.file)
            next = skip_excerpt(lines, next);
        const bool is_note = found.severity == SEVERITY_NOTE;
        dropped = is_note ? dropped : is_noise(&found, &quiet, arena);
        if (dropped)
            continue;
        if (is_note)
            PUSH(arena, all.items[all.count - 1].notes, found);
        else
            PUSH(arena, all, found);
    }
    return (struct parsed_log){all, texts_join(&rest, "\n", arena), quiet.count != 0};
}

bool log_has_messages(const char *log)
{
    struct kiln_arena arena = {0};
    const bool found = log_parse(log, &arena).diagnostics.count;
    kiln_arena_release(&arena);
    return found;
}

bool log_name_is_drivers(const char *name)
{
    static const char *const names[] = {
        "<kernel>", "<stdin>", "<source>", "input.cl", "/*/tempfile[_-]*.cl", "/*/CompileSource"};
    return matches_any(name, names, KILN_COUNT(names)) || !name[strspn(name, "0123456789")];
}
