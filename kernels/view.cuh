// The operands of matmuls. Each is a view: a matrix that need not exist in memory, with
//
//   Array data;
//   int period;  // for each power of two p that divides it, the p columns from a
//                // multiple of p are neighbours, at an offset that p divides
//   repeats      // whether nearby elements are the same in memory, so that L1 helps
//   row(int), column(int)
//
// The last two give halves of an Element, which + joins. So the main loop works out
// the half that does not depend on k once, and shares the other among its copies.
#pragma once
#include "array.cuh"

// Where an element of a view lies. One that is not inside reads as zero.
struct Element {
    unsigned offset;
    bool inside;
};

INLINE Element operator+(Element row, Element column) {
    return {row.offset + column.offset, bool(row.inside & column.inside)};
}

// A row-major matrix.
struct Dense {
    static constexpr bool repeats = false;
    Array data;
    int rows, columns, pitch = columns;
    int period = columns | pitch;

    INLINE Element row(unsigned i) const { return {i * pitch, i < unsigned(rows)}; }
    INLINE Element column(unsigned j) const { return {j, j < unsigned(columns)}; }
};

// Which index runs along a view's rows: the summed one, or that of the result.
enum Major { KMajor, MNMajor };

template <Major major>
INLINE Dense dense_operand(Array data, int mn, int k) {
    return major == KMajor ? Dense{data, mn, k} : Dense{data, k, mn};
}
