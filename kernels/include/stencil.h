/* For filters that read around each element of T. The caller provides the border. */
#ifndef KILN_STENCIL_H
#define KILN_STENCIL_H

#include "tensor.h"

typedef VEC4(WIDE(T)) wide4;

/* The neighbours at (x, y) of `count` adjacent elements. */
static inline wide4 neighbours(view centre, int x, int y, uint count)
{
    return CONVERT4(WIDE(T), LOAD4(T, moved(centre, x, y, 0), count));
}

/* Weighs three neighbours 1, 2, 1: the one at (x, y), and those (dx, dy) to either side of it. */
static inline wide4 smooth3(view centre, int x, int y, int dx, int dy, uint count)
{
    return neighbours(centre, x - dx, y - dy, count) + 2 * neighbours(centre, x, y, count) +
           neighbours(centre, x + dx, y + dy, count);
}

#endif
