// Half a Gibbs step of an RBM: the matmul a w, and a Philox draw for each unit, which the
// epilogue compares with the unit's probability. gibbs_nt takes w transposed.
//
// A step is small, so its time is that of its longest chain of waits. One draw serves
// a quad, even in rows of an odd length, where generated code would make four.
#include "philox.cuh"
#include "gemm.cuh"

template <class Tile, Major MajorW>
INLINE void gibbs(Array a, Array w, Extent size, uint64_t key, int first_draw, const int* clock) {
    using Mine = Share<Tile>;
    Mine share(size);
    int step = *clock;  // in flight during the matmul
    share.template multiply<KMajor, MajorW>(Dense{a, size.m, size.k}, dense_operand<MajorW>(w, size.n, size.k));
    if (!share.has(0)) return;

    auto results = share.template results<Mine::rows>(0, size.m, Mine::same_row);
    Quad draws[Mine::rows];
#pragma unroll
    for (int i = 0; i < Mine::rows; i++) draws[i] = uniform_quad_from(key, step, first_draw + results.at[i]);
    run_epilogue<true>(results, draws);
}

#define GIBBS(name, Tile, MajorW)                                                                               \
    GEMM_KERNEL name(Array a, Array w, int m, int n, int k, uint64_t key, int first_draw, const int* clock) {    \
        gibbs<Tile, MajorW>(a, w, {m, n, k}, key, first_draw, clock);                                           \
    }

FOR_DRAW_TILES(GIBBS, gibbs_nn, MNMajor)
FOR_DRAW_TILES(GIBBS, gibbs_nt, KMajor)
