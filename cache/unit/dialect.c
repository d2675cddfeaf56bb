/*
 * How drivers were seen to read an option string:
 *
 * - A tab between two -D splits them on PoCL and Intel's CPU runtime. On Rusticl, Clover and
 *   Oclgrind it is part of the value. A line end there splits on PoCL; the others lose the second.
 * - PoCL before 4.0 ignores -I"dir". Clover alone takes the quoting out of -I'dir' and -Ia\b.
 * - -DA="x" is two words to Rusticl. The others define A as x.
 *
 * Kiln follows a driver where it knows it, and otherwise takes only what all have in common.
 */
#include "cache/unit/dialect.h"

#include "cache/fail.h"
#include "cache/system.h"
#include "cache/unit/option_words.h"

#define LINE_ENDS "\r\n"

struct option {
    const char *word;  /* as written, with its value */
    const char *value; /* of -D, -U or -I; else NULL */
    const char *rest;  /* the text after it */
};

struct checker {
    struct kiln_dialect dialect;
    bool warnings_fail;  /* -Werror is somewhere */
    bool open_ended;     /* an earlier word may run on */
    bool wants_argument; /* the last option takes the next word, whatever it is */
    bool flag_macro;     /* an earlier option set a macro that a -cl- flag also sets */
};

/* `list` holds names with a space after each. */
static bool starts_with_any(const char *text, const char *list)
{
    for (size_t length; (length = strcspn(list, " ")); list += length + 1)
        if (!strncmp(text, list, length))
            return true;
    return false;
}

/* One driver ends an option at each quote, and one with no quoting would at each space. */
static bool hides_option(const char *word)
{
    static const char edges[] = KILN_OPTION_QUOTING KILN_OPTION_SPACE;
    for (const char *at = word; (at = strpbrk(at, edges));) {
        at++;
        if (starts_with_any(at, "-D -U -I -cl- ") || (*at == '-' && kiln_option_is_opaque(at)))
            return true;
    }
    return false;
}

/* As in "-w" or -"I"dir: an option to a driver that strips the quotes, and to Kiln none. */
static bool has_quoted_name(const char *word)
{
    const size_t quoting = strspn(word, KILN_OPTION_QUOTING);
    return word[quoting] == '-' && (quoting || strspn(word + 1, KILN_OPTION_QUOTING));
}

/* Drivers look for some flags in the whole string, and so find them inside other options. */
static bool holds_flag(const char *value)
{
    for (const char *at = value; (at = strstr(at, "-cl-")); at++)
        if (starts_with_any(at + strlen("-cl-"), "std= fast-relaxed unsafe-math finite-math "
                                                 "opt-disable denorms-are kernel-arg "))
            return true;
    return false;
}

/* Some drivers strip ' and \ or expand a leading =, and most take the option after an empty "". */
static bool is_plain_folder(const char *value)
{
    const bool quoted = *value == '"';
    const char *name = value + quoted;
    static const char odd[] = KILN_OPTION_QUOTING "\t\n\r\v\f";
    size_t length = strcspn(name, odd);
    /* Windows parts folders with it. It is in doubt only where it could hide the option's end. */
    while (KILN_ON_WINDOWS && name[length] == '\\' && !strchr("\" ", name[length + 1]))
        length += 1 + strcspn(name + length + 1, odd);
    return length && !strcmp(name + length, quoted ? "\"" : "") &&
           !starts_with_any(name, "= $SYSROOT ") && *name != ' ';
}

/*
 * Only a space ends an option on every driver. Where other white space stays in the option, it is
 * harmless at the end of a macro's value, though a line end there draws a warning.
 */
static bool ends_alike(const struct checker *checker, const struct option *option)
{
    const char *gap = option->rest;
    const size_t odd = strspn(gap, "\t" LINE_ENDS);
    const char *next = gap + odd + strspn(gap + odd, " ");
    if (*next && strchr(KILN_OPTION_SPACE, *next))
        return false;
    if (!odd)
        return true;
    if (!option->value || strpbrk(option->value, KILN_OPTION_QUOTING))
        return false;

    const bool joined = *next && next == gap + odd;
    const bool tabs = memchr(gap, '\t', odd), line_ends = strspn(gap, "\t") < odd;
    const bool splits = (!tabs || checker->dialect.splits_at_tabs) &&
                        (!line_ends || checker->dialect.splits_at_line_ends);
    if (splits)
        return !joined || (starts_with_any(next, "-D -I ") && kiln_option_word_length(next) > 2);
    return !joined && option->word[1] == 'D' && strchr(option->value, '=') &&
           !(line_ends && checker->warnings_fail);
}

