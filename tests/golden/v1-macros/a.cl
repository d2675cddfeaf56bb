kernel void answer(global int *out) { out[0] = N + ERROR; barrier(1); }
