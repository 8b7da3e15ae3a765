#include "quads.cuh"
#include "window.cuh"

// Crops each image by its row of offsets: top, left, and whether to mirror. Channels
// beyond those of x are zero. A thread takes four channels of one pixel, which has `quads`.
KERNEL(flat_threads) crop(Array x, const float* places, Divisor height, Divisor width, int channels, Divisor out_height,
                          Divisor out_width, int out_channels, Divisor quads, int threads, Array out) {
    if (flat_index() >= unsigned(threads)) return;
    auto [pixel, quad] = quads.divide(flat_index());
    Pixel p = Plane{out_height, out_width}.pixel(pixel);
    const float* place = places + 3 * p.image;
    int from_y = int(place[0]) + p.y;
    int from_x = int(place[1]) + (place[2] != 0 ? out_width.value - 1 - p.x : p.x);
    Plane in{height, width};
    int channel = 4 * quad;
    int from = in.index(p.image, from_y, from_x) * channels + channel;
    int count = in.contains(from_y, from_x) ? channels - channel : 0;
    Quad values = reading<false>(x, [&](auto read) { return read(from, count); });
    store_quad(out + (pixel * out_channels + channel), out_channels - channel, values);
}
