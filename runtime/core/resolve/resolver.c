#include "runtime/core/resolve/resolver.h"

#include "cache/bundle/remembered.h"
#include "cache/fail.h"
#include "cache/file.h"
#include "cache/system.h"
#include "cache/text.h"
#include "runtime/core/host.h"
#include "runtime/core/settings.h"

#include <stdio.h>
#include <stdlib.h>

static uint64_t flag_from(const char *variable, enum kiln_flag flag)
{
    return kiln_setting(variable, false) ? flag : 0;
}

void kiln_resolver_init(struct kiln_resolver *resolver, const cl_icd_dispatch *cl, uint64_t flags)
{
    flags |= flag_from("KILN_STRICT", KILN_FLAG_STRICT) | flag_from("KILN_LOG", KILN_FLAG_LOG) |
             flag_from("KILN_DISABLE", KILN_FLAG_DISABLE);
    if (flags & KILN_FLAG_DISABLE)
        flags &= ~(uint64_t)KILN_FLAG_STRICT;
    *resolver = (struct kiln_resolver){.cl = cl,
                                       .flags = flags,
                                       .machine = kiln_host.read_machine &&
                                                  kiln_setting("KILN_MACHINE", true)};
    kiln_local_configure(&resolver->local, NULL, 0);
}

void kiln_resolver_release(struct kiln_resolver *resolver)
{
    for (size_t i = 0; i < resolver->bundle_count; i++)
        kiln_bundle_close(resolver->bundles[i]);
    free(resolver->bundles);
    free(resolver->local.folder);
    kiln_error_free(resolver->skipped);
}

kiln_status kiln_resolver_add(struct kiln_resolver *resolver, struct kiln_bundle *bundle,
                              kiln_error **error)
{
    struct kiln_bundle **bundles =
        realloc(resolver->bundles, (resolver->bundle_count + 1) * sizeof *bundles);
    if (!bundles) {
        kiln_bundle_close(bundle);
        return KILN_FAIL_MEMORY(error);
    }
    resolver->bundles = bundles;
    bundles[resolver->bundle_count++] = bundle;
    return KILN_OK;
}

/* Only the first failure is kept. */
static kiln_error **skipped_slot(struct kiln_resolver *resolver)
{
    return resolver->skipped ? NULL : &resolver->skipped;
}

static void log_skipped(const struct kiln_resolver *resolver)
{
    if (resolver->skipped)
        kiln_resolver_say(resolver, "passed over: ", resolver->skipped->message);
}

static kiln_status add_file(struct kiln_resolver *resolver, const char *path)
{
    struct kiln_bundle *bundle;
    const kiln_status status = kiln_bundle_open(&bundle, path, skipped_slot(resolver));
    return status == KILN_OK ? kiln_resolver_add(resolver, bundle, NULL) : status;
}

bool kiln_resolver_add_path(struct kiln_resolver *resolver, const char *path)
{
    struct kiln_file_info info;
    if (!kiln_system_stat(&info, path) || info.type != KILN_FILE_FOLDER)
        return add_file(resolver, path) != KILN_ERROR_MEMORY;
    struct kiln_arena arena = {0};
    struct kiln_texts files;
    kiln_status status = kiln_file_list(&files, path, ".kiln", &arena, skipped_slot(resolver));
    if (status == KILN_OK && !files.count)
        status = KILN_FAIL(skipped_slot(resolver), KILN_ERROR_IO,
                           "%s is a folder with no .kiln file", path);
    for (size_t i = 0; status != KILN_ERROR_MEMORY && i < files.count; i++)
        status = add_file(resolver, files.items[i]);
    kiln_arena_release(&arena);
    return status != KILN_ERROR_MEMORY;
}

