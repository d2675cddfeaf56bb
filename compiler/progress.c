#include "compiler/progress.h"

#include "compiler/print.h"

#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <unistd.h>

enum {
    BAR_COLUMNS = 24
};

static void draw(const struct progress *progress, const char *what)
{
    char line[256];
    const int filled = (int)(BAR_COLUMNS * progress->done / progress->total);
    snprintf(line, sizeof line, "[%-*.*s] %zu/%zu %s", BAR_COLUMNS, filled,
             "########################", progress->done, progress->total, what);
    /* In ASCII a byte is a column, so the line cannot wrap. */
    for (char *at = line; *at; at++)
        *at = isprint((unsigned char)*at) ? *at : '?';
    struct winsize window = {0};
    ioctl(STDERR_FILENO, TIOCGWINSZ, &window);
    fprintf(stderr, "\r%.*s\033[K", window.ws_col ? window.ws_col - 1 : 79, line);
}

struct progress progress_start(size_t total, bool quiet)
{
    const char *term = getenv("TERM");
    const bool terminal =
        !quiet && total && isatty(STDERR_FILENO) && !(term && !strcmp(term, "dumb"));
    const struct progress progress = {0, total, quiet, terminal};
    if (terminal)
        draw(&progress, "");
    return progress;
}

void progress_step(struct progress *progress, const char *what)
{
    progress->done++;
    if (progress->terminal)
        draw(progress, what);
    else if (!progress->quiet)
        print_note("[%zu/%zu] %s", progress->done, progress->total, what);
}

void progress_clear(const struct progress *progress)
{
    if (progress->terminal)
        fputs("\r\033[K", stderr);
}
