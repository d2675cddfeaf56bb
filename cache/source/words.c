#include "cache/source/words.h"

#include <string.h>

const char *kiln_directive_operand(const char *directive, const char *name)
{
    while (kiln_is_space_char(*directive))
        directive++;
    const size_t length = strlen(name);
    if (strncmp(directive, name, length) || (length && kiln_is_word_char(directive[length])))
        return NULL;
    for (directive += length; kiln_is_space_char(*directive);)
        directive++;
    return directive;
}

const char *kiln_pragma_operand(const char *directive, const char *name)
{
    const char *pragma = kiln_directive_operand(directive, "pragma");
    if (!pragma)
        return NULL;
    const char *rest = kiln_directive_operand(pragma, "GCC");
    rest = rest ? rest : kiln_directive_operand(pragma, "clang");
    return kiln_directive_operand(rest ? rest : pragma, name);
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
