// Copies a matrix into rows that are padded with zeros to whole chunks of 16 bytes. A thread makes one chunk.
#include "common.cuh"

template <class T>
INLINE void pad_rows(const T* x, int columns, Divisor row_chunks, int chunks, float* padded) {
    if (flat_index() >= unsigned(chunks)) return;
    constexpr int per_word = 4 / sizeof(T);
    Division index = row_chunks.divide(flat_index());
    int first = index.remainder * 4 * per_word;
    const T* from = x + (index.quotient * columns + first);
    auto element = [&](int i) { return i < columns - first ? unsigned(from[i]) : 0; };
    Quad words = each([&](int i) { return __uint_as_float(per_word == 1 ? element(i) : element(2 * i) | element(2 * i + 1) << 16); });
    store4(padded + 4 * flat_index(), words.packed());
}

#define PAD_ROWS(name, T)                                                                               \
    KERNEL(flat_threads) name(const T* x, int columns, Divisor row_chunks, int chunks, float* padded) { \
        pad_rows(x, columns, row_chunks, chunks, padded);                                               \
    }

// A name has the bytes of an element.
PAD_ROWS(pad_rows_2, uint16_t)
PAD_ROWS(pad_rows_4, uint32_t)
