/* What some drivers get wrong in their logs: they ignore #line, or keep their warnings back. */
#include "cache/source/choices.h"
#include "cache/source/prepare.h"
#include "compiler/diagnostics/line_map.h"
#include "compiler/diagnostics/parse.h"
#include "compiler/drivers/driver.h"
#include "runtime/host/loader.h"

#include <stdlib.h>

#define OWN_ERROR "Kiln asks for the warnings"

/* The log of a text that is made to fail. */
static const char *failure_log(const struct session *session, const char *source,
                               const char *options, struct kiln_arena *arena)
{
    cl_program program =
        kiln_loader.clCreateProgramWithSource(session->context, 1, &source, NULL, NULL);
    if (!program)
        return "";
    kiln_loader.clBuildProgram(program, 1, &session->device.id, options, NULL, NULL);
    const char *log = kiln_build_log(&kiln_loader, program, session->device.id, arena);
    kiln_loader.clReleaseProgram(program);
    return log;
}

static bool follows_markers(const struct session *session, struct kiln_arena *arena)
{
    return strstr(failure_log(session, "#line 7 \"marked\"\n#error\n", "", arena), "marked:7");
}

/* The input that a link's log is about: the first that does not compile. Or NULL. */
static const struct kiln_unit *failing_source(const struct session *session,
                                              const struct kiln_unit *link)
{
    const struct kiln_builder builder = {&kiln_loader, session->context, &session->device.id, 1};
    KILN_EACH (const struct kiln_unit, input, link->inputs) {
        cl_program program;
        if (kiln_build_unit(&program, &builder, input, "", NULL) != KILN_OK)
            return input->form == KILN_FORM_SOURCE ? input : failing_source(session, input);
        kiln_loader.clReleaseProgram(program);
    }
    return NULL;
}

/* `name` stands for the whole text, and the numbers after it count that text's lines. */
static const char *relocate(const char *log, const char *name, const char *source,
                            const char *options, struct kiln_arena *arena)
{
    const struct line_map map = line_map_make(source, options, arena);
    const char *prefix = FORMAT(arena, "%s:", name);
    struct kiln_buffer out = {0};
    for (const char *found; (found = strstr(log, prefix));) {
        char *rest;
        const unsigned long line = strtoul(found + strlen(prefix), &rest, 10);
        const struct line_run *run = line_map_at(map, line);
        kiln_buffer_add(&out, log, (size_t)((run ? found : rest) - log));
        if (run)
            kiln_buffer_format(&out, "%s:%lu", strcmp(run->file, UNNAMED_SOURCE) ? run->file : name,
                               run->line + line - run->flat_line);
        log = rest;
    }
    kiln_buffer_add_text(&out, log);
    return (const char *)keep_buffer(&out, arena).data;
}

/* A driver's copy of the source has a new path each time, and a bundle must not depend on that. */
static const char *without_temporary_names(const char *log, struct kiln_arena *arena)
{
    const struct diagnostics all = log_parse(log, arena).diagnostics;
    struct kiln_texts replaced = {0};
    KILN_EACH (const struct diagnostic, diagnostic, all) {
        const char *path = diagnostic->at.file;
        if (!path || *path != '/' || !log_name_is_drivers(path) || texts_contain(&replaced, path))
            continue;
        PUSH(arena, replaced, path);
        struct kiln_buffer out = {0};
        for (const char *found; (found = strstr(log, path)); log = found + strlen(path))
            kiln_buffer_format(&out, "%.*s" UNNAMED_SOURCE, (int)(found - log), log);
        kiln_buffer_add_text(&out, log);
        log = (const char *)keep_buffer(&out, arena).data;
    }
    return log;
}

const char *driver_relocate_log(const struct session *session, const char *log,
                                const struct kiln_unit *unit, struct kiln_arena *arena)
{
    const char *sometimes = driver_of(&session->device.target)->source_name;
    const char *name = sometimes ? sometimes : kiln_traits_of(&session->device.target)->source_name;
    log = without_temporary_names(FORMAT(arena, "%s", log), arena);
    if (!name || !strstr(log, name))
        return log;
    if (unit->form != KILN_FORM_SOURCE && !(unit = failing_source(session, unit)))
        return log;
    const char *source = must(kiln_chosen_text(unit->contents, unit->options, arena));
    /* A file of the user's may have that name, and then only the driver can tell. */
    if (sometimes && strstr(source, FORMAT(arena, "%s\"", name)) && follows_markers(session, arena))
        return log;
    return relocate(log, name, source, unit->options, arena);
}

/* The start of the line that `at` lies in. */
static const char *line_start(const char *text, const char *at)
{
    const char *newline = memrchr(text, '\n', (size_t)(at - text));
    return newline ? newline + 1 : text;
}

/*
 * An #error at the end stops the driver before its back end. The typedef keeps the compiler from
 * reading that ahead, and so from skipping its analysis of the last function.
 */
const char *driver_hidden_warnings(const struct session *session, const struct kiln_unit *unit,
                                   struct kiln_arena *arena)
{
    static const char ending[] = "\n\ntypedef int kiln_last_line;\n#error " OWN_ERROR "\n";
    if (!driver_of(&session->device.target)->hides_warnings || unit->form != KILN_FORM_SOURCE)
        return "";
    const char *source = must((char *)kiln_source_for_driver(unit->contents, unit->options, arena));
    const char *log =
        failure_log(session, FORMAT(arena, "%s%s", source, ending), unit->options, arena);
    const char *own = strstr(log, OWN_ERROR);
    if (!own)
        return "";
    /* A few come only when the whole text has been read. */
    const char *later = strstr(own, ": warning: ");
    log = FORMAT(arena, "%.*s%s", (int)(line_start(log, own) - log), log,
                 later ? line_start(log, later) : "");
    return driver_relocate_log(session, log, unit, arena);
}
