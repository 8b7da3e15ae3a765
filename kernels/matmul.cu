// Matmuls, alone or in a batch. A name's two letters say whether a and b are transposed.
#include "gemm.cuh"

// The elements of a and of b at which the operands of one matrix of the result start.
struct MatrixPair {
    int a, b;
};

// blockIdx.x numbers the tiles of one matrix after another. A single matmul has no pairs.
template <class Tile, Major MajorA, Major MajorB>
INLINE void matmul(Array a, Array b, Extent size, const MatrixPair* pairs, int batch) {
    unsigned matrix = 0;
    unsigned tile = blockIdx.x;
    if (pairs) {
        unsigned tiles = ceil_div(size.m, Tile::rows) * ceil_div(size.n, Tile::columns);
        matrix = blockIdx.x / tiles;
        tile -= matrix * tiles;
        a = a + pairs[matrix].a;
        b = b + pairs[matrix].b;
    }
    Share<Tile> share(size, tile);
    share.template multiply<MajorA, MajorB>(dense_operand<MajorA>(a, size.m, size.k), dense_operand<MajorB>(b, size.n, size.k));
    share.finish(batch * size.m, [&](int row) { return int(matrix) * size.m + row; });
}

#define MATMUL(name, Tile, MajorA, MajorB)                                                                      \
    GEMM_KERNEL name(Array a, Array b, int m, int n, int k, const MatrixPair* __restrict__ pairs, int batch) {    \
        matmul<Tile, MajorA, MajorB>(a, b, {m, n, k}, pairs, batch);                                            \
    }

FOR_MATRIX_TILES(MATMUL, matmul_nn, KMajor, MNMajor)
FOR_MATRIX_TILES(MATMUL, matmul_nt, KMajor, KMajor)
FOR_MATRIX_TILES(MATMUL, matmul_tn, MNMajor, MNMajor)
FOR_MATRIX_TILES(MATMUL, matmul_tt, MNMajor, KMajor)
