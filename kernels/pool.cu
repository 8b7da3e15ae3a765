// Max pooling, alone and behind LRN. A thread takes four channels of one pixel.
#include "epilogue.cuh"
#include "norm.cuh"
#include "quads.cuh"
#include "window.cuh"

struct Maxima {
    Quad values, taps;
};

struct Pooling {
    Window window;
    Divisor quads;  // of a pixel
    int channels;

    // Pools the window of output (y, x). read(corner + ky * row_pitch + kx * pitch) gives tap (ky, kx).
    template <class Read>
    INLINE Maxima largest(int y, int x, Read read, int corner, int row_pitch, int pitch) const {
        constexpr int batch = 3;  // loads in flight, enough for a row of the usual windows
        const Window& w = window;
        int top = w.top(y), left = w.left(x);
        int first_y = max(0, -top), last_y = min(w.height.value, w.in.height.value - top) - 1;
        int first_x = max(0, -left), last_x = min(w.width.value, w.in.width.value - left) - 1;

        Maxima best{each([](int) { return -INFINITY; }), each([&](int) { return float(first_y * w.width.value + first_x); })};
#pragma unroll 1
        for (int kx = first_x, ky = first_y; ky <= last_y;) {
            Quad v[batch];
#pragma unroll
            for (int j = 0; j < batch; j++) v[j] = read(corner + ky * row_pitch + min(kx + j, last_x) * pitch);  // a repeat never wins
            float tap = ky * w.width.value + kx;
#pragma unroll
            for (int j = 0; j < batch; j++) {
#pragma unroll
                for (int c = 0; c < 4; c++) {
                    bool wins = (v[j][c] > best.values[c]) | (v[j][c] != v[j][c]);
                    best.values[c] = wins ? v[j][c] : best.values[c];
                    best.taps[c] = wins ? tap + j : best.taps[c];
                }
            }
            bool row_ends = kx + batch > last_x;
            kx = row_ends ? first_x : kx + batch;
            ky += row_ends;
        }
        return best;
    }

    INLINE void store(const Maxima& best, Array y, Array taps, int pixel, int channel) const {
        store_quad(y + (pixel * channels + channel), channels - channel, best.values);
        store_quad(taps + (pixel * channels + channel), channels - channel, best.taps);
    }

    // The gradient of four channels of an input pixel. It collects from the windows
    // that cover it, since scattering from windows that overlap would need atomics.
    template <class ReadDy, class ReadTaps>
    INLINE Quad collect(ReadDy dy, ReadTaps taps, int pixel, int channel) const {
        constexpr int batch = 2;  // windows at once
        const Window& w = window;
        Pixel p = w.in.pixel(pixel);
        int last_y = min(w.stride_y.divide(p.y + w.pad_top).quotient, w.out.height.value - 1);
        int last_x = min(w.stride_x.divide(p.x + w.pad_left).quotient, w.out.width.value - 1);
        // Past these taps, a window would lie outside the output or miss the pixel.
        int end_y = min(w.height.value, p.y + w.pad_top + 1);
        int end_x = min(w.width.value, p.x + w.pad_left + 1);
        int first_x = p.x - w.left(last_x);

        Quad total{};
        int row = w.out.index(p.image, last_y, last_x) * channels + channel;
#pragma unroll 1
        for (int ky = p.y - w.top(last_y); ky < end_y; ky += w.stride_y.value) {
            int at = row;
#pragma unroll 1
            for (int kx = first_x; kx < end_x; kx += batch * w.stride_x.value) {
                Quad winner[batch], d[batch];
#pragma unroll
                for (int j = 0; j < batch; j++) {
                    int count = kx + j * w.stride_x.value < end_x ? channels - channel : 0;
                    winner[j] = taps(at - j * channels, count);
                    d[j] = dy(at - j * channels, count);
                }
#pragma unroll
                for (int j = 0; j < batch; j++) {
                    float tap = ky * w.width.value + kx + j * w.stride_x.value;
                    total = each([&](int c) { return winner[j][c] == tap ? total[c] + d[j][c] : total[c]; });
                }
                at -= batch * channels;
            }
            row -= w.out.width.value * channels;
        }
        return total;
    }

    template <bool Whole>
    INLINE Quad gradient(Array dy, Array taps, int pixel, int channel) const {
        return reading<Whole>(dy, [&](auto read_dy) {
            return reading<Whole>(taps, [&](auto read_taps) { return collect(read_dy, read_taps, pixel, channel); });
        });
    }

    INLINE bool has_whole_quads() const { return channels % 4 == 0; }
    INLINE unsigned in_quads() const { return window.in_pixels() * quads.value; }
};

KERNEL(flat_threads) max_pool(Array x, const Pooling* pooling, Array y, Array taps) {
    Pooling pool = *pooling;
    const Window& w = pool.window;
    if (flat_index() >= unsigned(w.out_pixels() * pool.quads.value)) return;
    Division index = pool.quads.divide(flat_index());
    int pixel = index.quotient, channel = 4 * index.remainder;
    __builtin_assume(channel < pool.channels);
    Pixel p = w.out.pixel(pixel);
    int corner = w.in.index(p.image, w.top(p.y), w.left(p.x)) * pool.channels + channel;
    auto largest = [&](auto read) {
        auto tap = [&](int at) { return read(at, pool.channels - channel); };
        return pool.largest(p.y, p.x, tap, corner, w.in.width.value * pool.channels, pool.channels);
    };
    pool.store(pool.has_whole_quads() ? reading(x, largest) : reading<false>(x, largest), y, taps, pixel, channel);
}

