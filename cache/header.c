#include "cache/header.h"

#include "cache/fail.h"
#include "cache/file.h"
#include "cache/limits.h"
#include "cache/scan.h"

#include <limits.h>
#include <sys/stat.h>

/* Compilers read all these forms alike, so they must give one key. */
static const char *clean_text(struct kiln_bytes bytes, struct kiln_arena *arena)
{
    if (!bytes.size)
        return "";
    const uint8_t *at = bytes.data, *end = at + bytes.size;
    while (end - at >= 3 && !memcmp(at, "\xef\xbb\xbf", 3))
        at += 3;
    char *text = kiln_arena_array(arena, bytes.size + 3, 1);
    if (!text)
        return NULL;
    char *out = text;
    for (const uint8_t *cr; at < end && (cr = memchr(at, '\r', (size_t)(end - at)));) {
        out = mempcpy(out, at, (size_t)(cr - at));
        *out++ = '\n';
        at = cr + 1 + (cr + 1 < end && cr[1] == '\n');
    }
    if (at < end)
        out = mempcpy(out, at, (size_t)(end - at));
    if (out > text && out[-1] != '\n')
        *out++ = '\n';

    /* A splice on the last line must not reach whatever is put after this file. */
    const char *last = out > text ? out - 1 : out;
    while (last > text && strchr(" \t\f\v", last[-1]))
        last--;
    if (last > text && (last[-1] == '\\' || (last - text >= 3 && !memcmp(last - 3, "?\?/", 3))))
        *out = '\n';
    return text;
}

static bool defines(const char *directive, const char *macro)
{
    const char *operand = kiln_directive_operand(directive, "define");
    return operand && kiln_directive_operand(operand, macro);
}

/* Looks for an include guard. Returns false when memory runs out. */
static bool find_guard(struct kiln_header *header, bool *once, struct kiln_arena *arena)
{
    struct kiln_scanner scanner = {.at = header->text};
    const char *candidate = NULL;
    bool first = true, inside = false, outside = false, failed = false;
    int depth = 0;
    for (struct kiln_line line; kiln_scan_line(&scanner, &line);) {
        const char *directive = line.directive ? line.directive : "";
        const char *pragma = kiln_directive_operand(directive, "pragma");
        *once |= pragma && kiln_directive_operand(pragma, "once");
        if (line.blank)
            continue;
        const char *name = first ? kiln_directive_absent_macro(directive) : NULL;
        if (name && kiln_identifier_length(name)) {
            candidate = kiln_arena_text(arena, name, kiln_identifier_length(name));
            inside = candidate != NULL;
            failed = !candidate;
        }
        first = false;
        outside |= !inside;
        const char *word = kiln_directive_operand(directive, "");
        depth += !strncmp(word, "if", 2) - !strncmp(word, "endif", 5);
        if (inside && depth == 1 && defines(directive, candidate))
            header->guard = candidate;
        inside &= depth > 1 || (depth == 1 && strncmp(word, "el", 2));
    }
    header->wrapped = header->guard && !outside;
    failed |= scanner.directive.failed;
    kiln_buffer_release(&scanner.directive);
    return !failed;
}

/* Named for the contents, not the path. Files that are alike but distinct are numbered. */
static const char *once_macro(struct kiln_headers *headers, struct kiln_header *header)
{
    struct kiln_key key = kiln_key_of_text(header->text);
    while (kiln_map_get(&headers->known, key))
        key = kiln_key_of_pair(KILN_KEY_LOCAL, key, key);
    if (!kiln_map_put(&headers->known, key, header))
        return NULL;
    return kiln_arena_format(headers->arena, "KILN_ONCE_%s", kiln_key_to_text(key).text);
}

kiln_status kiln_header_make(struct kiln_header **out, struct kiln_headers *headers,
                             struct kiln_bytes text, const char *name, kiln_error **error)
{
    const char *subject = *name ? name : "the source";
    if (text.size > KILN_MAX_FLATTENED_BYTES)
        return KILN_FAIL(error, KILN_ERROR_LIMIT, "%s is larger than the limit of %d MiB", subject,
                         KILN_MAX_FLATTENED_BYTES >> 20);
    if (text.size && memchr(text.data, 0, text.size))
        return KILN_FAIL(error, KILN_ERROR_FORMAT,
                         "%s holds NUL bytes: if it is UTF-16, save it as UTF-8", subject);
    struct kiln_header *header = kiln_arena_array(headers->arena, 1, sizeof *header);
    if (!header || !(header->text = clean_text(text, headers->arena)))
        return KILN_FAIL_MEMORY(error);

