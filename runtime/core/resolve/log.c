#include "runtime/core/resolve/log.h"

#include "cache/unit/label.h"
#include "runtime/core/host.h"

static const char *what_followed(kiln_status status, uint64_t flags)
{
    if (status != KILN_ERROR_MISS)
        return status == KILN_OK ? "built from source" : "and the source build failed";
    return flags & KILN_FLAG_STRICT ? "refused in strict mode" : "and there is no source to build";
}

void kiln_resolver_log(const struct kiln_resolver *resolver, const kiln_report *report,
                       kiln_status status, const struct kiln_wanted *wanted, cl_program program,
                       const struct kiln_hit *hit)
{
    if (!(resolver->flags & KILN_FLAG_LOG))
        return;
    struct kiln_buffer line = {0};
    struct kiln_arena arena = {0};
    const char *label = kiln_build_label(report->program, report->key, report->options, &arena);
    kiln_buffer_format(&line, "%s %s: ", report->reason ? "miss" : "hit", label ? label : "");
    kiln_arena_release(&arena);
    if (report->reason)
        kiln_buffer_format(&line, "%s (%s), %s", kiln_reason_text(report->reason), report->detail,
                           what_followed(status, resolver->flags));
    else
        kiln_buffer_add_text(&line, report->origin == KILN_ORIGIN_CACHE ? "from the local cache"
                                    : hit->bundle == hit->machine ? "from the machine's builds"
                                                                  : "from the bundle");
    /* In whole numbers, so that the caller's locale does not change the line. */
    kiln_buffer_format(&line, ", %llu.%02u ms", (unsigned long long)(report->nanoseconds / 1000000),
                       (unsigned)(report->nanoseconds / 10000 % 100));
    if (kiln_host.note_in_log)
        kiln_host.note_in_log(&line, resolver->cl, status == KILN_OK ? program : NULL, wanted);
    kiln_resolver_say(resolver, kiln_buffer_text(&line), "");
    kiln_buffer_release(&line);
}