KERNEL(flat_threads) max_pool_grad(Array dy, Array taps, const Pooling* pooling) {
    Pooling pool = *pooling;
    if (flat_index() >= pool.in_quads()) return;
    auto [pixel, quad] = pool.quads.divide(flat_index());
    int channel = 4 * quad;
    Quad d = pool.has_whole_quads() ? pool.gradient<true>(dy, taps, pixel, channel) : pool.gradient<false>(dy, taps, pixel, channel);
    run_epilogue(Results<1>{channel, pool.channels - channel, {pixel * pool.channels + channel}, {d}});
}

// A block's share of lrn_max_pool: a tile of the output, the input under its windows, and a slice of their channels.
struct Patch {
    Plane tiles;            // of an image
    Divisor slices, quads;  // of a pixel, and of a slice
    Divisor in_width, out_width;
    int in_height, out_height;
};

// The block normalises its patch into shared memory, and pools that. Only the rim that
// it shares with the next patch is computed twice. A thread keeps to one quad of the slice.
KERNEL(flat_threads) lrn_max_pool(Array x, const Pooling* pooling, Array y, Array taps, const Norm* constants, const Patch* shape) {
    Pooling pool = *pooling;
    Norm norm = *constants;
    Patch patch = *shape;
    const Window& w = pool.window;
    Division block = patch.slices.divide(blockIdx.x), thread = patch.quads.divide(threadIdx.x);
    Pixel tile = patch.tiles.pixel(block.quotient);
    int first_y = tile.y * patch.out_height, first_x = tile.x * patch.out_width.value;
    int top = w.top(first_y), left = w.left(first_x);
    int channel = 4 * (block.remainder * patch.quads.value + thread.remainder);
    int first = channel < pool.channels ? thread.quotient : INT32_MAX, step = patch.quads.divide(blockDim.x).quotient;
    int pitch = 4 * patch.quads.value;
    float* staged = shared_memory() + 4 * thread.remainder;

    reading(x, [&](auto read) {
        constexpr int batch = 2;  // pixels in flight
        int pixels = min(patch.in_height, w.in.height.value - top) * patch.in_width.value;
#pragma unroll 1
        for (int i = first; i < pixels; i += batch * step) {
            Vicinity near[batch];
            bool present[batch];
#pragma unroll
            for (int j = 0; j < batch; j++) {
                auto [row, column] = patch.in_width.divide(i + j * step);
                present[j] = (i + j * step < pixels) & w.in.contains(top + row, left + column);
                int at = w.in.index(tile.image, top + row, left + column) * pool.channels + channel;
                near[j] = norm.vicinity(read, at, channel, present[j] ? 4 : 0);
            }
#pragma unroll
            for (int j = 0; j < batch; j++) {
                if (present[j]) store4(staged + (i + j * step) * pitch, norm.normalised(near[j]).packed());
            }
        }
    });
    __syncthreads();

    auto tap = [&](int at) { return unpack(load4(staged + at)); };
    int row_pitch = patch.in_width.value * pitch;
    int outputs = min(patch.out_height, w.out.height.value - first_y) * patch.out_width.value;
#pragma unroll 1
    for (int i = first; i < outputs; i += step) {
        auto [row, column] = patch.out_width.divide(i);
        int oy = first_y + row, ox = first_x + column;
        if (ox >= w.out.width.value) continue;
        int corner = row * w.stride_y.value * row_pitch + column * w.stride_x.value * pitch;
        pool.store(pool.largest(oy, ox, tap, corner, row_pitch, pitch), y, taps, w.out.index(tile.image, oy, ox), channel);
    }
}

// lrn_grad of max_pool_grad. A block's first and last threads only serve their neighbours.
KERNEL(flat_threads) lrn_max_pool_grad(Array dy, Array taps, const Pooling* pooling, Array x, const Norm* constants) {
    Pooling pool = *pooling;
    Norm norm = *constants;
    unsigned index = blockIdx.x * (flat_threads - 2) + threadIdx.x - 1;
    Division place = pool.quads.divide(index);
    int at = 4 * index, channel = 4 * place.remainder;
    float* spread = shared_memory() + 4 * threadIdx.x;
    Quad v{}, direct{};
    if (index < pool.in_quads()) {
        __builtin_assume(channel < pool.channels);
        reading(x, [&](auto read) {
            Vicinity near = norm.vicinity(read, at, channel);  // in flight while the gradient is collected
            Quad d = pool.gradient<true>(dy, taps, place.quotient, channel), s = norm.scale_quad(near);
            v = near.quads[1];
            direct = each([&](int c) { return d[c] * norm.factor(s[c]); });
            store4(spread, each([&](int c) { return d[c] * v[c] * Norm::power(s[c], -norm.beta - 1); }).packed());
        });
    }
    __syncthreads();

    if (index >= pool.in_quads() || threadIdx.x == 0 || threadIdx.x == flat_threads - 1) return;
    Vicinity terms = norm.vicinity(QuadReader<float, true>{spread}, 0, channel);
    Quad neighbours = norm.around_quad(terms, [](float term) { return term; });
    Quad dx = each([&](int c) { return direct[c] - 2 * norm.alpha * norm.beta * v[c] * neighbours[c]; });
    run_epilogue(Results<1>{channel, 4, {at}, {dx}});
}
