#include "races.h"

#include <immintrin.h>

#include <cstring>

namespace sim {
namespace {

constexpr int lane_bits = 6, agent_bits = 6;
constexpr Stamp tick = 1 << (lane_bits + agent_bits), who = tick - 1, in_flight = ~0u;
constexpr size_t max_words = max_shared_bytes / 4, chunk_words = chunk_bytes / 4;

// Time runs on from block to block, so that these seldom need clearing.
struct {
    alignas(64) Stamp write[max_words];
    Stamp latest_read[max_words];
    Stamp read_by[first_copy_agent][max_words + 80];  // the padding spreads the rows over the cache
    uint16_t async_readers[max_words / chunk_words];
} history;

Stamp now = tick;
Stamp block_start;
Stamp settled;  // all before this is ordered before all that is to come
Clock clocks[max_warps];

// Most reads are of a part of shared memory that nobody writes between two barriers. So it is
// cut into 64 regions, and a read is checked only if its region has been written since the last
// barrier. It stamps its words only if its region is written before the next: until then it is logged.
using Regions = uint64_t;
int region_shift;
Regions written_regions, logged_regions;

Regions region_of(uint32_t address) { return Regions{1} << ((address - shared_base) >> region_shift); }

struct Read {
    PerLane<uint32_t> addresses;
    Mask mask;
    Stamp first, lanes_ordered;  // lane 0's stamp, and when the warp's lanes last met
    int bytes;
    bool is_shared;
};

constexpr size_t max_logged_reads = 4096;
std::vector<Read> logged_reads;

struct : BlockState {
    bool is_midway = false;  // a fault may leave accesses in flight

    void reset() override {
        if (is_midway || now > in_flight / 8) {
            memset(&history, 0, sizeof history);
            now = tick;
        }
        is_midway = true;
        now += tick;
        block_start = now;
        region_shift = std::max<int>(std::bit_width(launch->shared_bytes()) - 6, 8);
        written_regions = 0;
        order_block();
        std::fill_n(clocks, launch->warp_count(), Clock{});
    }

    void check_finished() override { is_midway = false; }
} block_state;

void advance() {
    now += tick;
    if (now > in_flight - tick) fault(0, CUDA_ERROR_NOT_SUPPORTED, "a block synchronises more often than is simulated");
}

Stamp stamp(int agent, int lane) { return now | agent << lane_bits | lane; }
int agent_of(Stamp s) { return (s & who) >> lane_bits; }
int lane_of(Stamp s) { return s % (1 << lane_bits); }

bool is_ordered(Stamp earlier, Stamp me) {
    if (earlier < settled) return true;
    if (earlier == in_flight) return false;
    bool same_thread = (earlier & who) == (me & who) && lane_of(me) != several_lanes;
    return same_thread || earlier < clocks[agent_of(me)].ordered[agent_of(earlier)];
}

[[noreturn]] void race(size_t word, const char* what, Stamp earlier, Stamp me) {
    int lane = lane_of(me) % lanes;
    word -= shared_base / 4;
    if (earlier == in_flight) {
        fault(lane, CUDA_ERROR_LAUNCH_FAILED, "shared word %zu is still being %s by an asynchronous copy or matmul", word, what);
    }
    int agent = agent_of(earlier);
    const char* other = agent >= first_copy_agent ? "a bulk copy" : agent >= first_warpgroup_agent ? "a wgmma" : "another thread";
    fault(lane, CUDA_ERROR_LAUNCH_FAILED, "missing barrier: %s has just %s shared word %zu", other, what, word);
}

// The stamps of the words of one access.
template <int Words>
struct Stamps {
    typedef Stamp Vector __attribute__((vector_size(4 * Words)));

    static Vector& at(Stamp* stamps, size_t word) { return *reinterpret_cast<Vector*>(stamps + word); }

