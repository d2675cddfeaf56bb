#include "cache/source/builtins.h"

#include "cache/source/words.h"

static void use(struct kiln_builtins *builtins, const struct kiln_builtin *builtin)
{
    if (builtin->positions > builtins->positions)
        builtins->positions = builtin->positions;
    else if (!strncmp(builtin->name, KILN_HAS_INCLUDE, strlen(KILN_HAS_INCLUDE)))
        builtins->has_include = true;
    else if (builtin->positions == KILN_POSITIONS_NONE)
        builtins->blind = builtin->name;
}

/* Whether what follows `_Pragma` is a plain string that names some other pragma. */
static bool is_harmless_pragma(const char *rest)
{
    rest += strspn(rest, " \t(");
    if (*rest != '"')
        return false;
    rest += 1 + strspn(rest + 1, " \t");
    const size_t length = kiln_identifier_length(rest);
    return length && !strchr("\\?", rest[length]) && !kiln_directive_operand(rest, "once") &&
           !kiln_directive_operand(rest, "pop_macro");
}

bool kiln_diagnostic_fails(const char *operand)
{
    return kiln_directive_operand(operand, "error") || kiln_directive_operand(operand, "fatal");
}

static void note_pragma(struct kiln_builtins *builtins, const char *rest)
{
    builtins->computed_pragma |= !is_harmless_pragma(rest);
    rest += strspn(rest, " \t(\"");
    builtins->hidden_packing |= kiln_directive_operand(rest, "pack") != NULL;
    rest = kiln_directive_operand(rest + kiln_identifier_length(rest), "diagnostic");
    builtins->fails_warnings |= rest && kiln_diagnostic_fails(rest);
}

void kiln_builtins_note(struct kiln_builtins *builtins, const char *name, size_t length,
                        const char *rest)
{
    if (length == strlen("_Pragma") && !memcmp(name, "_Pragma", length))
        note_pragma(builtins, rest);
    if (length < 2 || (memcmp(name, "__", 2) && memcmp(name + length - 2, "__", 2)))
        return;
    const struct kiln_builtin *builtin = kiln_builtin_named(name, length);
    if (builtin)
        use(builtins, builtin);
    for (const struct kiln_builtin *at = kiln_all_builtins; *at->name; at++) {
        const size_t whole = strlen(at->name);
        if (length < whole)
            builtins->fragment |=
                !memcmp(at->name, name, length) || !memcmp(at->name + whole - length, name, length);
    }
}

void kiln_builtins_add(struct kiln_builtins *builtins, const struct kiln_builtins *more)
{
    if (more->positions > builtins->positions)
        builtins->positions = more->positions;
    builtins->fragment |= more->fragment;
    builtins->computed_pragma |= more->computed_pragma;
    builtins->hidden_directive |= more->hidden_directive;
    builtins->fails_warnings |= more->fails_warnings;
    builtins->hidden_packing |= more->hidden_packing;
}

struct kiln_builtins kiln_builtins_of_text(const char *text)
{
    struct kiln_builtins builtins = {.positions = KILN_POSITIONS_NONE};
    builtins.computed_pragma = strstr(text, "_Pragma") != NULL;
    for (size_t length; (length = kiln_next_reserved_word(&text)); text += length)
        kiln_builtins_note(&builtins, text, length, text + length);
    if (builtins.has_include)
        builtins.blind = KILN_HAS_INCLUDE;
    return builtins;
}
