/*
 * Debian has zlib, the OpenCL loader and the others only for glibc. These are all the functions
 * that they call and musl lacks.
 */
#undef _GNU_SOURCE /* so that glibc, which the linter reads this with, declares none of them */
#include <stdarg.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>

// NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp): the names are glibc's
void *__memcpy_chk(void *to, const void *from, size_t size, size_t room);
char *__strncpy_chk(char *to, const char *from, size_t size, size_t room);
int __vsnprintf_chk(char *to, size_t size, int flag, size_t room, const char *format, va_list list);
int __snprintf_chk(char *to, size_t size, int flag, size_t room, const char *format, ...);
int __sprintf_chk(char *to, int flag, size_t room, const char *format, ...);
void *rawmemchr(const void *bytes, int byte);

void *__memcpy_chk(void *to, const void *from, size_t size, size_t room)
{
    (void)room;
    return memcpy(to, from, size);
}

char *__strncpy_chk(char *to, const char *from, size_t size, size_t room)
{
    (void)room;
    return strncpy(to, from, size);
}

int __vsnprintf_chk(char *to, size_t size, int flag, size_t room, const char *format, va_list list)
{
    (void)flag, (void)room;
    return vsnprintf(to, size, format, list);
}

int __snprintf_chk(char *to, size_t size, int flag, size_t room, const char *format, ...)
{
    va_list list;
    va_start(list, format);
    const int length = __vsnprintf_chk(to, size, flag, room, format, list);
    va_end(list);
    return length;
}

int __sprintf_chk(char *to, int flag, size_t room, const char *format, ...)
{
    (void)flag, (void)room;
    va_list list;
    va_start(list, format);
    const int length = vsprintf(to, format, list);
    va_end(list);
    return length;
}

void *rawmemchr(const void *bytes, int byte)
{
    return memchr(bytes, byte, PTRDIFF_MAX);
}
// NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp)
