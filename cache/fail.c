#include "cache/fail.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

void kiln_error_set(kiln_error **error, kiln_status status, int opencl, const char *log,
                    const char *format, ...)
{
    if (!error)
        return;
    va_list arguments;
    va_start(arguments, format);
    const int length = vsnprintf(NULL, 0, format, arguments);
    va_end(arguments);

    const size_t message_size = length < 0 ? 1 : (size_t)length + 1;
    const size_t log_size = log ? strlen(log) + 1 : 1;
    kiln_error *made = calloc(1, sizeof *made + message_size + log_size);
    *error = made;
    if (!made)
        return;

    char *text = (char *)(made + 1);
    va_start(arguments, format);
    vsnprintf(text, message_size, format, arguments);
    va_end(arguments);
    if (log)
        memcpy(text + message_size, log, log_size);
    *made = (kiln_error){status, opencl, text, text + message_size};
}

void kiln_error_set_errno(kiln_error **error, const char *verb, const char *path)
{
    char cause[128];
    kiln_error_set(error, KILN_ERROR_IO, 0, NULL, "cannot %s %s: %s", verb, path,
                   strerror_r(errno, cause, sizeof cause));
}
