/* Random programs with their headers, which a preprocessor accepts. */
#ifndef KILN_TESTS_UNIT_SOURCE_TREES_H
#define KILN_TESTS_UNIT_SOURCE_TREES_H

#include <stdbool.h>

#define SOURCE_TREE_MACROS                                                        \
    "#define QUOTE(x) #x\n#define TEXT(x) QUOTE(x)\n#define PASTE(a, b) a ## b\n" \
    "#define JOIN(a, b) PASTE(a, b)\n#define SAME(x) x\n#define ANGLED(x) <x.h>\n"

/*
 * Writes one under src/, inc/ and next/ in the sandbox, and returns its path. Its last token is
 * `@`. It needs -DK=3 or 4, and -DFOLDER=../inc. `edited` makes one small change to the same tree.
 */
const char *source_tree_write(unsigned number, bool edited);

#endif
