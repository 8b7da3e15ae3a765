#include "rows.cuh"

// The first largest element of each row, or 0 for a row of NaNs.
template <class Group>
INLINE void arg_max(const float* x, int rows, int columns, int* out) {
    if (Group::row() >= unsigned(rows)) return;
    const float* row = x + Group::row() * columns;
    float top = Group::maximum(row, columns);
    int first = Group::member();
    while (first < columns && row[first] != top) first += Group::threads;
    first = Group::reduce(first, [](int a, int b) { return min(a, b); });
    if (Group::member() == 0) out[Group::row()] = first < columns ? first : 0;
}

ROW_KERNELS(arg_max, (const float* x, int rows, int columns, int* out), x, rows, columns, out)
