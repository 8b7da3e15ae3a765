// A test of a phase sleeps until the phase ends, and fails only when no warp of the block
// can run. Time then leaps, so that a bounded wait soon gives up.
#include "mbarrier.h"

#include <cstring>
#include <deque>
#include <utility>

#include "access.h"
#include "decoder.h"

namespace sim {
namespace {

constexpr uint32_t mbarrier_bytes = 8, max_count = (1 << 20) - 1;
constexpr uint64_t timeout_nanoseconds = 10'000'000;
constexpr int max_timeouts = 1 << 14;  // with no phase ending

struct Mbarrier {
    int agent;
    uint32_t arrivals, pending;
    int64_t pending_bytes = 0;
    uint64_t phase = 0;
    Clock present = {}, ended = {};
    std::deque<Transfer> transfers = {};
    Mask sleepers = 0;  // warps
};

std::map<uint32_t, Mbarrier> mbarriers;
Mask timed_out[max_warps];
int timeouts;

struct : BlockState {
    void reset() override {
        mbarriers.clear();
        std::fill_n(timed_out, launch->warp_count(), 0);
        timeouts = 0;
    }

    bool unblock() override {
        Mask sleepers = 0;
        for (auto& [address, barrier] : mbarriers) sleepers |= std::exchange(barrier.sleepers, 0);
        if (!sleepers) return false;
        timeouts++;
        if (timeouts > max_timeouts) {
            fault(0, CUDA_ERROR_LAUNCH_TIMEOUT, "deadlock: warps spin on an mbarrier whose phase never ends");
        }
        pass_time(timeout_nanoseconds);
        for (int i : LanesOf{sleepers}) timed_out[i] = all_lanes;
        resume_warps(sleepers, Wait::Mbarrier);
        return true;
    }

