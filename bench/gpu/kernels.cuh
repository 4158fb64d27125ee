// The kernels of every GPU benchmark. CUDA programs include this file; Dagr is given its PTX.

extern "C" __global__ void bump(unsigned *cell, int rounds)
{
    unsigned x = *cell;
    for (int i = 0; i <= rounds; i++)
        x = x * 1664525u + 1013904223u;
    *cell = x;
}

extern "C" __global__ void mix(unsigned *out, const unsigned *a, const unsigned *b)
{
    *out = *out * 1664525u + *a + *b + 1;
}
