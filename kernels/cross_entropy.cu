// The cross-entropy of each row of scores, in one read of them.
#include <float.h>

#include "quads.cuh"
#include "rows.cuh"

// The largest of some scores, and the sum of exp(score - largest).
struct SoftmaxSum {
    float largest = -FLT_MAX;  // finite, so that a score of -infinity adds 0 and not NaN
    float total = 0;

    INLINE float weight(float score) const { return fast_exp2((score - largest) * 1.44269504f); }

    INLINE void raise(float higher) {
        float old = largest;
        largest = higher;
        total *= weight(old);
    }
};

// Takes every Threads-th score from `first`. Rows such as GPT-2's 50,257 are not aligned for
// wider loads, so several narrow ones are in flight instead.
template <int Threads, class T>
INLINE SoftmaxSum sum_share(QuadReader<T, false> row, int columns, int first) {
    constexpr int in_flight = Threads == warp_size ? 2 : 8;
    SoftmaxSum sum;
    const T* next = row.elements + first;
#pragma unroll 1
    for (int remaining = columns - first; remaining > 0; remaining -= in_flight * Threads) {
        float scores[in_flight];
        float largest = sum.largest;
#pragma unroll
        for (int i = 0; i < in_flight; i++) {
            T stored = i * Threads < remaining ? next[i * Threads] : T{};
            scores[i] = i * Threads < remaining ? row.value(stored) : -INFINITY;
            largest = fmaxf(largest, scores[i]);
        }
        sum.raise(largest);
#pragma unroll
        for (float score : scores) sum.total += sum.weight(score);
        next += in_flight * Threads;
    }
    return sum;
}

template <class Group>
INLINE void cross_entropy(Array x, const int* classes, int rows, int columns, float* loss, float* largest, float* log_sum) {
    unsigned row = Group::row();
    if (row >= unsigned(rows)) return;
    Array scores = x + row * columns;
    SoftmaxSum sum = reading<false>(scores, [&](auto read) { return sum_share<Group::threads>(read, columns, Group::member()); });
    sum.raise(Group::maximum(sum.largest));
    float total = Group::sum(sum.total);
    if (Group::member() != 0) return;
    unsigned wanted = classes[row];
    float log_total = logf(total);
    loss[row] = wanted < unsigned(columns) ? log_total - (scores[wanted] - sum.largest) : 0;
    largest[row] = sum.largest;
    log_sum[row] = log_total;
}

ROW_KERNELS(cross_entropy, (Array x, const int* classes, int rows, int columns, float* loss, float* largest, float* log_sum),
            x, classes, rows, columns, loss, largest, log_sum)
