/* Three kernels that use local memory, private memory, and more registers than there are. */
#if defined(__NVPTX__)
#define ITEM __nvvm_read_ptx_sreg_tid_x()
#define WAIT() __syncthreads()
#elif defined(__AMDGCN__)
#define ITEM __builtin_amdgcn_workitem_id_x()
#define WAIT() __builtin_amdgcn_s_barrier()
#else
#define ITEM get_local_id(0)
#define WAIT() barrier(CLK_LOCAL_MEM_FENCE)
#endif

kernel void tiled(global float *x)
{
    local float secret_tile[96];
    secret_tile[ITEM] = x[ITEM];
    WAIT();
    x[ITEM] = secret_tile[95 - ITEM];
}

#ifndef ONLY_TILED
kernel void stacked(global int *x)
{
    int a[1000];
#pragma unroll 1
    for (int i = 0; i < x[0]; i++)
        a[x[i + ITEM]] = i;
    x[1] = a[x[2]];
}

kernel void spills(global volatile float16 *x)
{
    float16 a[17];
#pragma unroll
    for (int i = 0; i < 17; i++)
        a[i] = x[i + ITEM];
#pragma unroll
    for (int i = 0; i < 17; i++)
        x[i + ITEM] = a[16 - i];
}
#endif
