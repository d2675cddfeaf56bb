#define SCALED(x, by) ((x) * (by)*ALPHA)
