#include "compiler/diagnostics/locate.h"

#include "cache/file.h"
#include "cache/limits.h"
#include "cache/map.h"
#include "cache/source/choices.h"
#include "cache/source/driver_folders.h"
#include "cache/source/flat.h"
#include "cache/unit/marker.h"
#include "compiler/diagnostics/line_map.h"
#include "compiler/diagnostics/parse.h"

#define OWN_ERROR "#error \""
#define MISSING ": " KILN_MISSING_INCLUDE

/* One text that the driver compiled. A link has several. */
struct source {
    const struct program *program;
    const char *text;
    struct line_map map;
    const char *saved; /* where `text` is in the program's file, if that is flattened; or NULL */
    unsigned long lines_before;
};

struct locator {
    struct {
        struct source *items;
        size_t count;
    } sources;
    const struct program *program;
    const char *bundle;
    struct kiln_map *lines; /* by a text's address, a struct kiln_texts: where its lines start */
    struct kiln_arena *arena;
};

/* As text_line(), for a text that may have a message on each of its lines. */
static const char *line_of(const struct locator *locator, const char *text, unsigned long line)
{
    const struct kiln_key key =
        kiln_key_of_bytes((struct kiln_bytes){(const uint8_t *)&text, sizeof text});
    struct kiln_texts *starts = kiln_map_get(locator->lines, key);
    if (!starts) {
        starts = NEW(locator->arena, struct kiln_texts, 1);
        for (const char *at = text_line(text, 1); at; at = text_line(at, 2))
            PUSH(locator->arena, *starts, at);
        must_succeed(kiln_map_put(locator->lines, key, starts));
    }
    return line && line <= starts->count ? starts->items[line - 1] : NULL;
}

/* A recorded or extracted program is edited as one file, whatever its markers say. */
static void find_saved_text(struct source *source, struct kiln_arena *arena)
{
    const struct program *program = source->program;
    const bool flattened =
        program->flattened || (program->read.count && kiln_is_marker(program->read.items[0].text));
    struct kiln_bytes file;
    if (!flattened || !program->path ||
        kiln_file_read_up_to(&file, program->path, KILN_MAX_FLATTENED_BYTES, arena, NULL))
        return;
    source->saved = memmem(file.data, file.size, source->text, strlen(source->text));
    for (const char *at = (const char *)file.data; source->saved && at < source->saved; at++)
        source->lines_before += *at == '\n';
}

static void add_sources(struct locator *locator, const struct program *program,
                        const struct kiln_unit *unit)
{
    for (size_t i = 0; i < unit->inputs.count; i++)
        add_sources(locator, program->inputs.items[i], &unit->inputs.items[i]);
    if (unit->form != KILN_FORM_SOURCE)
        return;
    struct source source = {
        program, .text = must(kiln_chosen_text(unit->contents, unit->options, locator->arena))};
    source.map = line_map_make(source.text, unit->options, locator->arena);
    find_saved_text(&source, locator->arena);
    PUSH(locator->arena, locator->sources, source);
}

/* Its path is NULL if it is on no disk, and its text if that was not kept. */
static struct kiln_flat_file file_named(const struct program *program, const char *name)
{
    KILN_EACH (const struct kiln_flat_file, file, program->read)
        if (!strcmp(file->place.name, name))
            return *file;
    for (size_t i = 0; program->file_texts && i < program->record.files.count; i++)
        if (!strcmp(program->record.files.items[i].name, name))
            return (struct kiln_flat_file){.text = program->file_texts[i]};
    return (struct kiln_flat_file){.place.path =
                                       strcmp(name, UNNAMED_SOURCE) ? NULL : program->path};
}

static const char *path_of(const struct locator *locator, const struct program *program,
                           const char *name)
{
    const char *path = file_named(program, name).place.path;
    if (path)
        return path;
    if (!strcmp(name, UNNAMED_SOURCE))
        name = kiln_program_file(&program->record);
    return locator->bundle ? FORMAT(locator->arena, "%s(%s)", locator->bundle, name) : name;
}

static struct position include_position(const struct locator *locator, const struct source *source,
                                        const struct inclusion *inclusion)
{
    const struct position at = inclusion->at;
    return at.line ? (struct position){path_of(locator, source->program, at.file), at.line, 0}
                   : (struct position){.file = "<command line>"};
}

static void add_includers(struct positions *out, const struct locator *locator,
                          const struct source *source, const struct inclusion *inclusion)
{
    if (!inclusion->outer)
        return;
    add_includers(out, locator, source, inclusion->outer);
    PUSH(locator->arena, *out, include_position(locator, source, inclusion));
}

/* Where the flattener left an #error, the user wrote an #include, and should be shown that. */
static void reword_own_error(struct diagnostic *diagnostic, const char *flat_line,
                             struct kiln_arena *arena)
{
    const char *line = diagnostic->source_line, *message = diagnostic->message;
    if (!flat_line || !line || strncmp(flat_line, OWN_ERROR, strlen(OWN_ERROR)))
        return;
    const bool missing = strstr(message, MISSING);
    if (!strncmp(line, OWN_ERROR, strlen(OWN_ERROR))) {
        diagnostic->source_line = missing ? NULL : line;
    } else {
        const size_t before = strcspn(line, "\"<\n");
        diagnostic->at.column = 1 + (line[before] == '\n' ? strspn(line, " \t") : before);
    }
    if (missing && *message == '"')
        diagnostic->message =
            FORMAT(arena, "%s (is a -I missing?)", unescape_literal(message + 1, arena));
}

