// One instruction a kernel, run by one warp on registers that the test lays out.
#include "array.cuh"

INLINE unsigned raw_bits(float v) { return __float_as_uint(v); }

// Each lane has four words of a, two of b and four of c, which it passes unrounded.
template <bool BF16>
INLINE void probe_mma(const float* in, float* out) {
    const float* r = in + 10 * threadIdx.x;
    uint4 a{raw_bits(r[0]), raw_bits(r[1]), raw_bits(r[2]), raw_bits(r[3])};
    uint2 b{raw_bits(r[4]), raw_bits(r[5])};
    float4 c{r[6], r[7], r[8], r[9]};
    store4(out + 4 * threadIdx.x, BF16 ? mma_bf16(a, b, c) : mma_tf32(a, b, c));
}

KERNEL(warp_size) probe_mma_tf32(const float* in, float* out) { probe_mma<false>(in, out); }
KERNEL(warp_size) probe_mma_bf16(const float* in, float* out) { probe_mma<true>(in, out); }

KERNEL(warp_size) probe_cast(const float* in, float* out) { out[threadIdx.x] = to_float(to_bf16(in[threadIdx.x])); }

// Gives the bits that a tensor core would read.
KERNEL(warp_size) probe_round(const float* in, unsigned* out) {
    out[threadIdx.x] = __float_as_uint(round_to_tf32(in[threadIdx.x])) & 0xFFFFE000;
}

// Lane l names row 31-l of 32 rows of four words.
template <bool Transposed>
INLINE void probe_matrices(const float* in, uint4* out) {
    float* rows = shared_memory();
    store4(rows + 4 * threadIdx.x, load4(in + 4 * threadIdx.x));
    __syncthreads();
    unsigned row = shared_address(rows + 4 * (31 - threadIdx.x));
    out[threadIdx.x] = Transposed ? load_transposed_matrices(row) : load_matrices(row);
}

KERNEL(warp_size) probe_ldmatrix(const float* in, uint4* out) { probe_matrices<false>(in, out); }
KERNEL(warp_size) probe_ldmatrix_trans(const float* in, uint4* out) { probe_matrices<true>(in, out); }

// Of each three lanes one copies its four words, one zeroes them, and one leaves stale data.
// The last two name a source that does not exist, as a convolution does for its padding.
KERNEL(warp_size) probe_copy16(const float* in, float* out) {
    float* mine = shared_memory() + 4 * threadIdx.x;
    store4(mine, {-1, -1, -1, -1});
    __syncthreads();
    bool present = threadIdx.x % 3 == 0;
    copy_async<16>(shared_address(mine), in + (present ? 4 * threadIdx.x : 1u << 31), present, threadIdx.x % 3 != 2);
    commit_copies();
    await_copies<0>();
    store4(out + 4 * threadIdx.x, load4(mine));
}

// Odd lanes copy their word, and even lanes zero it.
KERNEL(warp_size) probe_copy4(const float* in, float* out) {
    float* mine = shared_memory() + threadIdx.x;
    *mine = -1;
    __syncthreads();
    copy_async<4>(shared_address(mine), in + threadIdx.x, threadIdx.x % 2);
    commit_copies();
    await_copies<0>();
    out[threadIdx.x] = *mine;
}