/* What drivers disagree on in this option, or NULL. */
static const char *doubt_about(const struct checker *checker, const struct option *option)
{
    const char *word = option->word, *value = option->value;
    const bool folder = value && word[1] == 'I';
    if (!ends_alike(checker, option))
        return "a tab or a line end after";
    if (value && checker->wants_argument)
        return "an option that lacks its argument before";
    if (folder && (checker->open_ended || !is_plain_folder(value)))
        return "the folder in";
    if (hides_option(value ? value : word) || (value && holds_flag(value)))
        return "an option inside";
    if (has_quoted_name(word))
        return "the quotes in";
    if (checker->flag_macro && starts_with_any(word, "-cl- "))
        return "a macro of the compiler's that is set before";
    return NULL;
}

static void take_note(struct checker *checker, const struct option *option)
{
    const char *word = option->word, *value = option->value;
    checker->open_ended |= kiln_option_is_open_ended(word);
    checker->wants_argument = !strcmp(word, "-s") || !strcmp(word, "-x") || !strcmp(word, "-o");
    checker->flag_macro |=
        value && starts_with_any(value, "__FAST_RELAXED_MATH__ __FINITE_MATH_ONLY__ "
                                        "__OPENCL_C_VERSION__ __OPTIMIZE__ ");
}

/* Reads the option at `start`. A value that is set off by anything but spaces is left unread. */
static bool read_option(struct option *out, const char *start, struct kiln_arena *arena)
{
    size_t length = kiln_option_word_length(start), value_at = 2;
    const bool valued = kiln_option_has_value(start);
    if (valued && length == 2) {
        value_at += strspn(start + 2, " ");
        const size_t value_length = kiln_option_word_length(start + value_at);
        length = value_length ? value_at + value_length : 2;
    }
    const char *word = kiln_arena_text(arena, start, length);
    *out = (struct option){word, word && valued && length > 2 ? word + value_at : NULL,
                           start + length};
    return word != NULL;
}

static kiln_status give_up(struct kiln_build_options *out, const char *doubt, const char *word,
                           struct kiln_arena *arena, kiln_error **error)
{
    out->unkeyable = kiln_arena_format(arena, "drivers disagree on %s %.80s", doubt, word);
    return out->unkeyable ? KILN_OK : KILN_FAIL_MEMORY(error);
}

kiln_status kiln_dialect_check(struct kiln_build_options *out, const char *text,
                               struct kiln_dialect dialect, struct kiln_arena *arena,
                               kiln_error **error)
{
    const kiln_status status = kiln_options_parse(out, text, arena, error);
    if (status != KILN_OK || !text || out->unkeyable)
        return status;
    const char *at = text + strspn(text, " ");
    if (*at && !kiln_option_word_length(at))
        return give_up(out, "a tab or a line end before", "the options", arena, error);
    if (out->verbatim && strcmp(at, out->normal) && kiln_option_ends_quoted(out->normal))
        return give_up(out, "the white space after", out->normal, arena, error);

    struct checker checker = {.dialect = dialect, .warnings_fail = strstr(text, "-Werror")};
    size_t listed = 0, searched = 0;
    for (struct option option; *at; at = option.rest + strspn(option.rest, KILN_OPTION_SPACE)) {
        if (!read_option(&option, at, arena))
            return KILN_FAIL_MEMORY(error);
        const char *doubt = doubt_about(&checker, &option);
        if (doubt)
            return give_up(out, doubt, option.word, arena, error);
        take_note(&checker, &option);
        if (!option.value || option.word[1] != 'I')
            continue;
        if (*option.value != '"' || !dialect.ignores_quoted_folders)
            out->folders.items[searched++] = out->folders.items[listed];
        listed++;
    }
    out->folders.count = searched;
    return KILN_OK;
}
