// Squares pass through shared memory, so that both reading and writing are along rows.
#include "kernels/common.cuh"

namespace
{

constexpr int side = 32, rows_at_once = 8;

__global__ void transpose_kernel(const float *d_in, int lines, int depth, float *d_out)
{
    __shared__ float square[side][side + 1]; // the extra column spreads a column over the banks
    const unsigned across = parts_of(depth, side), down = parts_of(lines, side);
    const int first_depth = blockIdx.x % across * side,
              first_line = blockIdx.x / across % down * side;
    const size_t image = size_t(blockIdx.x / across / down) * lines * depth;
    const int x = threadIdx.x;
    for (int y = threadIdx.y; y < side; y += rows_at_once)
        if (first_line + y < lines && first_depth + x < depth)
            square[y][x] = d_in[image + size_t(first_line + y) * depth + first_depth + x];
    __syncthreads();
    for (int y = threadIdx.y; y < side; y += rows_at_once)
        if (first_line + x < lines && first_depth + y < depth)
            d_out[image + size_t(first_depth + y) * lines + first_line + x] = square[x][y];
}

} // namespace

cudaError_t fv_transpose(const float *d_in, int images, int lines, int depth, float *d_out,
                         cudaStream_t stream)
{
    const int blocks = images * parts_of(lines, side) * parts_of(depth, side);
    transpose_kernel<<<blocks, dim3(side, rows_at_once), 0, stream>>>(d_in, lines, depth, d_out);
    return cudaGetLastError();
}
