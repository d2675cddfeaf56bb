#include "compiler/probe/passed.h"

#include "cache/file.h"
#include "cache/limits.h"
#include "cache/output.h"
#include "compiler/memory.h"
#include "runtime/layer/learn/home.h"

#include <stdlib.h>
#include <sys/stat.h>

enum {
    LINE_BYTES = sizeof(struct kiln_key_text), /* with a line end in place of the NUL */
    MOST_LINES = 1024                          /* the oldest go first */
};

/* Only the last folder is made, so that a home that was removed stays so. */
static const char *choose_path(struct kiln_arena *arena)
{
    const char *named = secure_getenv("KILN_PROBE_FILE");
    if (named)
        return *named ? named : NULL;
    const char *folder = kiln_home_choose(NULL, arena);
    if (!folder)
        return NULL;
    mkdir(folder, 0700);
    return FORMAT(arena, "%s/probes", folder);
}

struct passed passed_open(struct kiln_arena *arena)
{
    struct passed passed = {.path = choose_path(arena)};
    struct kiln_arena scratch = {0};
    struct kiln_bytes own;
    if (passed.path && kiln_file_read_up_to(&own, "/proc/self/exe", KILN_MAX_BLOB_BYTES, &scratch,
                                            NULL) == KILN_OK)
        passed.kiln = kiln_key_of_bytes(own);
    else
        passed.path = NULL;
    kiln_arena_release(&scratch);
    return passed;
}

static struct kiln_key_text line_of(const struct passed *passed, struct kiln_key probe)
{
    return kiln_key_to_text(kiln_key_of_pair(KILN_KEY_LOCAL, passed->kiln, probe));
}

static const char *read_lines(const struct passed *passed, struct kiln_arena *arena)
{
    struct kiln_bytes bytes;
    return passed->path && kiln_file_read(&bytes, passed->path, arena, NULL) == KILN_OK
               ? (const char *)bytes.data
               : "";
}

bool passed_has(const struct passed *passed, struct kiln_key probe)
{
    struct kiln_arena arena = {0};
    const bool has = strstr(read_lines(passed, &arena), line_of(passed, probe).text);
    kiln_arena_release(&arena);
    return has;
}

void passed_add(const struct passed *passed, struct kiln_key probe)
{
    if (!passed->path)
        return;
    struct kiln_arena arena = {0};
    const char *all =
        FORMAT(&arena, "%s%s\n", read_lines(passed, &arena), line_of(passed, probe).text);
    const size_t size = strlen(all), most = (size_t)MOST_LINES * LINE_BYTES;
    kiln_output_save(passed->path, kiln_text_bytes(all + (size > most ? size - most : 0)), NULL);
    kiln_arena_release(&arena);
}