    void check_finished() override {
        for (auto& [address, barrier] : mbarriers) {
            if (!barrier.transfers.empty()) fault(0, CUDA_ERROR_LAUNCH_FAILED, "exit with a bulk copy in flight");
        }
    }
} block_state;

Mbarrier& mbarrier_at(int lane, uint32_t address) {
    auto found = mbarriers.find(address);
    if (found == mbarriers.end()) {
        fault(lane, CUDA_ERROR_LAUNCH_FAILED, "shared byte %d holds no mbarrier", address - shared_base);
    }
    return found->second;
}

// Uses count as reads, so they race with the initialisation but not with each other.
PerLane<uint32_t> locate_mbarriers(const Instruction& in, const Warp& warp, Mask mask, Access access) {
    PerLane<uint64_t> addresses = addresses_in(warp, in.operands[in.results], in.immediate);
    PerLane<uint32_t> offsets = {};
    for (int lane : LanesOf{mask}) {
        check_shared(lane, addresses[lane], mbarrier_bytes, mbarrier_bytes);
        offsets[lane] = addresses[lane];
    }
    check_races(warp, mask, offsets, mbarrier_bytes, access);
    return offsets;
}

void end_phase_if_due(Mbarrier& barrier) {
    if (barrier.pending || barrier.pending_bytes) return;
    barrier.phase++;
    barrier.pending = barrier.arrivals;
    barrier.ended = barrier.present;
    timeouts = 0;
    resume_warps(std::exchange(barrier.sleepers, 0), Wait::Mbarrier);
}

void land_next(Mbarrier& barrier) {
    const Transfer& transfer = barrier.transfers.front();
    transfer.land(barrier.agent);
    release(barrier.agent, barrier.present);
    barrier.pending_bytes -= transfer.bytes;
    barrier.transfers.pop_front();
    end_phase_if_due(barrier);
}

// Sleepers try again once only transfers hold the phase up.
void wake_if_landing_helps(Mbarrier& barrier) {
    if (!barrier.pending && !barrier.transfers.empty()) resume_warps(std::exchange(barrier.sleepers, 0), Wait::Mbarrier);
}

void initialise(const Instruction& in, Warp& warp, Mask mask) {
    PerLane<uint32_t> addresses = locate_mbarriers(in, warp, mask, Access::Write);
    for (int lane : LanesOf{mask}) {
        uint32_t count = warp.at<uint32_t>(in.operands[1])[lane];
        if (!count || count > max_count) fault(lane, CUDA_ERROR_LAUNCH_FAILED, "an mbarrier of %u arrivals", count);
        int agent = first_copy_agent + addresses[lane] / mbarrier_bytes % (agents - first_copy_agent);
        bool is_new = mbarriers.try_emplace(addresses[lane], Mbarrier{agent, count, count}).second;
        if (!is_new) fault(lane, CUDA_ERROR_LAUNCH_FAILED, "an mbarrier is initialised twice");
    }
}

void invalidate(const Instruction& in, Warp& warp, Mask mask) {
    PerLane<uint32_t> addresses = locate_mbarriers(in, warp, mask, Access::Write);
    for (int lane : LanesOf{mask}) {
        if (!mbarrier_at(lane, addresses[lane]).transfers.empty()) {
            fault(lane, CUDA_ERROR_LAUNCH_FAILED, "mbarrier.inval with a bulk copy in flight");
        }
        mbarriers.erase(addresses[lane]);
    }
}

// The operands are the state, the address, the bytes to expect, the bytes that have come, and the arrivals.
void update(const Instruction& in, Warp& warp, Mask mask) {
    PerLane<uint32_t> addresses = locate_mbarriers(in, warp, mask, Access::Read);
    for (int lane : LanesOf{mask}) {
        Mbarrier& barrier = mbarrier_at(lane, addresses[lane]);
        auto operand = [&](int i) -> int64_t { return warp.at<uint32_t>(in.operands[i])[lane]; };
        int64_t arrivals = operand(4);
        barrier.pending_bytes += operand(2) - operand(3);
        if (std::abs(barrier.pending_bytes) > max_count) {
            fault(lane, CUDA_ERROR_LAUNCH_FAILED, "an mbarrier's count of bytes overflows");
        }
        if (arrivals > barrier.pending) {
            fault(lane, CUDA_ERROR_LAUNCH_FAILED, "more arrivals at an mbarrier than its phase expects");
        }
        if (arrivals) release(warp.index, barrier.present);
        barrier.pending -= arrivals;
        warp.at<uint64_t>(in.operands[0])[lane] = barrier.phase;
        end_phase_if_due(barrier);
        wake_if_landing_helps(barrier);
    }
}

// The operands are the result, the address, and the phase or its parity.
void test(const Instruction& in, Warp& warp, Mask mask) {
    PerLane<uint32_t> addresses = locate_mbarriers(in, warp, mask, Access::Read);
    Mask ended = 0;
    const Mbarrier* acquired = nullptr;
    for (int lane : LanesOf{mask}) {
        Mbarrier& barrier = mbarrier_at(lane, addresses[lane]);
        auto is_present = [&] { return (barrier.phase ^ warp.value(in.operands[2], lane)) % 2 == 0; };
        while (is_present() && !barrier.pending && !barrier.transfers.empty()) land_next(barrier);
        if (is_present()) {
            barrier.sleepers |= lane_bit[warp.index];
            continue;
        }
        ended |= lane_bit[lane];
        if (acquired != &barrier) acquire(warp, barrier.ended);
        acquired = &barrier;
    }
    if (ended != mask && !(timed_out[warp.index] & mask)) return warp.wait_to_retry(Wait::Mbarrier);
    timed_out[warp.index] &= ~mask;
    warp.predicate(in.operands[0]) = ended;
}

void take_address(Decoder& d) {
    Space space = d.space();
    if (space != Space::Shared && space != Space::Generic) d.fail("An mbarrier lies in shared memory");
    d.in.immediate = d.address(d.next(), space) - window_of(space == Space::Generic ? Space::Shared : Space::Global);
}

void decode_arrive(Decoder& d) {
    d.take("release");
    d.result(ptx::b64);
    take_address(d);
    bool expects = d.take("expect_tx");
    if (d.has_operand()) d.needs_target(90);
    expects ? d.source(ptx::u32) : d.constant(0, ptx::u32);
    d.constant(0, ptx::u32);
    !expects && d.has_operand() ? d.source(ptx::u32) : d.constant(1, ptx::u32);
    d.in.execute = update;
}

void decode_count_bytes(Decoder& d, bool completes) {
    d.needs_target(90);
    d.take("relaxed");
    d.result({Operand::Sink}, ptx::b64);
    take_address(d);
    d.source(ptx::u32);
    d.constant(0, ptx::u32);
    d.constant(0, ptx::u32);
    if (completes) d.swap_operands(2, 3);
    d.in.execute = update;
}

void decode_test(Decoder& d, bool may_sleep) {
    if (may_sleep) d.needs_target(90);
    d.take("acquire");
    d.result(ptx::pred);
    take_address(d);
    d.source(d.take("parity") ? ptx::b32 : ptx::b64);
    if (may_sleep && d.has_operand()) d.source(ptx::u32);  // a hint of how long to sleep
    d.in.execute = test;
}

void decode_mbarrier(Decoder& d) {
    d.needs_target(80);
    d.expect({"b64"});
    d.choose({"cta", "cluster"});
    enum { Init, Inval, Arrive, Expect, Complete, Test, Try };
    int operation = d.demand({"init", "inval", "arrive", "expect_tx", "complete_tx", "test_wait", "try_wait"});
    if (operation == Arrive) return decode_arrive(d);
    if (operation == Expect || operation == Complete) return decode_count_bytes(d, operation == Complete);
    if (operation == Test || operation == Try) return decode_test(d, operation == Try);
    take_address(d);
    if (operation == Init) d.source(ptx::u32);
    d.in.execute = operation == Init ? initialise : invalidate;
}

void map_address(Decoder& d) {
    d.needs_target(90);
    d.take("shared::cluster");
    Type type = d.demand({"u32", "u64"}) ? ptx::b64 : ptx::b32;
    d.result(type);
    d.source(type);
    d.source(ptx::u32);
    d.in.execute = [](const Instruction& in, Warp& warp, Mask mask) {
        Mask remote = mask & lanes_where([&](int lane) { return warp.at<uint32_t>(in.operands[2])[lane] != 0; });
        if (remote) fault(first_lane(remote), CUDA_ERROR_ILLEGAL_ADDRESS, "mapa names a block outside its cluster of one");
        size_t bytes = (warp.is_wide(in.operands[0]) ? 8 : 4) * lanes;
        memmove(warp.at<uint32_t>(in.operands[0]), warp.at<uint32_t>(in.operands[1]), bytes);
    };
}

}  // namespace

void report_to_mbarrier(const Warp& warp, int lane, uint32_t address, Transfer transfer) {
    Mbarrier& barrier = mbarrier_at(lane, address);
    PerLane<uint32_t> addresses;
    addresses.fill(address);
    check_races(warp, lane_bit[lane], addresses, mbarrier_bytes, Access::Read);
    barrier.transfers.push_back(std::move(transfer));
    wake_if_landing_helps(barrier);
}

const Opcodes mbarrier_opcodes = {{"mbarrier", decode_mbarrier}, {"mapa", map_address}};

}  // namespace sim
