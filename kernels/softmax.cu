#include "rows.cuh"

// y = x - log(sum(exp(x))), by rows. The second and third passes find the row in a cache.
template <class Group>
INLINE void log_softmax(const float* x, int rows, int columns, float* y) {
    if (Group::row() >= unsigned(rows)) return;
    x += Group::row() * columns;
    y += Group::row() * columns;
    float top = Group::maximum(x, columns);
    float total = 0;
    for (int c = Group::member(); c < columns; c += Group::threads) total += expf(x[c] - top);
    float log_total = logf(Group::sum(total));
    for (int c = Group::member(); c < columns; c += Group::threads) y[c] = x[c] - top - log_total;
}

ROW_KERNELS(log_softmax, (const float* x, int rows, int columns, float* y), x, rows, columns, y)