/* The driver does not say which copy of a header it means, so the others are named too. */
static void note_other_copies(struct diagnostic *diagnostic, const struct locator *locator,
                              const struct source *source, struct line_map copies)
{
    for (size_t i = 1; diagnostic->severity != SEVERITY_NOTE && i < copies.count; i++) {
        const struct inclusion *first = copies.items[0].inclusion,
                               *other = copies.items[i].inclusion;
        while (first->outer && other->outer && first->at.line == other->at.line &&
               !strcmp(first->at.file, other->at.file)) {
            first = first->outer;
            other = other->outer;
        }
        if (other->outer)
            PUSH(locator->arena, diagnostic->notes,
                 (struct diagnostic){SEVERITY_NOTE, include_position(locator, source, other),
                                     .message = "the header is also included from here"});
    }
}

static bool place_in(struct diagnostic *diagnostic, const struct locator *locator,
                     const struct source *source, const char *name)
{
    struct position *at = &diagnostic->at;
    const struct line_map copies =
        line_map_find(source->map, (struct position){name, at->line, 0}, locator->arena);
    const struct kiln_flat_file file = file_named(source->program, name);
    if (!copies.count && !file.text)
        return false;
    const struct line_run *run = copies.items;
    const unsigned long flat_number = run ? run->flat_line + at->line - run->line : 0;
    const char *flat_line = line_of(locator, source->text, flat_number);
    if (run && source->saved) {
        *at = (struct position){source->program->path, source->lines_before + flat_number,
                                at->column};
        diagnostic->source_line = flat_line;
        return true;
    }
    at->file = path_of(locator, source->program, name);
    diagnostic->source_line =
        file.text && !(run && run->renumbered) ? line_of(locator, file.text, at->line) : flat_line;
    reword_own_error(diagnostic, flat_line, locator->arena);
    if (run) {
        add_includers(&diagnostic->included_from, locator, source, run->inclusion);
        note_other_copies(diagnostic, locator, source, copies);
    }
    return true;
}

static void locate(struct diagnostic *diagnostic, const struct locator *locator)
{
    KILN_EACH (struct diagnostic, note, diagnostic->notes)
        locate(note, locator);
    const char *name = diagnostic->at.file ? diagnostic->at.file : "";
    KILN_EACH (const struct source, source, locator->sources)
        if (*name && place_in(diagnostic, locator, source, name))
            return;
    if (*name && log_name_is_drivers(name) && locator->sources.count == 1 &&
        place_in(diagnostic, locator, locator->sources.items, UNNAMED_SOURCE))
        return;
    /* The lines of <command line> and <built-in> are the driver's, and mean nothing to a user. */
    if (*name == '<' && diagnostic->severity == SEVERITY_NOTE)
        diagnostic->at = (struct position){.file = name};
    else if (*name == '<' || log_name_is_drivers(name))
        diagnostic->at =
            (struct position){.file = path_of(locator, locator->program, UNNAMED_SOURCE)};
}

void diagnostics_locate(struct diagnostics diagnostics, const struct program *program,
                        const struct kiln_variant *variant, const char *bundle,
                        struct kiln_arena *arena)
{
    struct kiln_map lines = {0};
    struct locator locator = {
        .program = program, .bundle = bundle, .lines = &lines, .arena = arena};
    bool has_lines = false;
    KILN_EACH (const struct diagnostic, diagnostic, diagnostics)
        has_lines |= diagnostic->at.line || diagnostic->notes.count;
    if (has_lines) {
        const struct kiln_unit unit = variant_unit(program, variant, arena);
        add_sources(&locator, program, &unit);
    }
    KILN_EACH (struct diagnostic, diagnostic, diagnostics)
        locate(diagnostic, &locator);
    kiln_map_release(&lines);
}

struct diagnostics missing_includes(const struct program *program, struct kiln_arena *arena)
{
    struct diagnostics found = {0};
    if (!strstr(program->text, MISSING))
        return found;
    const struct line_map map = line_map_make(program->text, NULL, arena);
    KILN_EACH (const struct line_run, run, map) {
        const char *line = run->text;
        for (unsigned long i = 0; line && i < run->count; i++, line = text_line(line, 2)) {
            if (strncmp(line, OWN_ERROR, strlen(OWN_ERROR)))
                continue;
            const char *text = unescape_literal(line + strlen(OWN_ERROR), arena);
            const char *cause = strstr(text, MISSING);
            if (cause && !kiln_is_compiler_header(text, (size_t)(cause - text)))
                PUSH(arena, found,
                     (struct diagnostic){
                         SEVERITY_WARNING,
                         {run->file, run->line + i, 1},
                         .message = FORMAT(
                             arena, "%s, so any build that reaches this line will fail", text)});
        }
    }
    return found;
}
