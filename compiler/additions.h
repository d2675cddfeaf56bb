/* The options that add to every program of a library. */
#ifndef KILN_COMPILER_ADDITIONS_H
#define KILN_COMPILER_ADDITIONS_H

#include "compiler/cli.h"
#include "compiler/diagnostics/report.h"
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
#define OPTION_CL                                                               \
    {                                                                           \
        "-cl-...", 0, NULL, "add an OpenCL build option, such as -cl-std=CL2.0" \
    }
#define OPTION_WERROR                                                            \
    {                                                                            \
        "-Werror", 0, NULL, "fail on the compiler's warnings; changes no binary" \
    }
#define OPTION_NO_WARNINGS                                               \
    {                                                                    \
        "-w", 0, NULL, "hide the compiler's warnings; changes no binary" \
    }

/* -D, -cl-... and --options keep the order in which they were typed. Ends the process on a mistake.
 */
struct library_additions cli_additions(struct cli *cli);

/* As in a compiler, -w wins over -Werror. */
enum warning_mode cli_warnings(const struct cli *cli);

#endif
