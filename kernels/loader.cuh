// How an operand of a matmul gets from global to shared memory.
#pragma once
#include "panel.cuh"

constexpr int gemm_threads = 128;

// A thread's share in filling panels from a view: a chunk wherever one of its rows
// crosses one of its columns. The methods take the panel's address in shared memory.
template <class Panel, class View>
struct Loader {
    using T = typename Panel::Stored;

    // The panels start at row or column `mn` of the result.
    INLINE Loader(const View& view, int mn) : view(view), left(mn) {
        if constexpr (Panel::k_major) place_rows(pinned(mn + down));
        else place_columns(pinned(mn + across * chunk));
    }

    INLINE void seek(int k) {
        if constexpr (Panel::k_major) {
            left = k;
            place_columns(k + along_k);
        } else {
            place_rows(k + along_k);
        }
    }

    // Whether the view is an array of T that can move in whole chunks.
    INLINE bool is_aligned() const { return piece_bytes == 16; }

    // Starts to copy an aligned view, if that is `wanted`. It has no branch, so that
    // its instructions can go between those of the tensor cores.
    INLINE void copy_chunks(unsigned panel, bool wanted) const {
        chunks().each(panel, [&](unsigned to, Element e) { copy_chunk(to, e, wanted); });
    }

    // Starts to copy any view, in the largest pieces that its alignment allows.
    INLINE void copy_pieces(unsigned panel) const {
        int width = piece_bytes / sizeof(T);
#pragma unroll 1
        for (int done = 0; done < chunk; done += width) {
            Runs runs = pieces(done, width);
            if (piece_bytes == 16) {
                runs.each(panel, [&](unsigned to, Element e) { copy_chunk(to, e, true); });
            } else if (piece_bytes == 8) {
                runs.each(panel, [&](unsigned to, Element e) { copy_async<8>(to, address(e), e.inside); });
            } else if (piece_bytes == 4 || sizeof(T) == 4) {
                runs.each(panel, [&](unsigned to, Element e) { copy_async<4>(to, address(e), e.inside); });
            } else {  // less than cp.async can move
                runs.each(panel, [&](unsigned to, Element e) { *shared_pointer<T>(to) = e.inside ? *address(e) : T{}; });
            }
        }
    }

    // Fills a panel of floats through registers, from an array of either type.
    INLINE void load(unsigned panel) const {
        if (is_aligned()) {
            chunks().each(panel, [&](unsigned to, Element e) {
                store4(shared_pointer<float>(to), e.inside ? load4(address(e)) : float4{});
            });
            return;
        }
#pragma unroll 1
        for (int done = 0; done < chunk; done++) {
            pieces(done, 1).each(panel, [&](unsigned to, Element e) {
                *shared_pointer<float>(to) = e.inside ? view.data[e.offset] : 0;
            });
        }
    }

private:
    // A thread takes as few places along k as it can, since each step must find those
    // anew. But neighbours still cover a line between them, so that their loads coalesce.
    static constexpr int chunk = Panel::chunk;
    static constexpr int columns_apart = Panel::k_major ? Panel::columns : Panel::pitch;
    static constexpr int threads_across = columns_apart / chunk, threads_down = gemm_threads / threads_across;
    static constexpr int own_rows = Panel::rows / threads_down, own_columns = Panel::columns / columns_apart;
    static_assert(Panel::rows % threads_down == 0);

    View view;
    using Row = decltype(view.row(0));
    using Column = decltype(view.column(0));
    Row rows[own_rows];
    Column columns[own_columns];
    int left;  // the view's column at the panel's edge, once there has been a seek
    unsigned down = threadIdx.x / threads_across, across = threadIdx.x % threads_across;
    unsigned first_chunk = pinned(Panel::cell(down, across * chunk));
    unsigned piece_bytes = pinned(largest_piece());
    unsigned along_k = pinned(Panel::k_major ? across * chunk : down);

    INLINE void place_rows(int first) {
#pragma unroll
        for (int i = 0; i < own_rows; i++) rows[i] = view.row(first + i * threads_down);
    }

    INLINE void place_columns(int first) {
#pragma unroll
        for (int j = 0; j < own_columns; j++) columns[j] = view.column(first + j * columns_apart);
    }

    // The lowest bit set in any offset or address. An Array of another type than T keeps its tag, so that is 1.
    INLINE unsigned largest_piece() const {
        unsigned bits = 16 | view.period * sizeof(T) | reinterpret_cast<uintptr_t>(address({}));
        return bits & -bits;
    }

    INLINE const T* address(Element e) const { return view.data.template as<T>() + e.offset; }

    INLINE void copy_chunk(unsigned to, Element e, bool wanted) const {
        copy_async<16, View::repeats>(to, address(e), e.inside, wanted);
    }

    // A run of neighbouring elements at each of the thread's crossings.
    struct Runs {
        unsigned origin;  // the first one's cell
        Element first[own_rows][own_columns];

        // Calls copy(address in shared memory, element of the view) for the start of each.
        template <class Copy>
        INLINE void each(unsigned panel, Copy copy) const {
#pragma unroll
            for (int i = 0; i < own_rows; i++) {
#pragma unroll
                for (int j = 0; j < own_columns; j++) {
                    copy(panel + Panel::beyond(origin, Panel::cell(i * threads_down, j * columns_apart)), first[i][j]);
                }
            }
        }
    };

    INLINE Runs cross(unsigned origin, const Column (&with)[own_columns]) const {
        Runs runs{origin, {}};
#pragma unroll
        for (int i = 0; i < own_rows; i++) {
#pragma unroll
            for (int j = 0; j < own_columns; j++) runs.first[i][j] = rows[i] + with[j];
        }
        return runs;
    }

    INLINE Runs chunks() const { return cross(first_chunk, columns); }

    // Shares out the same rows in pieces of `width` elements, neighbours to neighbours, but
    // no word to two threads. These follow when each has copied `done` elements of a row's chunk.
    INLINE Runs pieces(unsigned done, int width) const {
        constexpr int word = 4 / sizeof(T);
        int first = done / word * word * threads_across + across * max(width, word) + done % word;
        Column shifted[own_columns];
#pragma unroll
        for (int j = 0; j < own_columns; j++) shifted[j] = view.column(left + first + j * columns_apart);
        return cross(Panel::cell(down, first), shifted);
    }
};
