// The places of each row's largest elements: a warp a row.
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

INLINE Rank best_in_warp(Rank rank) {
    auto larger = [](int a, int b) { return max(a, b); };
    int high = across_warp(int(rank >> 32), larger);
    return joined(high, across_warp(int(rank >> 32) == high ? int(rank) : 0, larger));
}

// Each lane holds the best that is left of every 32nd column. Only the winner's needs
// replacing, and all lanes share that search, so a further place reads 1/32 of the row.
KERNEL(flat_threads) top_k(const float* x, int rows, int columns, int k, int* out) {
    if (warp_row() >= unsigned(rows)) return;
    const float* row = x + warp_row() * columns;
    Rank held = best_below(above_all, row, lane(), warp_size, columns);
    for (int place = 0;; place++) {
        Rank winner = best_in_warp(held);
        int column = largest_word - int(winner);
        if (lane() == 0) out[warp_row() * k + place] = column;
        if (place == k - 1) return;
        int owner = column % warp_size;
        Rank next = best_in_warp(best_below(winner, row, owner + lane() * warp_size, warp_size * warp_size, columns));
        if (lane() == owner) held = next;
    }
}
