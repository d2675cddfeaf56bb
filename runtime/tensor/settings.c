/* Context options from text. */
#include "runtime/tensor/call.h"

static bool parse_switch(uint32_t *out, const char *text)
{
    static const char *const words[] = {"off", "on", "false", "true", "0", "1"};
    for (uint32_t i = 0; i < KILN_COUNT(words); i++) {
        if (kiln_is_word(text, words[i])) {
            *out = i % 2;
            return true;
        }
    }
    return false;
}

kiln_status kiln_context_options_set(kiln_context_options *options, const char *name,
                                     const char *value, kiln_error **error)
{
    if (!KILN_ACCEPT(options && options->size >= sizeof *options && name && value, error))
        return KILN_ERROR_ARGUMENT;
    if (kiln_is_word(name, "tuning-file")) {
        options->tuning_file = *value ? value : NULL;
        return KILN_OK;
    }
    if (kiln_is_word(name, "tuning-level"))
        return kiln_level_from_text(&options->tuning_level, value)
                   ? KILN_OK
                   : KILN_FAIL(error, KILN_ERROR_ARGUMENT,
                               "\"%s\" is not a tuning level: use none, rapid, normal, exhaustive, "
                               "or 0 to 3",
                               value);
    if (kiln_is_word(name, "profiling"))
        return parse_switch(&options->profiling, value)
                   ? KILN_OK
                   : KILN_FAIL(error, KILN_ERROR_ARGUMENT,
                               "profiling cannot be \"%s\": use on or off", value);
    return KILN_FAIL(error, KILN_ERROR_ARGUMENT,
                     "there is no option \"%s\": use tuning-level, tuning-file or profiling", name);
}
