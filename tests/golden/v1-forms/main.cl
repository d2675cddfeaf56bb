int scale(int); kernel void probe(global int *out) { out[0] = scale(N); }