kiln_status kiln_resolver_add_listed(struct kiln_resolver *resolver, kiln_error **error)
{
    const char *variable = kiln_system_variable("KILN_BUNDLE");
    if (!variable)
        return KILN_OK;
    char *list = kiln_text_copy(variable, strlen(variable)), *rest = list;
    bool allocated = list != NULL;
    for (const char *path; allocated && (path = kiln_text_next_word(&rest, KILN_LIST_SEPARATOR));)
        allocated = kiln_resolver_add_path(resolver, path);
    free(list);
    if (!allocated)
        return KILN_FAIL_MEMORY(error);
    const kiln_error *skipped = resolver->skipped;
    if (skipped && !resolver->bundle_count)
        return KILN_FAIL(error, skipped->status, "KILN_BUNDLE: %s", skipped->message);
    log_skipped(resolver);
    return KILN_OK;
}

kiln_status kiln_resolver_add_given(struct kiln_resolver *resolver, const char *path,
                                    const struct kiln_bytes *memory, kiln_error **error)
{
    if (!memory && !path)
        return kiln_resolver_add_listed(resolver, error);
    if (!memory && !*path)
        return KILN_OK;
    struct kiln_bundle *bundle;
    const kiln_status status = memory ? kiln_bundle_open_memory(&bundle, *memory, error)
                                      : kiln_bundle_open(&bundle, path, error);
    return status == KILN_OK ? kiln_resolver_add(resolver, bundle, error) : status;
}

kiln_status kiln_resolver_add_part(struct kiln_resolver *resolver,
                                   const struct kiln_file_part *part, kiln_error **error)
{
    struct kiln_bundle *bundle;
    const kiln_status status = kiln_bundle_open_part(&bundle, part, error);
    return status == KILN_OK ? kiln_resolver_add(resolver, bundle, error) : status;
}

static bool add_spec(struct kiln_resolver *resolver, const kiln_bundle_spec *spec)
{
    if (spec->path)
        return kiln_resolver_add_path(resolver, spec->path);
    const struct kiln_file_part part = {spec->descriptor, spec->offset, spec->size};
    if (!spec->bytes)
        return part.fd <= 0 ||
               kiln_resolver_add_part(resolver, &part, skipped_slot(resolver)) != KILN_ERROR_MEMORY;
    const struct kiln_bytes memory = {spec->bytes, (size_t)spec->size};
    return kiln_resolver_add_given(resolver, NULL, &memory, skipped_slot(resolver)) !=
           KILN_ERROR_MEMORY;
}

bool kiln_resolver_add_specs(struct kiln_resolver *resolver, const kiln_bundle_spec *specs,
                             size_t count)
{
    const kiln_error *before = resolver->skipped;
    for (size_t i = 0; i < count; i++)
        if (!add_spec(resolver, &specs[i]))
            return false;
    if (!before)
        log_skipped(resolver);
    return true;
}

void kiln_resolver_say(const struct kiln_resolver *resolver, const char *start, const char *rest)
{
    if (!(resolver->flags & KILN_FLAG_LOG))
        return;
    struct kiln_buffer line = {0}, safe = {0};
    kiln_buffer_format(&line, "%s%s", start, rest);
    for (size_t i = 0; i < line.size; i++)
        line.data[i] = line.data[i] == '\n' ? ' ' : line.data[i];
    kiln_buffer_add_printable(&safe, kiln_buffer_text(&line));
    if (resolver->log)
        resolver->log(resolver->user, kiln_buffer_text(&safe));
    else
        fprintf(stderr, "kiln: %s\n", kiln_buffer_text(&safe));
    kiln_buffer_release(&line);
    kiln_buffer_release(&safe);
}

bool kiln_resolver_withholds(const struct kiln_resolver *resolver, struct kiln_key text)
{
    bool withholds = false;
    for (size_t i = 0; i < resolver->bundle_count; i++) {
        const struct kiln_bundle *bundle = resolver->bundles[i];
        struct kiln_blob row;
        if (!kiln_bundle_find(&row, bundle, KILN_SOURCES, text, NULL))
            return false;
        withholds |= kiln_bundle_remembers(bundle, KILN_NO_SOURCE);
    }
    return withholds;
}
