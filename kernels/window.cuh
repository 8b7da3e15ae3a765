#pragma once
#include "common.cuh"

struct Pixel {
    int image, y, x;
};

// The height and width of a batch of images.
struct Plane {
    Divisor height, width;

    INLINE Pixel pixel(int index) const {
        auto [row, x] = width.divide(index);
        auto [image, y] = height.divide(row);
        return {image, y, x};
    }

    INLINE int index(int image, int y, int x) const { return (image * height.value + y) * width.value + x; }

    INLINE bool contains(int y, int x) const {
        return (unsigned(y) < unsigned(height.value)) & (unsigned(x) < unsigned(width.value));
    }
};

// A window that slides over `in` to make `out`.
struct Window {
    Plane in, out;
    Divisor height, width, stride_y, stride_x;
    int pad_top, pad_left, images;

    INLINE int taps() const { return height.value * width.value; }
    INLINE int in_pixels() const { return in.index(images, 0, 0); }
    INLINE int out_pixels() const { return out.index(images, 0, 0); }

    // Where the window of an output row or column starts in the input.
    INLINE int top(int y) const { return y * stride_y.value - pad_top; }
    INLINE int left(int x) const { return x * stride_x.value - pad_left; }
};
