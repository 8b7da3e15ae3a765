// For kernels that give each row of a matrix to a warp, or to a block.
#pragma once
#include "common.cuh"

INLINE unsigned warp_row() { return blockIdx.x * (flat_threads / warp_size) + threadIdx.x / warp_size; }
INLINE int lane() { return threadIdx.x % warp_size; }

// Combines the lanes' values, and gives every lane the result.
template <class T, class Combine>
INLINE T across_warp(T value, Combine combine) {
#pragma unroll
    for (int bits = warp_size / 2; bits > 0; bits /= 2) value = combine(value, shuffle_xor(value, bits));
    return value;
}

// The threads that share a row: a warp, or a whole block.
template <int Threads>
struct RowGroup {
    static constexpr int threads = Threads, warps = Threads / warp_size;

    static INLINE unsigned row() { return warps == 1 ? warp_row() : blockIdx.x; }
    static INLINE int member() { return threadIdx.x % threads; }

    // Combines the threads' values, and gives each the result. A block needs a word of shared memory for each warp.
    template <class T, class Combine>
    static INLINE T reduce(T value, Combine combine) {
        value = across_warp(value, combine);
        if constexpr (warps > 1) {
            T* of_warp = reinterpret_cast<T*>(shared_memory());
            if (lane() == 0) of_warp[threadIdx.x / warp_size] = value;
            __syncthreads();
            value = of_warp[0];
#pragma unroll
            for (int warp = 1; warp < warps; warp++) value = combine(value, of_warp[warp]);
            __syncthreads();  // before the next reduction overwrites them
        }
        return value;
    }

    static INLINE float sum(float value) {
        return reduce(value, [](float a, float b) { return a + b; });
    }

    static INLINE float maximum(float value) {
        return reduce(value, [](float a, float b) { return fmaxf(a, b); });
    }

    static INLINE float maximum(const float* row, int columns) {
        float top = -INFINITY;
        for (int c = member(); c < columns; c += threads) top = fmaxf(top, row[c]);
        return maximum(top);
    }
};

using Warp = RowGroup<warp_size>;

// Makes the kernels name_by_warp and name_by_block of the function name<RowGroup>.
#define ROW_KERNELS(name, parameters, ...)                                      \
    KERNEL(flat_threads) name##_by_warp parameters { name<Warp>(__VA_ARGS__); } \
    KERNEL(flat_threads) name##_by_block parameters { name<RowGroup<flat_threads>>(__VA_ARGS__); }
