// What feeds the main loop of matmuls, convolutions, Gibbs steps and recurrences.
#pragma once
#include "tiles.cuh"

// A ring of stages in shared memory, each a panel of A and then one of B, through which
// this block's part of k passes a step at a time. A stage is known by its address.
template <class Tile, Major MajorA, Major MajorB, class A, class B>
struct Pipeline {
    using PanelA = Panel<typename Tile::Stored, MajorA, Tile::rows, Tile::depth>;
    using PanelB = Panel<typename Tile::Stored, MajorB, Tile::columns, Tile::depth>;

    int steps;  // none if the other parts take all of k

    INLINE Pipeline(const A& a, const B& b, int top, int left, int whole_k) : a(a, top), b(b, left) {
        int all_steps = ceil_div(whole_k, Tile::depth);
        int share = ceil_div(all_steps, gridDim.y);
        int first = blockIdx.y * share;
        steps = max(min(share, all_steps - first), 0);
        k = first * Tile::depth;
        end = k + steps * Tile::depth;
    }

    static INLINE unsigned stage(int i) { return shared_address(shared_memory()) + i * (PanelA::bytes + PanelB::bytes); }
    static INLINE unsigned after(unsigned now) { return now == stage(Tile::stages - 1) ? stage(0) : now + (stage(1) - stage(0)); }

    // Starts to copy the next step into a stage, as one group of asynchronous copies.
    // After the last step the groups are empty, so that waits can go on counting them.
    // No branch divides the copies of aligned operands from the work in `meanwhile`.
    template <class Work>
    INLINE void copy_next(unsigned stage, Work meanwhile) {
        bool wanted = advance();
        a.copy_chunks(stage, wanted & a.is_aligned());
        b.copy_chunks(stage + PanelA::bytes, wanted & b.is_aligned());
        meanwhile();
        if (wanted & !(a.is_aligned() & b.is_aligned())) {
            if (!a.is_aligned()) a.copy_pieces(stage);
            if (!b.is_aligned()) b.copy_pieces(stage + PanelA::bytes);
        }
        commit_copies();
    }

    // The same for the first steps, in less code: there is nothing yet to overlap them with.
    INLINE void copy_first(int count) {
#pragma unroll 1
        for (int i = 0; i < count; i++) {
            if (advance()) {
                a.copy_pieces(stage(i));
                b.copy_pieces(stage(i) + PanelA::bytes);
            }
            commit_copies();
        }
    }

    // Loads the next step, if there is one, through registers.
    INLINE void load_next(unsigned stage) {
        if (!advance()) return;
        a.load(stage);
        b.load(stage + PanelA::bytes);
    }

private:
    Loader<PanelA, A> a;
    Loader<PanelB, B> b;
    unsigned k, end;

    // Moves the loaders to the next step, and reports whether there is one.
    INLINE bool advance() {
        a.seek(k);
        b.seek(k);
        bool more = k < end;
        k += Tile::depth;
        return more;
    }
};

// Sums this block's part of k for the tile whose corner is (top, left).
template <class Tile, Major MajorA, Major MajorB, class A, class B>
INLINE typename Tile::Sums sum_tile(const A& a, const B& b, int top, int left, int k) {
    Pipeline<Tile, MajorA, MajorB, A, B> pipeline(a, b, top, left, k);
    typename Tile::Sums sums{};
    Tile::Math::template main_loop<Tile>(sums, pipeline);
    return sums;
}
