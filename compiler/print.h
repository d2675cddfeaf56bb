/* What the command prints. Control characters in names and logs never reach a terminal raw. */
#ifndef KILN_COMPILER_PRINT_H
#define KILN_COMPILER_PRINT_H

#include "cache/bundle/records.h"

#include <jansson.h>

enum exit_status {
    EXIT_DONE = 0,
    EXIT_FAILED = 1,
    EXIT_USAGE = 2
};

/* A line of results, on standard output. */
__attribute__((format(printf, 1, 2))) void print_line(const char *format, ...);

/* A line on standard error: as it is, after "kiln: warning: ", or after "kiln: ". */
__attribute__((format(printf, 1, 2))) void print_note(const char *format, ...);
__attribute__((format(printf, 1, 2))) void print_warning(const char *format, ...);
__attribute__((format(printf, 1, 2))) void print_problem(const char *format, ...);

/* Prints an error with its build log, and frees it. Returns EXIT_FAILED. */
int print_error(kiln_error *error);

/* Prints a document on standard output, and releases it. */
void print_json(json_t *document);

/* A JSON string for any bytes. If they are not UTF-8, those past ASCII are written as \xNN. */
json_t *json_text(const char *text);
json_t *json_texts(const struct kiln_texts *texts);
json_t *json_key(struct kiln_key key);
json_t *json_range(const struct kiln_range *range); /* an array, or null */
json_t *json_target(const struct kiln_target *target, struct kiln_key key);

struct short_text {
    char text[72];
};

struct short_text format_size(uint64_t bytes);                  /* 1.5 MiB */
struct short_text format_time(double seconds);                  /* 3.21 ms */
struct short_text format_range(const struct kiln_range *range); /* 16x16 */

/* One word, such as "finished". */
const char *entry_state_name(enum kiln_entry_state state);

/* "s", unless there is one. */
static inline const char *plural(uint64_t count)
{
    return count == 1 ? "" : "s";
}

/* ` (did you mean "x"?)` for the nearest of the names, or "" if none is near. */
struct short_text suggestion(const char *typed, const char *const *names, size_t count);

#endif
