#pragma once
#include "view.cuh"

// The layout of a Span x Depth piece of an operand in shared memory. It keeps the
// view's orientation, because cp.async cannot transpose.
//
// Memory moves in chunks of 16 bytes, and the 32 banks hold a line of eight. Rows
// longer than a line are split into strips, which lie one after another. Each line
// permutes its rows' chunks, so that a column of chunks meets every bank. For
// bf16 in whole lines this is the 128-byte swizzle that wgmma reads.
template <class T, Major Orientation, int Span, int Depth>
struct Panel {
    using Stored = T;
    static constexpr bool k_major = Orientation == KMajor;
    static constexpr int rows = k_major ? Span : Depth, columns = k_major ? Depth : Span;
    static constexpr int chunk = 16 / sizeof(T), line = 8 * chunk;
    static constexpr int pitch = columns < line ? columns : line;
    static constexpr int bytes = Span * Depth * sizeof(T);

    // These give offsets in bytes.
    static INLINE unsigned cell(unsigned row, unsigned column) {
        unsigned permutation = row / (line / pitch) * chunks_read * chunk % pitch;
        return ((column / pitch * rows + row) * pitch + (column % pitch ^ permutation)) * sizeof(T);
    }

    static INLINE unsigned at(int mn, int k) { return k_major ? cell(mn, k) : cell(k, mn); }

    // The cell at the sum of two cells' coordinates, which must have no bit in common.
    // With a constant `step`, most of it becomes the instruction's own offset.
    static INLINE unsigned beyond(unsigned origin, unsigned step) {
        unsigned within_row = step % (pitch * sizeof(T));
        return (origin ^ within_row) + (step - within_row);
    }

private:
    // ldmatrix reads one chunk of each of eight rows. It cannot transpose floats,
    // so of those a warp reads two chunks of each of four rows.
    static constexpr int chunks_read = k_major || sizeof(T) == 2 ? 1 : 2;
};
