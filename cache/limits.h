/* Kiln's stated limits. docs/troubleshooting.md lists them for users. */
#ifndef KILN_CACHE_LIMITS_H
#define KILN_CACHE_LIMITS_H

enum {
    KILN_MAX_FILE_BYTES = 16 << 20,      /* a source, header, manifest or tuning file */
    KILN_MAX_FLATTENED_BYTES = 64 << 20, /* a program with its includes */
    KILN_MAX_INCLUDE_DEPTH = 200,
    KILN_MAX_INCLUDES = 100000,   /* #include lines met in one program */
    KILN_MAX_LINK_DEPTH = 16,     /* libraries in libraries, with the program itself */
    KILN_MAX_LINK_INPUTS = 10000, /* of one program, at all depths */
    KILN_MAX_OPTIONS_BYTES = 1 << 20,
    KILN_MAX_BLOB_BYTES = 256 << 20,  /* anything in a bundle, decompressed */
    KILN_MAX_RECORD_BYTES = 16 << 20, /* a blob of fields, which take more room once decoded */
    KILN_MAX_VARIANTS = 1000000,      /* in one library */
    KILN_MAX_TUNED_MACROS = 64,       /* of one program */
    KILN_MAX_CANDIDATES = 1024,       /* combinations of their values */
    KILN_MAX_YAML_DEPTH = 32,
    KILN_MAX_YAML_NODES = 10000000 /* with aliases expanded */
};

#endif
