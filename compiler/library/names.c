#include "compiler/library/names.h"

#include <string.h>

bool name_ends_with(const char *name, const char *suffix)
{
    const size_t length = strlen(name);
    return length >= strlen(suffix) && !strcasecmp(name + length - strlen(suffix), suffix);
}

bool name_is_manifest(const char *name)
{
    return name_ends_with(name, ".yaml") || name_ends_with(name, ".yml");
}

bool name_is_source(const char *name)
{
    return name_ends_with(name, ".cl") || name_ends_with(name, ".ocl") ||
           name_ends_with(name, ".clc") || name_ends_with(name, ".opencl");
}

bool name_is_module(const char *name)
{
    return name_ends_with(name, ".spv");
}
