// What the recurrent kernels share. Each runs one time step: the recurrent
// matmul, with the gates as its epilogue.
//
// States and gradients are fp32. For a matmul in bf16, a step also stores what the
// next one multiplies in `operand`, which is otherwise null.
#pragma once
#include "gemm.cuh"

// w[Gates*H,H] with its rows reordered from (gate, unit) to (unit, gate), and
// padded to four gates, so that each quad of the matmul belongs to one unit.
template <int Gates>
struct WeightsByUnit {
    static constexpr bool repeats = false;
    Array data;
    int units;
    int period = units;

    INLINE Element row(unsigned i) const {
        unsigned unit = i / 4, gate = i % 4;
        return {(gate * units + unit) * units, bool((unit < unsigned(units)) & (gate < Gates))};
    }

    INLINE Element column(unsigned j) const { return {j, j < unsigned(units)}; }
};

// Calls step(row, 4 * unit, the unit's gates) with the matmul of h and w transposed.
template <class Tile, int Gates, class Step>
INLINE void forward(Array h, Array w, int batch, int units, Step step) {
    Share<Tile> share({batch, 4 * units, units});
    share.template multiply<KMajor, KMajor>(Dense{h, batch, units}, WeightsByUnit<Gates>{w, units});
    share.for_each(step);
}

// Calls step(row, unit, four units' gradients) with the matmul of the gates'
// gradients and w. Those are null at the final time step, which has no matmul to take.
template <class Tile, int Gates, class Step>
INLINE void backward(Array d_after, Array w, int batch, int units, Step step) {
    int k = d_after ? Gates * units : 0;
    Share<Tile> share({batch, units, k});
    share.template multiply<KMajor, MNMajor>(Dense{d_after, batch, k}, Dense{w, k, units});
    share.for_each(step);
}

INLINE void store_with_operand(float* to, Array operand, int at, float v) {
    to[at] = v;
    if (operand) operand.set(at, v);
}

INLINE void store_with_operand(float* to, Array operand, int at, int count, Quad q) {
    store_quad(to + at, count, q);
    if (operand) store_quad(operand + at, count, q);
}
