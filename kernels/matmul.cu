// Matmuls, alone or in a batch. A name's two letters say whether a and b are transposed.
#include "gemm.cuh"

// The elements of a and of b at which the operands of one matrix of the result start.
struct MatrixPair {
    int a, b;
};

// blockIdx.x numbers the tiles of one matrix after another. A single matmul has no pairs. An
// operand's rows are `pitch` long, and hold zeros past its own columns.
template <class Tile, Major MajorA, Major MajorB>
INLINE void matmul(Array a, Array b, Extent size, int pitch_a, int pitch_b, const MatrixPair* pairs, int batch) {
    unsigned down = ceil_div(size.m, Tile::rows);
    unsigned across = ceil_div(size.n, Tile::columns);
    unsigned matrix = 0;
    unsigned tile = blockIdx.x;
    if (pairs) {
        matrix = blockIdx.x / (down * across);
        tile -= matrix * down * across;
        a = a + pairs[matrix].a;
        b = b + pairs[matrix].b;
    }
    // Blocks go along the shorter side first, so the larger operand comes into L2 only once.
    unsigned fast = tile % min(down, across);
    unsigned slow = tile / min(down, across);
    Share<Tile> share(size, down < across ? fast : slow, down < across ? slow : fast);
    Dense left{a, MajorA == KMajor ? size.m : size.k, pitch_a};
    Dense right{b, MajorB == KMajor ? size.n : size.k, pitch_b};
    share.template multiply<MajorA, MajorB>(left, right);
    share.finish(batch * size.m, [&](int row) { return int(matrix) * size.m + row; });
}

#define MATMUL(name, Tile, MajorA, MajorB)                                             \
    GEMM_KERNEL name(Array a, Array b, int m, int n, int k, int pitch_a, int pitch_b,  \
                     const MatrixPair* __restrict__ pairs, int batch) {                \
        matmul<Tile, MajorA, MajorB>(a, b, {m, n, k}, pitch_a, pitch_b, pairs, batch); \
    }

FOR_MATRIX_TILES(MATMUL, matmul_nn, KMajor, MNMajor)
FOR_MATRIX_TILES(MATMUL, matmul_nt, KMajor, KMajor)
FOR_MATRIX_TILES(MATMUL, matmul_tn, MNMajor, MNMajor)
FOR_MATRIX_TILES(MATMUL, matmul_tt, MNMajor, KMajor)
