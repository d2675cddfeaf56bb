#define COMBINE(a, x, y) ((a) * (x) + (y))
