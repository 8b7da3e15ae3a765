// One time step of an LSTM, forward and backward. Pointers are to that step's
// slices of ir.LSTM's arrays.
#include "recurrence.cuh"

struct LSTMForward {
    const float *z, *c_before;
    float *h, *c, *gates;
    float* c_last;  // null except at the last step
    Array operand;
    int units;

    INLINE void operator()(int row, int column, Quad recurrent) const {
        int at = row * units + column / 4, first_gate = row * 4 * units + column / 4;
        Quad in = recurrent + each([&](int gate) { return z[first_gate + gate * units]; });
        float i = sigmoid(in[0]), f = sigmoid(in[1]), g = tanhf(in[2]), o = sigmoid(in[3]);
        float cell = f * c_before[at] + i * g;
        c[at] = cell;
        if (c_last) c_last[at] = cell;
        store_with_operand(h, operand, at, o * tanhf(cell));
        float* out = gates + first_gate;
        out[0] = i, out[units] = f, out[2 * units] = g, out[3 * units] = o;
    }
};

struct LSTMBackward {
    const float *dh, *dc_after, *c_before, *c, *gates;
    float *dz, *dc_before;  // dc_before may be dc_after
    Array operand;
    int units;

    INLINE void operator()(int row, int unit, Quad recurrent) const {
        int at = row * units + unit, first_gate = row * 4 * units + unit, count = units - unit;
        auto gate = [&](int n) { return load_quad(gates + first_gate + n * units, count); };
        Quad i = gate(0), f = gate(1), g = gate(2), o = gate(3);
        Quad cell = load_quad(c + at, count), before = load_quad(c_before + at, count);
        Quad d_h = recurrent + load_quad(dh + at, count), later = load_quad(dc_after + at, count);

        Quad squashed = each([&](int u) { return tanhf(cell[u]); });
        Quad d_c = each([&](int u) { return later[u] + d_h[u] * o[u] * (1 - squashed[u] * squashed[u]); });
        auto store_gate = [&](int n, auto d) { store_with_operand(dz, operand, first_gate + n * units, count, each(d)); };
        store_gate(0, [&](int u) { return d_c[u] * g[u] * i[u] * (1 - i[u]); });
        store_gate(1, [&](int u) { return d_c[u] * before[u] * f[u] * (1 - f[u]); });
        store_gate(2, [&](int u) { return d_c[u] * i[u] * (1 - g[u] * g[u]); });
        store_gate(3, [&](int u) { return d_h[u] * squashed[u] * o[u] * (1 - o[u]); });
        store_quad(dc_before + at, count, each([&](int u) { return d_c[u] * f[u]; }));
    }
};

#define LSTM_FORWARD(name, Tile, ...)                                                                 \
    GEMM_KERNEL name(Array h_before, Array w, int batch, int units, Array operand, const float* z,    \
                        const float* c_before, float* h, float* c, float* gates, float* c_last) {     \
        LSTMForward step{z, c_before, h, c, gates, c_last, operand, units};                           \
        forward<Tile, 4>(h_before, w, batch, units, step);                                            \
    }

#define LSTM_BACKWARD(name, Tile, ...)                                                      \
    GEMM_KERNEL name(Array dz_after, Array w, int batch, int units, Array operand,          \
                        const float* dh, const float* dc_after, const float* c_before,      \
                        const float* c, const float* gates, float* dz, float* dc_before) {  \
        LSTMBackward step{dh, dc_after, c_before, c, gates, dz, dc_before, operand, units}; \
        backward<Tile, 4>(dz_after, w, batch, units, step);                                 \
    }

FOR_STEP_TILES(LSTM_FORWARD, lstm_forward)
FOR_STEP_TILES(LSTM_BACKWARD, lstm_backward)