    /* Text with no name is never included, so its guard does not matter. */
    bool once = false;
    const bool plain = !*name && !strstr(header->text, "once");
    if ((!plain && !find_guard(header, &once, headers->arena)) ||
        (once && !(header->once = once_macro(headers, header))))
        return KILN_FAIL_MEMORY(error);
    *out = header;
    return KILN_OK;
}

kiln_status kiln_header_open(struct kiln_header **out, struct kiln_headers *headers,
                             struct kiln_place place, kiln_error **error)
{
    struct stat info;
    const bool on_disk = stat(place.path, &info) == 0 && !S_ISDIR(info.st_mode);
    if (!on_disk && !headers->stand_in)
        return KILN_ERROR_NOT_FOUND;
    struct kiln_key identity = kiln_key_of_text(place.name);
    identity = kiln_key_of_pair(KILN_KEY_LOCAL, identity, (struct kiln_key){{0}});
    if (on_disk) {
        const uint64_t file[] = {info.st_dev, info.st_ino};
        identity = kiln_key_of_bytes((struct kiln_bytes){(const uint8_t *)file, sizeof file});
    }
    *out = kiln_map_get(&headers->known, identity);
    if (*out)
        return KILN_OK;

    struct kiln_bytes text;
    kiln_status status = on_disk
                             ? kiln_file_read(&text, place.path, headers->arena, error)
                             : headers->stand_in->read(&text, headers->stand_in, place.name, error);
    if (status == KILN_ERROR_NOT_FOUND && on_disk) /* gone since stat(), and an error is set */
        status = KILN_ERROR_IO;
    if (status == KILN_OK)
        status = kiln_header_make(out, headers, text, place.name, error);
    if (status == KILN_OK && !kiln_map_put(&headers->known, identity, *out))
        status = KILN_FAIL_MEMORY(error);
    return status;
}

void kiln_name_tidy(char *name)
{
    char *out = name;
    size_t droppable = 0;
    for (const char *part = name; *(part += strspn(part, "/"));) {
        const size_t length = strcspn(part, "/");
        const bool up = length == 2 && !memcmp(part, "..", 2);
        if (up && droppable) {
            droppable--;
            while (out > name && *--out != '/')
                ;
        } else if (length > 1 || *part != '.') {
            droppable += !up;
            if (out > name)
                *out++ = '/';
            memmove(out, part, length);
            out += length;
        }
        part += length;
    }
    *out = 0;
}

/* The length of a path's folder part, with its slash. */
static int folder_length(const char *path)
{
    const char *slash = strrchr(path, '/');
    return slash ? (int)(slash + 1 - path) : 0;
}

static kiln_status try_place(struct kiln_header **out, struct kiln_place *place,
                             struct kiln_headers *headers, const char *path, char *name,
                             kiln_error **error)
{
    if (!path || !name)
        return KILN_FAIL_MEMORY(error);
    kiln_name_tidy(name);
    *place = (struct kiln_place){path, name};
    return kiln_header_open(out, headers, *place, error);
}

kiln_status kiln_header_find(struct kiln_header **out, struct kiln_place *place,
                             struct kiln_headers *headers, const char *spelled,
                             const struct kiln_place *includer, struct kiln_places folders,
                             kiln_error **error)
{
    struct kiln_arena *arena = headers->arena;
    if (strlen(spelled) >= PATH_MAX)
        return KILN_ERROR_NOT_FOUND;
    if (*spelled == '/')
        return try_place(out, place, headers, spelled,
                         kiln_arena_format(arena, "%s", spelled + folder_length(spelled)), error);

    kiln_status status = KILN_ERROR_NOT_FOUND;
    if (includer) {
        const char *path = includer->path, *name = includer->name;
        status = try_place(out, place, headers,
                           kiln_arena_format(arena, "%.*s%s", folder_length(path), path, spelled),
                           kiln_arena_format(arena, "%.*s%s", folder_length(name), name, spelled),
                           error);
    }
    for (size_t i = 0; status == KILN_ERROR_NOT_FOUND && i < folders.count; i++) {
        const struct kiln_place *folder = &folders.items[i];
        if (!*folder->path) /* compilers skip it; here it would mean the root */
            continue;
        status =
            try_place(out, place, headers, kiln_arena_format(arena, "%s/%s", folder->path, spelled),
                      kiln_arena_format(arena, "%s/%s", folder->name, spelled), error);
    }
    return status;
}
