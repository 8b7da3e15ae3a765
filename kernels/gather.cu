// Rows of a table, moved in the widest unit that divides them: a thread a unit.
#include "common.cuh"

template <class Unit>
INLINE void gather(const Unit* table, int table_rows, const int* rows, Divisor width, int units, Unit* out) {
    unsigned i = flat_index();
    if (i >= unsigned(units)) return;
    auto [n, column] = width.divide(i);
    int row = rows[n];
    Unit value{};
    if (row >= 0 && row < table_rows) value = table[size_t(row) * width.value + column];
    out[i] = value;
}

#define GATHER(name, Unit)                                                                       \
    KERNEL(flat_threads) name(const Unit* table, int table_rows, const int* rows, Divisor width, \
                              int units, Unit* out) {                                            \
        gather(table, table_rows, rows, width, units, out);                                      \
    }

GATHER(gather_1, uint8_t)
GATHER(gather_4, unsigned)
GATHER(gather_16, uint4)
