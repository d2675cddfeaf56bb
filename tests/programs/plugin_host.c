/*
 * plugin_host PLUGIN ARGUMENT...: calls a plug-in's main(). As under Python, the OpenCL loader
 * comes with the plug-in, and stays out of the global scope.
 */
#include <dlfcn.h>
#include <stdio.h>

int main(int argc, char **argv)
{
    void *plugin = argc > 1 ? dlopen(argv[1], RTLD_NOW | RTLD_LOCAL) : NULL;
    if (!plugin || dlsym(RTLD_DEFAULT, "clGetPlatformIDs")) {
        fputs("there is no plug-in, or the loader is in the global scope\n", stderr);
        return 2;
    }
    return ((int (*)(int, char **))dlsym(plugin, "main"))(argc - 1, argv + 1);
}
