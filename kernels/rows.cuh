// For kernels that give each row of a matrix to one warp.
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

INLINE float warp_sum(float value) {
    return across_warp(value, [](float a, float b) { return a + b; });
}

INLINE float warp_maximum(float value) {
    return across_warp(value, [](float a, float b) { return fmaxf(a, b); });
}

INLINE float row_maximum(const float* row, int columns) {
    float top = -INFINITY;
    for (int c = lane(); c < columns; c += warp_size) top = fmaxf(top, row[c]);
    return warp_maximum(top);
}