    static bool all_settled(Stamp* stamps, size_t word) {
        if constexpr (Words == 4) return !_mm_movemask_ps(__m128(at(stamps, word) >= settled));
        else return std::max(stamps[word], stamps[word + Words - 1]) < settled;
    }
};

// Neighbours mostly have one stamp, which is judged once.
[[gnu::noinline]] void check_stamps(const Stamp* stamps, size_t word, int words, const char* what, Stamp me) {
    for (size_t w = word; w < word + words; w++) {
        if (w > word && stamps[w] == stamps[w - 1]) continue;
        if (!is_ordered(stamps[w], me)) race(w, what, stamps[w], me);
    }
}

[[gnu::noinline]] void check_readers(size_t word, int words, Stamp me) {
    int count = launch->warp_count();
    for (int i = 0; i < count; i++) check_stamps(history.read_by[i], word, words, "read", me);
    for (int i = 0; i < count / warpgroup_warps; i++) {
        check_stamps(history.read_by[first_warpgroup_agent + i], word, words, "read", me);
    }
}

template <int Words>
void check_may_read(size_t word, Stamp me) {
    if (!Stamps<Words>::all_settled(history.write, word)) check_stamps(history.write, word, Words, "written", me);
}

template <int Words>
void check_may_write(size_t word, Stamp me) {
    check_may_read<Words>(word, me);
    if (history.async_readers[word / chunk_words]) race(word, "read", in_flight, me);
    if (!Stamps<Words>::all_settled(history.latest_read, word)) check_readers(word, Words, me);
}

template <int Words>
void set(Stamp* stamps, size_t word, Stamp value) {
    Stamps<Words>::at(stamps, word) = typename Stamps<Words>::Vector{} + value;
}

template <int Words>
void stamp_reads(const Read& read) {
    Stamp* stamps = history.read_by[agent_of(read.first)];
    const Stamp several = read.first + several_lanes;
    for (int lane : LanesOf{read.mask}) {
        size_t word = read.addresses[lane] / 4;
        Stamp me = read.is_shared ? several : read.first + lane;
        set<Words>(history.latest_read, word, me);
        for (size_t w = word; w < word + Words; w++) {
            bool by_another = (stamps[w] >= read.lanes_ordered) & (((stamps[w] ^ me) & who) != 0);
            stamps[w] = by_another ? several : me;
        }
    }
}

void stamp_logged_reads() {
    for (const Read& read : logged_reads) {
        auto stamp_all = read.bytes <= 4 ? stamp_reads<1> : read.bytes == 8 ? stamp_reads<2> : stamp_reads<4>;
        stamp_all(read);
    }
    logged_reads.clear();
    logged_regions = 0;
}

// The regions from the lowest address of a mask's lanes to the highest.
Regions regions_of(Mask mask, const PerLane<uint32_t>& addresses) {
    uint32_t least = ~0u, most = 0;
    for (int lane = 0; lane < lanes; lane++) {
        uint32_t absent = -uint32_t((mask & lane_bit[lane]) == 0);
        least = std::min(least, addresses[lane] | absent);
        most = std::max(most, addresses[lane] & ~absent);
    }
    return 2 * region_of(most) - region_of(least);
}

void prepare_to_write(Regions regions) {
    if (regions & logged_regions) stamp_logged_reads();
    written_regions |= regions;
}

template <int Words>
void check_lanes(const Warp& warp, Mask mask, const PerLane<uint32_t>& addresses, Access access) {
    const Stamp first = stamp(warp.index, 0);
    const bool is_shared = access == Access::WarpRead || access == Access::WarpWrite;
    auto each = [&](auto visit) {
        for (int lane : LanesOf{mask}) visit(addresses[lane] / 4, first + (is_shared ? several_lanes : lane));
    };
    if (access == Access::CopyFinish) return each([](size_t word, Stamp me) { set<Words>(history.write, word, me); });

    Regions regions = regions_of(mask, addresses);
    if (access == Access::Read || access == Access::WarpRead) {
        if (regions & written_regions) each([](size_t word, Stamp me) { check_may_read<Words>(word, me); });
        if (logged_reads.size() == max_logged_reads) stamp_logged_reads();
        Stamp lanes_ordered = std::max(settled, clocks[warp.index].ordered[warp.index]);
        logged_reads.emplace_back(addresses, mask, first, lanes_ordered, 4 * Words, is_shared);
        logged_regions |= regions;
        return;
    }
    prepare_to_write(regions);
    each([&](size_t word, Stamp me) {
        check_may_write<Words>(word, me);
        set<Words>(history.write, word, access == Access::CopyStart ? in_flight : me);
    });
}

bool has_write_in_flight(int region) {
    size_t first = (shared_base + (region << region_shift)) / 4;
    size_t end = std::min(first + (1 << region_shift) / 4, max_words);
    constexpr size_t step = 64;
    for (size_t word = first; word < end; word += step) {
        Stamp latest = 0;
        for (size_t i = 0; i < step; i++) latest = std::max(latest, history.write[word + i]);
        if (latest == in_flight) return true;
    }
    return false;
}

}  // namespace

void Clock::merge(const Clock& other) {
    for (int i = 0; i < agents; i++) ordered[i] = std::max(ordered[i], other.ordered[i]);
    for (int i = 0; i < max_warps; i++) fenced[i] = std::max(fenced[i], other.fenced[i]);
}

void release(int agent, Clock& into) {
    advance();
    if (agent < max_warps) into.merge(clocks[agent]);
    into.ordered[agent] = now;
}

void acquire(const Warp& warp, const Clock& from) { clocks[warp.index].merge(from); }

void order_lanes(const Warp& warp) {
    advance();
    clocks[warp.index].ordered[warp.index] = now;
}

void order_block() {
    settled = now;
    logged_reads.clear();
    logged_regions = 0;
    for (Regions rest = written_regions; rest; rest &= rest - 1) {
        int region = std::countr_zero(rest);
        if (!has_write_in_flight(region)) written_regions ^= Regions{1} << region;
    }
}

void fence_async_proxy(const Warp& warp) {
    advance();
    clocks[warp.index].fenced[warp.index] = now;
}

void check_races(const Warp& warp, Mask mask, const PerLane<uint32_t>& addresses, size_t bytes, Access access) {
    auto check = bytes <= 4 ? check_lanes<1> : bytes == 8 ? check_lanes<2> : check_lanes<4>;
    check(warp, mask, addresses, access);
}

void check_async_reads(const Warp& warp, int lane, std::span<const uint32_t> chunks) {
    Stamp me = stamp(warp.index, lane);
    Stamp passed = 0;
    for (uint32_t address : chunks) {
        for (size_t word = address / 4; word < address / 4 + chunk_words; word++) {
            Stamp write = history.write[word];
            if (write == passed || write < block_start) continue;
            if (!is_ordered(write, me)) race(word, "written", write, me);
            int writer = agent_of(write);
            if (writer < max_warps && write >= clocks[warp.index].fenced[writer]) {
                fault(lane % lanes, CUDA_ERROR_LAUNCH_FAILED,
                      "missing proxy fence between a write of shared word %zu and wgmma or a bulk copy", word - shared_base / 4);
            }
            passed = write;
        }
    }
}

void start_async_reads(const Chunks& chunks) {
    for (uint32_t address : chunks) history.async_readers[address / chunk_bytes]++;
}

void finish_async_reads(int agent, int lane, const Chunks& chunks) {
    stamp_logged_reads();  // which are earlier
    Stamp me = stamp(agent, lane);
    for (uint32_t address : chunks) {
        history.async_readers[address / chunk_bytes]--;
        set<chunk_words>(history.latest_read, address / 4, me);
        set<chunk_words>(history.read_by[agent], address / 4, me);
    }
}

void start_async_writes(const Warp& warp, int lane, const Chunks& chunks) {
    for (uint32_t address : chunks) {
        prepare_to_write(region_of(address));
        check_may_write<chunk_words>(address / 4, stamp(warp.index, lane));
        set<chunk_words>(history.write, address / 4, in_flight);
    }
}

void finish_async_writes(int agent, const Chunks& chunks) {
    for (uint32_t address : chunks) set<chunk_words>(history.write, address / 4, stamp(agent, several_lanes));
}

}  // namespace sim
