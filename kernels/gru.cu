// One time step of a GRU, forward and backward. Pointers are to that step's
// slices of ir.GRU's arrays.
#include "recurrence.cuh"

struct GRUForward {
    const float *z, *bias;
    Array h_before;
    float *h, *gates;
    Array operand;
    int units;

    INLINE void operator()(int row, int column, Quad recurrent) const {
        int unit = column / 4, at = row * units + unit;
        const float *in = z + row * 3 * units + unit, *b = bias + unit;
        float reset = sigmoid(in[0] + (recurrent[0] + b[0]));
        float keep = sigmoid(in[units] + (recurrent[1] + b[units]));
        float q = recurrent[2] + b[2 * units];
        float n = tanhf(in[2 * units] + reset * q);
        store_with_operand(h, operand, at, (1 - keep) * n + keep * h_before[at]);
        float* out = gates + row * 4 * units + unit;
        out[0] = reset, out[units] = keep, out[2 * units] = n, out[3 * units] = q;
    }
};

struct GRUBackward {
    const float *dh, *kept_after, *h_before, *gates;  // kept_after is null at the final step
    float *dz, *dq, *kept;                            // kept may be kept_after
    Array operand;
    int units;

    INLINE void operator()(int row, int unit, Quad recurrent) const {
        int at = row * units + unit, first_gate = row * 3 * units + unit, count = units - unit;
        auto gate = [&](int g) { return load_quad(gates + (row * 4 + g) * units + unit, count); };
        Quad reset = gate(0), keep = gate(1), n = gate(2), q = gate(3), before = load_quad(h_before + at, count);
        Quad d_h = recurrent + load_quad(dh + at, count);
        if (kept_after) d_h = d_h + load_quad(kept_after + at, count);

        Quad d_n = each([&](int u) { return d_h[u] * (1 - keep[u]) * (1 - n[u] * n[u]); });
        Quad d_reset = each([&](int u) { return d_n[u] * q[u] * reset[u] * (1 - reset[u]); });
        Quad d_keep = each([&](int u) { return d_h[u] * (before[u] - n[u]) * keep[u] * (1 - keep[u]); });
        auto store_gates = [&](float* to, Array also, Quad third) {
            store_with_operand(to, also, first_gate, count, d_reset);
            store_with_operand(to, also, first_gate + units, count, d_keep);
            store_with_operand(to, also, first_gate + 2 * units, count, third);
        };
        store_gates(dz, {}, d_n);
        store_gates(dq, operand, each([&](int u) { return d_n[u] * reset[u]; }));
        store_quad(kept + at, count, each([&](int u) { return d_h[u] * keep[u]; }));
    }
};

#define GRU_FORWARD(name, Tile, ...)                                                                 \
    GEMM_KERNEL name(Array h_operand, Array w, int batch, int units, Array operand,                  \
                        const float* z, const float* bias, Array h_before, float* h, float* gates) { \
        GRUForward step{z, bias, h_before, h, gates, operand, units};                                \
        forward<Tile, 3>(h_operand, w, batch, units, step);                                          \
    }

#define GRU_BACKWARD(name, Tile, ...)                                                    \
    GEMM_KERNEL name(Array dq_after, Array w, int batch, int units, Array operand,       \
                        const float* dh, const float* kept_after, const float* h_before, \
                        const float* gates, float* dz, float* dq, float* kept) {         \
        GRUBackward step{dh, kept_after, h_before, gates, dz, dq, kept, operand, units}; \
        backward<Tile, 3>(dq_after, w, batch, units, step);                              \
    }

FOR_STEP_TILES(GRU_FORWARD, gru_forward)
FOR_STEP_TILES(GRU_BACKWARD, gru_backward)
