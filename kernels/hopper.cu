// Matmuls in bf16 on an H100, with specialised warps. A producer has the TMA
// fill a ring of stages, and two consumer warpgroups multiply 64 rows of the tile each,
// and then finish it. The grid is that of gemm.cuh.
#include "gemm.cuh"
#include "tma.cuh"

constexpr int warpgroup_threads = 4 * warp_size;
constexpr int consumer_threads = 2 * warpgroup_threads;

// Operands move in square boxes, whose rows are the 128 bytes that the swizzle spans.
// A run of boxes is therefore a Panel, in either orientation.
constexpr int box = 64;

// The Go package lower lists the same. Blocks is how many fit on a multiprocessor.
template <int Columns, int Stages, int Blocks>
struct HopperTiling : Tiling<WarpgroupMMA, 2 * box, Columns, box * sizeof(bf16), 16, Columns, Stages, consumer_threads> {
    static constexpr int blocks = Blocks;

    // The producer has no part in the finishing.
    static INLINE void sync() { asm volatile("bar.sync 1, %0;" ::"n"(consumer_threads) : "memory"); }
};

struct tma_tiles {
    using huge = HopperTiling<256, 4, 1>;  // reads the least for its sums
    using wide = HopperTiling<128, 3, 2>;  // one block multiplies while the other finishes
};

// A place in the ring. Each stage is a panel of A and then one of B, and all the barriers follow.
template <class Tile, Major MajorA, Major MajorB>
struct Stage {
    using PanelA = Panel<bf16, MajorA, Tile::rows, box>;
    using PanelB = Panel<bf16, MajorB, Tile::columns, box>;
    static constexpr int bytes = PanelA::bytes + PanelB::bytes;

    unsigned index = 0;
    unsigned lap = 0;  // its parity

    INLINE unsigned address() const { return shared_address(shared_memory()) + index * bytes; }

    // A phase of the first ends when the panels have landed, and of the second when every consumer has read them.
    INLINE Barrier full() const { return {Stage{Tile::stages}.address() + index * Barrier::bytes}; }
    INLINE Barrier empty() const { return {full().address + Tile::stages * Barrier::bytes}; }

    INLINE Stage next() const { return index == Tile::stages - 1 ? Stage{0, lap ^ 1} : Stage{index + 1, lap}; }
};

// The block's tile, counted row by row. Blocks go down a band of tiles before they go across,
// so those that run at once cover a squarish patch, and share their operands in the L2 cache.
template <class Tile>
INLINE unsigned banded_tile(Extent size) {
    constexpr unsigned band = 16;
    unsigned across = ceil_div(size.n, Tile::columns);
    unsigned first_row = blockIdx.x / (band * across) * band;
    unsigned height = min(band, ceil_div(size.m, Tile::rows) - first_row);
    unsigned within = blockIdx.x - first_row * across;
    return (first_row + within % height) * across + within / height;
}

// Starts to copy the Span rows of A, or columns of B, from mn on.
template <class Panel, int Span>
INLINE void copy_panel(unsigned to, const TensorMap& map, int mn, int k, Barrier landed) {
#pragma unroll
    for (int i = 0; i < Span; i += box) {
        if constexpr (Panel::k_major) copy_box(to + Panel::at(i, 0), map, mn + i, k, landed);
        else copy_box(to + Panel::at(i, 0), map, k, mn + i, landed);
    }
}

// One thread does all this.
template <class Stage, class Tile>
INLINE void produce(const TensorMap& a, const TensorMap& b, const Share<Tile>& share, int first_step, int steps) {
    using PanelA = typename Stage::PanelA;
    using PanelB = typename Stage::PanelB;
    Stage stage;
#pragma unroll 1
    for (int step = 0; step < steps; step++) {
        int k = (first_step + step) * box;
        bool is_free = stage.empty().await(stage.lap ^ 1);  // of the lap before
        if (!is_free) __trap();
        stage.full().arrive_expecting(Stage::bytes);
        copy_panel<PanelA, Tile::rows>(stage.address(), a, share.top, k, stage.full());
        copy_panel<PanelB, Tile::columns>(stage.address() + PanelA::bytes, b, share.left, k, stage.full());
        stage = stage.next();
    }
}

