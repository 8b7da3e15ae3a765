// Depthwise convolution and its two gradients. Each channel has a filter of its own, so there is
// no matmul to tile: a thread takes four neighbouring channels, and L1 serves the overlap of windows.
// Both operands have the same type. The filter is [taps, channels].
#include "epilogue.cuh"
#include "quads.cuh"
#include "window.cuh"

struct Depthwise {
    Window window;
    int dilation_y, dilation_x;
    int channels;
    Divisor quads;  // of a pixel
};

// Adds up the products of quads of two arrays, in one thread's channels.
template <class Reader>
struct QuadDot {
    Reader a, b;
    int pitch, channel;
    Quad sum{};

    // Takes a row of each array, if the rows exist. It has no branch, so that the loads of several calls overlap.
    INLINE void add(int row_of_a, int row_of_b, bool exists) {
        int count = exists ? pitch - channel : 0;
        Quad x = a(row_of_a * pitch + channel, count);
        Quad y = b(row_of_b * pitch + channel, count);
        sum = each([&](int i) { return fmaf(x[i], y[i], sum[i]); });
    }
};

// Has terms(dot) fill a QuadDot, and hands the sum to the epilogue as part of one row of the result.
template <class Terms>
INLINE void finish_quad(Array a, Array b, int channels, int row, int channel, Terms terms) {
    auto total = [&](auto read) {
        QuadDot<decltype(read)> dot{read, read.alike(b), channels, channel};
        terms(dot);
        return dot.sum;
    };
    Quad sum = channels % 4 == 0 ? reading(a, total) : reading<false>(a, total);
    run_epilogue(Results<1>{channel, channels - channel, {row * channels + channel}, {sum}});
}

KERNEL(flat_threads) depthwise_forward(Array x, Array filter, const Depthwise* constants) {
    Depthwise conv = *constants;
    const Window& w = conv.window;
    Division index = conv.quads.divide(flat_index());
    if (index.quotient >= w.out_pixels()) return;
    Pixel p = w.out.pixel(index.quotient);
    finish_quad(x, filter, conv.channels, index.quotient, 4 * index.remainder, [&](auto& dot) {
#pragma unroll 1
        for (int ky = 0; ky < w.height.value; ky++) {
            int in_y = w.top(p.y) + ky * conv.dilation_y;
#pragma unroll 3
            for (int kx = 0; kx < w.width.value; kx++) {
                int in_x = w.left(p.x) + kx * conv.dilation_x;
                dot.add(w.in.index(p.image, in_y, in_x), ky * w.width.value + kx, w.in.contains(in_y, in_x));
            }
        }
    });
}

// The window that starts at some position of the padded input, or -1 if none does.
INLINE int window_at(int position, Divisor stride) {
    Division steps = stride.divide(position);
    return (position >= 0) & (steps.remainder == 0) ? steps.quotient : -1;
}

KERNEL(flat_threads) depthwise_input_grad(Array dy, Array filter, const Depthwise* constants) {
    Depthwise conv = *constants;
    const Window& w = conv.window;
    Division index = conv.quads.divide(flat_index());
    if (index.quotient >= w.in_pixels()) return;
    Pixel p = w.in.pixel(index.quotient);
    finish_quad(dy, filter, conv.channels, index.quotient, 4 * index.remainder, [&](auto& dot) {
#pragma unroll 1
        for (int ky = 0; ky < w.height.value; ky++) {
            int out_y = window_at(p.y + w.pad_top - ky * conv.dilation_y, w.stride_y);
            if (out_y < 0) continue;
#pragma unroll 3
            for (int kx = 0; kx < w.width.value; kx++) {
                int out_x = window_at(p.x + w.pad_left - kx * conv.dilation_x, w.stride_x);
                dot.add(w.out.index(p.image, out_y, out_x), ky * w.width.value + kx, w.out.contains(out_y, out_x));
            }
        }
    });
}

// Neighbouring threads take a strip of so many quads, and the next ones the same strip at the next
// tap. So a block fetches a pixel once for all its taps.
constexpr int strip_quads = 8;

// blockIdx.y numbers runs of output pixels. As in gemm.cuh, each has a plane of the result to itself.
KERNEL(flat_threads) depthwise_filter_grad(Array x, Array dy, const Depthwise* constants, int run) {
    Depthwise conv = *constants;
    const Window& w = conv.window;
    auto [tap_row, kx] = w.width.divide(flat_index() / strip_quads);
    auto [strip, ky] = w.height.divide(tap_row);
    int channel = 4 * (strip * strip_quads + flat_index() % strip_quads);
    if (channel >= conv.channels) return;
    int down = ky * conv.dilation_y;
    int across = kx * conv.dilation_x;
    int first = blockIdx.y * run;
    int end = first + min(run, w.out_pixels() - first);
    finish_quad(x, dy, conv.channels, blockIdx.y * w.taps() + ky * w.width.value + kx, channel, [&](auto& dot) {
#pragma unroll 4
        for (int pixel = first; pixel < end; pixel++) {
            Pixel p = w.out.pixel(pixel);
            int in_y = w.top(p.y) + down;
            int in_x = w.left(p.x) + across;
            dot.add(w.in.index(p.image, in_y, in_x), pixel, w.in.contains(in_y, in_x));
        }
    });
}
