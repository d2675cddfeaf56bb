#include "cache/source/pasted.h"

#include "cache/source/scan.h"

static bool has_word(const struct kiln_map *words, const char *word, size_t length)
{
    return kiln_map_get(words,
                        kiln_key_of_bytes((struct kiln_bytes){(const uint8_t *)word, length}));
}

static bool can_be_pasted(const char *name, const struct kiln_map *words)
{
    const size_t length = strlen(name);
    for (size_t head = 1; head < length; head++)
        for (size_t tail = head; has_word(words, name, head) && tail < length; tail++)
            if (has_word(words, name + tail, length - tail) &&
                (tail == head || has_word(words, name + head, tail - head)))
                return true;
    return false;
}

static bool either_holds(const char *text, const char *options, const char *a, const char *b)
{
    return strstr(text, a) || strstr(text, b) || strstr(options, a) || strstr(options, b);
}

bool kiln_may_paste(const char *text)
{
    return strstr(text, "##") || strstr(text, "%:%:") || strstr(text, "#?\?=") ||
           strstr(text, "?\?=#") || strstr(text, "?\?=?\?=");
}

bool kiln_builtins_add_computed(struct kiln_builtins *builtins, const char *text,
                                const char *options)
{
    const bool pastes = builtins->fragment && (kiln_may_paste(text) || kiln_may_paste(options));
    const bool pragmas = builtins->computed_pragma;
    if (!pastes && !(pragmas && either_holds(text, options, "once", "pop_macro")))
        return true;
    struct kiln_map words = {0};
    const bool scanned = kiln_scan_words(&words, text) && kiln_scan_words(&words, options);
    for (const struct kiln_builtin *at = kiln_all_builtins; pastes && *at->name; at++) {
        if (!can_be_pasted(at->name, &words))
            continue;
        if (at->positions == KILN_POSITIONS_LINES)
            kiln_builtins_add(builtins, &(struct kiln_builtins){.positions = at->positions});
        else
            builtins->blind = "a builtin name, such as __DATE__, that ## can put together";
    }
    if (pragmas && has_word(&words, "once", strlen("once")))
        builtins->blind = "_Pragma(\"once\")";
    builtins->hidden_directive |= pragmas && has_word(&words, "pop_macro", strlen("pop_macro"));
    kiln_map_release(&words);
    return scanned;
}
