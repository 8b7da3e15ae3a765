// wgmma, from the PTX manual's descriptors and layouts. Like mma.cc, it shares no
// index arithmetic with the kernels.
//
// A matmul happens at the wait, the last legal moment. Until then its sums hold
// NaN, and its matrices count as being read, which covers the earliest moment too.
#include <algorithm>
#include <charconv>
#include <cstring>
#include <deque>
#include <utility>

#include "access.h"
#include "decoder.h"
#include "vectors.h"

namespace sim {
namespace {

constexpr int rows = 64, most_columns = 256, depth_bytes = 32, most_depth = 16;
constexpr uint32_t in_flight = 0x7FFFA5A5;  // a NaN that no arithmetic gives

struct Form {
    uint16_t columns;
    bool is_bf16, a_in_registers, transposes_a, transposes_b, negates, unused;

    int depth() const { return is_bf16 ? 16 : 8; }
    int sums() const { return columns / 2; }
};

// The chunks of an operand in shared memory, with `span` rows of A or columns of B. K-major, they
// go along k and then to the next row. MN-major, each has eight rows, and they go along k likewise.
Chunks chunks_of(uint64_t descriptor, int span, bool mn_major) {
    if (descriptor & 0x3FFF'C000'C000'C000) {
        fault(0, CUDA_ERROR_NOT_SUPPORTED, "a matrix descriptor has a base offset or stray bits");
    }
    auto field = [&](int bit) { return uint32_t(descriptor >> bit & 0x3FFF) << 4; };
    uint32_t start = field(0), leading = field(16), stride = field(32);
    constexpr uint32_t widths[] = {16, 128, 64, 32};
    uint32_t width = widths[descriptor >> 62], per_line = width / chunk_bytes;
    bool is_plain = width == chunk_bytes;

    Chunks chunks(span * depth_bytes / chunk_bytes);
    for (uint32_t i = 0; i < chunks.size(); i++) {
        uint32_t offset;
        if (mn_major) {
            uint32_t eighth = i / most_depth, k = i % most_depth;
            offset = is_plain ? eighth * stride + k / 8 * leading + k % 8 * width
                              : eighth / per_line * leading + eighth % per_line * chunk_bytes + k / 8 * stride + k % 8 * width;
        } else {
            uint32_t row = i / 2, half = i % 2;
            offset = row / 8 * stride + row % 8 * width + half * (is_plain ? leading : chunk_bytes);
        }
        uint32_t address = start + offset;
        uint32_t line = address >> (launch->scrambles_swizzles ? 8 : 7);
        chunks[i] = address ^ (line & (per_line - 1)) << 4;
    }
    check_shared(0, std::ranges::min(chunks), chunk_bytes, chunk_bytes);
    check_shared(0, std::ranges::max(chunks), chunk_bytes, chunk_bytes);
    return chunks;
}

// Calls visit(row of A or column of B, k, value) for the elements of a word.
template <class F>
void each_in_word(const Form& form, uint32_t word, int r, int k, bool mn_major, F visit) {
    if (!form.is_bf16) return visit(r, k, std::bit_cast<float>(word & 0xFFFFE000));
    visit(r, k, std::bit_cast<float>(word << 16));
    visit(r + mn_major, k + !mn_major, std::bit_cast<float>(word & 0xFFFF0000));
}

template <class F>
void each_element(const Form& form, const Chunks& chunks, bool mn_major, F visit) {
    int per_word = form.is_bf16 ? 2 : 1;
    for (unsigned i = 0; i < chunks.size(); i++) {
        auto words = reinterpret_cast<const uint32_t*>(shared_memory + chunks[i]);
        for (int w = 0; w < 4; w++) {
            if (mn_major) each_in_word(form, words[w], i / most_depth * 8 + 2 * w, i % most_depth, true, visit);
            else each_in_word(form, words[w], i / 2, (i % 2 * 4 + w) * per_word, false, visit);
        }
    }
}

// Its instruction's operands are the sums, then B's descriptor, whether to add, and A.
struct Matmul {
    const Instruction* in;
    Chunks a, b;
    bool adds;
    int group;

    Form form() const { return std::bit_cast<Form>(in->immediate); }
    std::span<const Slot> sums() const { return {in->operands, in->results}; }
};

// The real values of a register that holds NaN meanwhile.
struct HeldSum {
    Floats8 values[warpgroup_warps][4];
    int matmuls = 0;
};

struct Warpgroup {
    const Instruction* meeting;
    Mask arrived;
    bool fenced;
    int committed_groups;
    std::deque<Matmul> started;
    std::vector<HeldSum> held;  // by register

    HeldSum& held_for(Slot slot) { return held[slot / (4 * lanes)]; }
} warpgroups[max_warpgroups];

struct : BlockState {
    void reset() override {
        for (int i = 0; i * warpgroup_warps < launch->warp_count(); i++) {
            Warpgroup& group = warpgroups[i];
            if (!group.started.empty()) group = {};
            group.arrived = 0;
            group.fenced = false;
        }
    }

