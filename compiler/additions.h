/* The options that add to every program of a library. */
#ifndef KILN_COMPILER_ADDITIONS_H
#define KILN_COMPILER_ADDITIONS_H

#include "compiler/cli.h"
#include "compiler/library/library.h"

#define OPTION_DEFINE                                                                \
    {                                                                                \
        "define", 'D', "NAME[=VALUE]", "define a macro in every program; repeatable" \
    }
#define OPTION_INCLUDE                                                      \
    {                                                                       \
        "include", 'I', "FOLDER", "search a folder for headers; repeatable" \
    }
#define OPTION_OPTIONS                                             \
    {                                                              \
        "options", 0, "TEXT", "add build options to every program" \
    }

/* -D and --options keep the order in which they were typed. Ends the process on a mistake. */
struct library_additions cli_additions(struct cli *cli);

#endif
