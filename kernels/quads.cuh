// Readers of an Array whose element type is settled once, outside their loops. With no
// branch between them, several loads are in flight at once.
#pragma once
#include "array.cuh"

// Reads four elements from `at`, of which those from `count` on are zero. If Whole, `at` is
// a multiple of four, and so is `count`.
template <class T, bool Whole>
struct QuadReader {
    const T* elements;

    INLINE Quad operator()(int at, int count = 4) const {
        const T* p = elements + at;
        if constexpr (!Whole) {
            return each([&](int i) { return value(i < count ? p[i] : T{}); });
        } else if constexpr (sizeof(T) == sizeof(float)) {
            return unpack(count > 0 ? load4(p) : float4{});
        } else {
            float2 pairs = count > 0 ? load2(reinterpret_cast<const float*>(p)) : float2{};
            return {{first_of(pairs.x), second_of(pairs.x), first_of(pairs.y), second_of(pairs.y)}};
        }
    }

    // A reader of another array of the same type.
    INLINE QuadReader alike(Array other) const { return {other.as<T>()}; }

    INLINE static float value(float v) { return v; }
    INLINE static float value(bf16 v) { return to_float(v); }
};

// Calls f with a QuadReader of the array.
template <bool Whole = true, class F>
INLINE auto reading(Array array, F f) {
    if (array.is_bf16()) return f(QuadReader<bf16, Whole>{array.as<bf16>()});
    return f(QuadReader<float, Whole>{array.as<float>()});
}
