#include "compiler/inspect/disassemble.h"

#include "cache/file.h"
#include "cache/output.h"
#include "compiler/folder.h"
#include "compiler/interrupt.h"

#include <ctype.h>
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#define PRINTED_FILE "printed"

enum {
    MOST_TEXT_BYTES = 1 << 30
};

/* In the folder, so that the listing names no path. */
static bool run_in(const char *folder, const char *const *words)
{
    posix_spawn_file_actions_t files;
    must_succeed(
        !posix_spawn_file_actions_init(&files) &&
        !posix_spawn_file_actions_addchdir_np(&files, folder) &&
        !posix_spawn_file_actions_addopen(&files, STDIN_FILENO, "/dev/null", O_RDONLY, 0) &&
        !posix_spawn_file_actions_addopen(&files, STDOUT_FILENO, PRINTED_FILE,
                                          O_WRONLY | O_CREAT | O_TRUNC, 0600) &&
        !posix_spawn_file_actions_addopen(&files, STDERR_FILENO, "/dev/null", O_WRONLY, 0));
    signal(SIGCHLD, SIG_DFL);
    pid_t child;
    int status = -1;
    if (!posix_spawnp(&child, words[0], &files, NULL, (char *const *)words, environ))
        while (waitpid(child, &status, 0) < 0 && errno == EINTR)
            if (interrupted())
                kill(child, SIGKILL);
    posix_spawn_file_actions_destroy(&files);
    return !status;
}

/* Without the blank lines at its ends. NULL if that is all. */
static const char *read_text(const char *path, struct kiln_arena *arena)
{
    struct kiln_bytes text;
    if (kiln_file_read_up_to(&text, path, MOST_TEXT_BYTES, arena, NULL) != KILN_OK)
        return NULL;
    while (text.size && isspace(text.data[text.size - 1]))
        text.size--;
    while (text.size && text.data[0] == '\n')
        text = (struct kiln_bytes){text.data + 1, text.size - 1};
    return text.size ? must(kiln_arena_text(arena, (const char *)text.data, text.size)) : NULL;
}

kiln_status disassemble(struct listing *listing, struct kiln_arena *arena, kiln_error **error)
{
    if (listing->text)
        return KILN_OK;
    const char *folder = NULL;
    interrupts_hold();
    kiln_status status = folder_make_scratch(&folder, NULL, arena, error);
    const bool made = status == KILN_OK;
    if (made)
        status = kiln_output_save(FORMAT(arena, "%s/" CODE_FILE, folder), listing->code, error);
    for (size_t i = 0; status == KILN_OK && i < KILN_COUNT(listing->disassemblers); i++) {
        const struct disassembler *tool = &listing->disassemblers[i];
        const char *output = tool->output ? tool->output : PRINTED_FILE;
        if (!listing->text && tool->words && !strchr(output, '/') && !interrupted() &&
            run_in(folder, tool->words))
            listing->text = read_text(FORMAT(arena, "%s/%s", folder, output), arena);
    }
    if (made)
        folder_remove(folder);
    interrupts_release();
    return status;
}
