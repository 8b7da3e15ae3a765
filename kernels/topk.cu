// The indices of each row's largest elements.
#include "rows.cuh"

// A rank is larger for the element that comes first. Its high word orders the values, with
// NaN above all, and its low word the columns.
using Rank = long long;
constexpr int largest_word = 0x7FFFFFFF;
constexpr Rank above_all = 0x7FFFFFFFFFFFFFFF, below_all = ~above_all;

INLINE Rank joined(int high, int low) { return Rank(high) << 32 | unsigned(low); }

INLINE Rank rank_of(float value, int column) {
    int magnitude = value != value ? 0x7FC00000 : __float_as_int(value) & largest_word;
    return joined(value < 0 ? -magnitude : magnitude, largest_word - column);
}

// The best rank below a bound among every step-th column.
INLINE Rank best_below(Rank bound, const float* row, unsigned first, unsigned step, unsigned columns) {
    Rank best = below_all;
    for (unsigned c = first; c < columns; c += step) {
        Rank rank = rank_of(row[c], c);
        if (rank < bound && rank > best) best = rank;
    }
    return best;
}

template <class Group>
INLINE Rank best_in_group(Rank rank) {
    auto larger = [](int a, int b) { return max(a, b); };
    int high = Group::reduce(int(rank >> 32), larger);
    return joined(high, Group::reduce(int(rank >> 32) == high ? int(rank) : 0, larger));
}

// Each thread holds the best that is left of its own columns. Only the winner's needs replacing, and
// all threads share that search, so a further result reads only one thread's columns.
template <class Group>
INLINE void top_k(const float* x, int rows, int columns, int k, int* out) {
    if (Group::row() >= unsigned(rows)) return;
    constexpr int threads = Group::threads;
    const float* row = x + Group::row() * columns;
    Rank held = best_below(above_all, row, Group::member(), threads, columns);
    for (int found = 0;; found++) {
        Rank winner = best_in_group<Group>(held);
        int column = largest_word - int(winner);
        if (Group::member() == 0) out[Group::row() * k + found] = column;
        if (found == k - 1) return;
        int owner = column % threads;
        Rank next = best_in_group<Group>(best_below(winner, row, owner + Group::member() * threads, threads * threads, columns));
        if (Group::member() == owner) held = next;
    }
}

ROW_KERNELS(top_k, (const float* x, int rows, int columns, int k, int* out), x, rows, columns, k, out)