template <class Stage, class Tile>
INLINE typename Tile::Sums consume(unsigned warpgroup, int steps) {
    using PanelA = typename Stage::PanelA;
    using PanelB = typename Stage::PanelB;
    typename Tile::Sums sums{};
    WarpgroupMMA::settle_all(sums);
    Stage stage;
    Stage previous;
    int step = 0;
#pragma unroll 1
    for (; step < steps; step++) {
        bool has_landed = stage.full().await(stage.lap);
        if (!has_landed) break;
        begin_wgmmas();
#pragma unroll
        for (int k = 0; k < box; k += 16) {
            uint64_t a = WarpgroupMMA::describe<PanelA>(stage.address() + warpgroup * PanelA::at(box, 0), PanelA::at(0, k));
            uint64_t b = WarpgroupMMA::describe<PanelB>(stage.address(), PanelA::bytes + PanelB::at(0, k));
            wgmma<!PanelA::k_major, !PanelB::k_major>(sums.band[0], a, b);
        }
        commit_wgmmas();
        // This step's group keeps the tensor cores busy while the last step's stage is handed back.
        await_earlier_wgmmas();
        if (step > 0 && threadIdx.x % warp_size == 0) previous.empty().arrive();
        previous = stage;
        stage = stage.next();
    }
    await_wgmmas();
    if (step < steps) __trap();  // here, since ptxas objects to one with wgmmas in flight
    WarpgroupMMA::settle_all(sums);
    return sums;
}

template <class Tile, Major MajorA, Major MajorB>
INLINE void multiply_specialised(const TensorMap& a, const TensorMap& b, Extent size) {
    using Place = Stage<Tile, MajorA, MajorB>;
    if (threadIdx.x == 0) {
        for (unsigned i = 0; i < Tile::stages; i++) {
            Place{i}.full().init(1);
            Place{i}.empty().init(consumer_threads / warp_size);
        }
        fence_async_proxy();
    }
    __syncthreads();

    Share<Tile> share(size, banded_tile<Tile>(size));
    int all_steps = ceil_div(size.k, box);
    int most_steps = ceil_div(all_steps, gridDim.y);
    int first_step = blockIdx.y * most_steps;
    int steps = min(most_steps, all_steps - first_step);

    // The shuffle tells the compiler that the warp agrees, so addresses stay in uniform registers.
    unsigned warpgroup = __shfl_sync(~0u, threadIdx.x / warpgroup_threads, 0);
    if (warpgroup < consumer_threads / warpgroup_threads) {
        publish<Tile>(consume<Place, Tile>(warpgroup, steps));
        share.finish();
    } else if (elect_one()) {
        produce<Place>(a, b, share, first_step, steps);
    }
}

// A name's two letters say whether a and b are transposed.
#define MATMUL(name, Tile, MajorA, MajorB)                                                                \
    KERNEL(consumer_threads + warp_size, Tile::blocks)                                                    \
    name(const __grid_constant__ TensorMap a, const __grid_constant__ TensorMap b, int m, int n, int k) { \
        multiply_specialised<Tile, MajorA, MajorB>(a, b, {m, n, k});                                      \
    }

#define FOR_TMA_TILES(...) TILE_NAMED(tma, huge, __VA_ARGS__) TILE_NAMED(tma, wide, __VA_ARGS__)

FOR_TMA_TILES(MATMUL, matmul_nn, KMajor, MNMajor)
FOR_TMA_TILES(MATMUL, matmul_nt, KMajor, KMajor)
FOR_TMA_TILES(MATMUL, matmul_tn, MNMajor, MNMajor)
FOR_TMA_TILES(MATMUL, matmul_tt, MNMajor, KMajor)