    void check_finished() override {
        for (int i = 0; i * warpgroup_warps < launch->warp_count(); i++) {
            if (!warpgroups[i].started.empty()) fault(0, CUDA_ERROR_LAUNCH_FAILED, "exit with a wgmma in flight");
        }
    }
} block_state;

using Members = std::span<Warp, warpgroup_warps>;

// The last warp of the four to arrive calls Execute.
template <void Execute(const Instruction&, Warpgroup&, Members)>
void meet(const Instruction& in, Warp& warp, Mask mask) {
    if (!warp.gather(mask)) return;
    Warpgroup& group = warpgroups[warp.index / warpgroup_warps];
    if (group.arrived && group.meeting != &in) {
        fault(0, CUDA_ERROR_LAUNCH_FAILED, "the warps of a warpgroup diverge between lines %d and %d", group.meeting->line, in.line);
    }
    group.meeting = &in;
    group.arrived |= lane_bit[warp.index];
    warp.wait_after(Wait::OtherWarps);
    if (std::popcount(group.arrived) < warpgroup_warps) return;
    Execute(in, group, Members(warps + first_lane(group.arrived), warpgroup_warps));
    resume_warps(std::exchange(group.arrived, 0), Wait::OtherWarps);
}

uint64_t common_descriptor(Members members, Slot slot) {
    uint64_t descriptor = *members[0].at<uint64_t>(slot);
    for (Warp& warp : members) {
        if (lanes_where([&](int lane) { return warp.at<uint64_t>(slot)[lane] != descriptor; })) {
            fault(0, CUDA_ERROR_LAUNCH_FAILED, "the threads of a warpgroup give different descriptors");
        }
    }
    return descriptor;
}

void start(const Instruction& in, Warpgroup& group, Members members) {
    if (!group.fenced) fault(0, CUDA_ERROR_LAUNCH_FAILED, "wgmma without a wgmma.fence before it");
    const Slot* sources = in.operands + in.results;
    Matmul p{&in, {}, {}, members[0].predicate(sources[1]) != 0, group.committed_groups};
    Form form = p.form();
    p.b = chunks_of(common_descriptor(members, sources[0]), form.columns, form.transposes_b);
    if (!form.a_in_registers) p.a = chunks_of(common_descriptor(members, sources[2]), rows, form.transposes_a);
    // Each warp reads all of B, and its quarter of A.
    size_t quarter = p.a.size() / warpgroup_warps;
    for (int w = 0; w < warpgroup_warps; w++) {
        check_async_reads(members[w], several_lanes, p.b);
        check_async_reads(members[w], several_lanes, std::span(p.a).subspan(w * quarter, quarter));
    }
    start_async_reads(p.a);
    start_async_reads(p.b);

    group.held.resize(std::max<size_t>(group.held.size(), launch->kernel->words_end / (4 * lanes)));
    for (Slot slot : p.sums()) {
        HeldSum& held = group.held_for(slot);
        held.matmuls++;
        if (held.matmuls > 1) continue;
        for (int w = 0; w < warpgroup_warps; w++) {
            memcpy(held.values[w], members[w].at<float>(slot), sizeof held.values[w]);
            std::fill_n(members[w].at<uint32_t>(slot), lanes, in_flight);
        }
    }
    group.started.push_back(std::move(p));
}

// In warp w, lane 4g+t holds in register 4j+2h+p the sum at row 16w+g+8h and column 8j+2t+p.
// A host vector is eight lanes, and so two values of g.
void multiply(const Matmul& matmul, Warpgroup& group, Members members) {
    static Floats4 a[most_depth][rows];                 // each element four times
    static Floats4 b[most_columns / 8][most_depth][2];  // by j, k and p, with a value for each t
    Form form = matmul.form();
    auto put_a = [&](int m, int k, float value) {
        if (form.negates) value = -value;
        a[k][m] = Floats4{value, value, value, value};
    };
    each_element(form, matmul.a, form.transposes_a, put_a);
    each_element(form, matmul.b, form.transposes_b, [&](unsigned n, int k, float value) { b[n / 8][k][n % 2][n % 8 / 2] = value; });
    for (int thread = 0; form.a_in_registers && thread < warpgroup_warps * lanes; thread++) {
        int w = thread / lanes, lane = thread % lanes;
        for (int i = 0; i < 4; i++) {
            uint32_t word = members[w].at<uint32_t>(matmul.in->operands[form.sums() + 2 + i])[lane];
            each_in_word(form, word, 16 * w + lane / 4 + 8 * (i % 2), (i / 2 * 4 + lane % 4) * form.depth() / 8, false, put_a);
        }
    }

    for (int eighth = 0; eighth < rows / 8; eighth++) {
        for (int j = 0; j < form.columns / 8; j++) {
            Floats8 sums[2][4] = {};
            for (int k = 0; k < form.depth(); k++) {
                for (int p = 0; p < 2; p++) {
                    Floats8 right = joined(b[j][k][p], b[j][k][p]);
                    for (int v = 0; v < 4; v++) {
                        Floats8 left = joined(a[k][8 * eighth + 2 * v], a[k][8 * eighth + 2 * v + 1]);
                        sums[p][v] = multiply_add(left, right, sums[p][v]);
                    }
                }
            }
            for (int p = 0; p < 2; p++) {
                Slot slot = matmul.sums()[4 * j + 2 * (eighth % 2) + (p ^ launch->scrambles_fragments)];
                Floats8* values = group.held_for(slot).values[eighth / 2];
                for (int v = 0; v < 4; v++) values[v] = matmul.adds ? values[v] + sums[p][v] : sums[p][v];
            }
        }
    }
}

void give_back_sums(const Matmul& matmul, Warpgroup& group, Members members) {
    for (Slot slot : matmul.sums()) {
        HeldSum& held = group.held_for(slot);
        held.matmuls--;
        if (held.matmuls > 0) continue;
        for (int w = 0; w < warpgroup_warps; w++) {
            if (*members[w].at<uint32_t>(slot) != in_flight) {
                fault(0, CUDA_ERROR_LAUNCH_FAILED, "a sum was assigned while a wgmma was in flight");
            }
            for (int v = 0; v < 4; v++) members[w].at<Floats8>(slot)[v] = canonical(held.values[w][v]);
        }
    }
}

// A matmul is the whole warpgroup's, so any one warp's wait vouches for all of its reads.
// CUTLASS relies on that when one thread frees a stage for its warpgroup.
void await(const Instruction& in, Warpgroup& group, Members members) {
    int agent = first_warpgroup_agent + members[0].index / warpgroup_warps;
    if (!group.started.empty() && group.started.back().group == group.committed_groups) {
        fault(0, CUDA_ERROR_LAUNCH_FAILED, "a wait that leaves out an uncommitted wgmma");
    }
    while (!group.started.empty() && group.started.front().group + in.immediate < group.committed_groups) {
        const Matmul& matmul = group.started.front();
        multiply(matmul, group, members);
        give_back_sums(matmul, group, members);
        finish_async_reads(agent, several_lanes, matmul.a);
        finish_async_reads(agent, several_lanes, matmul.b);
        group.started.pop_front();
        group.fenced &= !group.started.empty();
    }
    Clock finished;
    release(agent, finished);
    for (Warp& warp : members) acquire(warp, finished);
}

void fence(const Instruction&, Warpgroup& group, Members) { group.fenced = true; }
void commit(const Instruction&, Warpgroup& group, Members) { group.committed_groups++; }

bool next_choice(Decoder& d, int64_t no, int64_t yes) {
    int64_t value = d.next_integer();
    if (value != no && value != yes) d.fail("An immediate of wgmma is out of range");
    return value == yes;
}

void decode_matmul(Decoder& d) {
    Form form{};
    form.is_bf16 = d.demand({"tf32", "bf16"});
    d.expect({"f32", form.is_bf16 ? "bf16" : "tf32"});
    std::string_view shape = d.take_starting("m64n");
    if (!shape.empty()) std::from_chars(shape.begin() + 4, shape.end(), form.columns);
    bool is_known = shape == "m64n" + std::to_string(form.columns) + "k" + std::to_string(form.depth());
    if (!is_known || !form.columns || form.columns % 8 || form.columns > most_columns) {
        d.fail("Illegal matrix shape for wgmma");
    }

    for (const Operand& o : d.next_vector(form.sums())) d.result(o, ptx::f32);
    form.a_in_registers = d.peek().kind == Operand::Vector;
    std::span<const Operand> a = d.next_vector(form.a_in_registers ? 4 : 1);
    d.source(ptx::b64);
    d.source(ptx::pred);
    for (const Operand& o : a) d.source(o, form.a_in_registers ? ptx::b32 : ptx::b64);
    d.pin_operands();
    form.negates = next_choice(d, 1, -1);
    form.negates ^= next_choice(d, 1, -1);
    if (form.is_bf16 && !form.a_in_registers) form.transposes_a = next_choice(d, 0, 1);
    if (form.is_bf16) form.transposes_b = next_choice(d, 0, 1);
    d.in.immediate = std::bit_cast<int64_t>(form);
    d.in.execute = meet<start>;
}

void decode_wgmma(Decoder& d) {
    d.needs_sm_90a();
    d.expect({"sync", "aligned"});
    if (d.take("fence")) {
        d.in.execute = meet<fence>;
    } else if (d.take("commit_group")) {
        d.in.execute = meet<commit>;
    } else if (d.take("wait_group")) {
        d.in.immediate = d.next_integer();
        d.in.execute = meet<await>;
    } else {
        d.expect({"mma_async"});
        decode_matmul(d);
    }
}

}  // namespace

const Opcodes wgmma_opcodes = {{"wgmma", decode_wgmma}};

}  // namespace sim
