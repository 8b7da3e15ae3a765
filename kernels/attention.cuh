// What the plain and the tensor-core attention kernels share.
//
// q, k, v and their like are [batch, positions, heads, width]. Every kernel has one shape: a
// block owns some positions of one head, which are the rows of its scores, and walks over the
// positions that those meet, which are the columns. Forward, and for the queries' gradient, it
// owns queries. For the gradients of keys and values it owns keys. So one thread adds up each
// result in a fixed order, at the price of working out the scores twice going backward.
#pragma once
#include <float.h>

#include "array.cuh"

// Exponentials are taken in base 2, which is one instruction.
constexpr float log2_e = 1.44269504f, ln_2 = 0.69314718f;

struct Problem {
    int heads, queries, keys, width;
    int reach;  // query i sees the keys up to i + reach
    float scale;
    const float* mask;  // or null
    int mask_item_stride, mask_query_stride;
};

// What the queries' gradient leaves, for each query, to that of the keys. With the scores in
// base 2, a weight is 2^(score + shift), and a score's gradient is weight * (dy.v + offset).
struct alignas(8) QueryTerms {
    float shift;   // -lse
    float offset;  // -dy.y
};

// The positions of one item and head in an array such as q.
struct Sequence {
    unsigned start, pitch;
    int length;

    INLINE unsigned offset(int position) const { return start + position * pitch; }
};

// This block's part of the scores: Rows rows from `top`, and the columns that they meet.
template <bool OwnsKeys, int Rows>
struct ScoreBlock : Problem {
    Sequence rows, columns;
    int top;
    unsigned first_query;  // of this item and head, in [batch, heads, queries]

    // A head's blocks are neighbours, so they find its keys and values in L2. Those that
    // causality gives the most work start first.
    INLINE ScoreBlock(const Problem& problem) : Problem(problem) {
        unsigned tiles = ceil_div(OwnsKeys ? keys : queries, Rows);
        unsigned tile = blockIdx.x % tiles;
        unsigned item = blockIdx.x / tiles / heads;
        unsigned head = blockIdx.x / tiles % heads;
        auto sequence = [&](int length) { return Sequence{(item * length * heads + head) * width, unsigned(heads * width), length}; };
        rows = sequence(OwnsKeys ? keys : queries);
        columns = sequence(OwnsKeys ? queries : keys);
        top = (OwnsKeys ? tile : tiles - 1 - tile) * Rows;
        first_query = (item * heads + head) * queries;
        mask_start = item * mask_item_stride;
    }

    // A row meets the columns from begin up to end. Neither falls from one row to the next.
    INLINE int begin(int row) const { return OwnsKeys ? max(row - reach, 0) : 0; }
    INLINE int end(int row) const { return OwnsKeys ? queries : min(row + reach + 1, keys); }

    // Whether the mask, which must exist, lets the two meet. Either may lie past its end.
    INLINE bool mask_allows(int row, int column) const {
        unsigned query = min(OwnsKeys ? column : row, queries - 1);
        unsigned key = min(OwnsKeys ? row : column, keys - 1);
        return mask[mask_start + query * mask_query_stride + key] > 0;
    }

private:
    unsigned mask_start;
};

// A row's softmax, taken a few columns at a time, on scores in base 2.
struct OnlineSoftmax {
    // Finite, so that a row of hidden scores, which are -infinity, gets weights of 0 and not NaN.
    float maximum = -FLT_MAX;
    float total = 0;  // of the weights, each 2^(score - maximum)

    // Takes in the maximum of more scores, and returns the factor that corrects earlier sums.
    INLINE float raise(float candidate) {
        float higher = fmaxf(maximum, candidate);
        float correction = fast_exp2(maximum - higher);
        maximum = higher;
        total *= correction;
        return correction;
    }

    // Both are 0 for a query that sees no key.
    INLINE float normalizer() const { return total == 0 ? 0 : 1 / total; }
    INLINE float lse() const { return total == 0 ? 0 : (maximum + fast_log2(total)) * ln_2; }
};
