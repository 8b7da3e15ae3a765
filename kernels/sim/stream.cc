// Streams, events, capture and graphs. Nothing runs until the host waits, and then
// only what that wait covers, in an order chosen to expose a missing dependency.
#include "stream.h"

#include <algorithm>
#include <map>
#include <memory>
#include <optional>
#include <set>
#include <vector>

#include "block.h"
#include "memory.h"

namespace sim {

struct Work;
using Frontier = std::set<std::shared_ptr<Work>>;

struct Work {
    long serial;
    CUctx_st* context;
    std::function<void()> action;
    Frontier after;
    bool done = false;
};

struct Capture {
    CUstream origin;
    std::set<CUstream> streams;
    bool invalidated = false, ended = false;
};

}  // namespace sim

struct CUstream_st {
    int number;
    CUctx_st* context;
    sim::Frontier queued, captured;
    std::shared_ptr<sim::Capture> capture;

    sim::Frontier& frontier() { return capture ? captured : queued; }
};

struct CUevent_st {
    CUctx_st* context;
    sim::Frontier frontier;
    std::shared_ptr<sim::Capture> capture;
    // An event with timing has the count of instructions at which its last record was reached.
    std::shared_ptr<std::optional<uint64_t>> reached;
};

struct CUgraph_st {
    sim::Frontier leaves;
};

struct CUgraphExec_st {
    sim::Frontier leaves;
};

namespace sim {
namespace {

thread_local std::shared_ptr<Capture> thread_capture;

// The unfinished work in or behind a frontier.
Frontier closure(const Frontier& frontier) {
    Frontier found;
    std::vector pending(frontier.begin(), frontier.end());
    while (!pending.empty()) {
        auto work = std::move(pending.back());
        pending.pop_back();
        if (work->done || !found.insert(work).second) continue;
        pending.insert(pending.end(), work->after.begin(), work->after.end());
    }
    return found;
}

// The order of issue is usually a correct one, so `contrary` takes the newest
// work that is ready. Otherwise the choice is random.
void run(const Frontier& works, bool contrary) {
    std::map<Work*, int> waits;
    std::map<Work*, std::vector<Work*>> followers;
    std::map<long, Work*> ready;
    for (auto& work : works) {
        for (auto& earlier : work->after) {
            if (earlier->done) continue;
            waits[work.get()]++;
            followers[earlier.get()].push_back(work.get());
        }
        if (waits[work.get()] == 0) ready[work->serial] = work.get();
    }
    while (!ready.empty()) {
        size_t choice = contrary ? ready.size() - 1 : random_bits()() % ready.size();
        Work* work = ready.extract(std::next(ready.begin(), choice)).mapped();
        try {
            if (work->context->fault == CUDA_SUCCESS) work->action();
        } catch (Refusal refusal) {
            work->context->fault = refusal.code;
        }
        for (Work* follower : followers[work]) {
            waits[follower]--;
            if (waits[follower] == 0) ready[follower->serial] = follower;
        }
    }
}

void finish(const Frontier& frontier, CUctx_st& context) {
    forbid_during_capture();
    Frontier works = closure(frontier);
    run(works, true);
    lock_memory();
    for (auto& work : works) work->done = true, work->after.clear(), work->action = nullptr;
    require(context.fault == CUDA_SUCCESS, context.fault);
}

void invalidate(Capture& capture, CUresult code, const char* why) {
    capture.invalidated = true;
    insist(false, code, why);
}

CUstream_st& usable(CUstream stream) {
    insist(stream, CUDA_ERROR_NOT_SUPPORTED, "the default stream is not simulated");
    require(!stream->capture || !stream->capture->invalidated, CUDA_ERROR_STREAM_CAPTURE_INVALIDATED);
    return *stream;
}

void join(CUstream_st& stream, const std::shared_ptr<Capture>& capture) {
    stream.capture = capture;
    capture->streams.insert(&stream);
}

}  // namespace

void forbid_during_capture() {
    if (thread_capture) {
        invalidate(*thread_capture, CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED, "a capturing thread may not allocate or wait");
    }
}

bool is_capturing(CUstream stream) { return usable(stream).capture != nullptr; }

void enqueue(CUstream stream, CUctx_st& context, const std::string& name, std::function<void()> action) {
    static long serial;
    Frontier& frontier = usable(stream).frontier();
    insist(stream->context == &context, CUDA_ERROR_INVALID_HANDLE, "the stream belongs to another context");
    trace((stream->capture ? "captured " : "queued ") + name + " on stream " + std::to_string(stream->number));
    frontier = {std::make_shared<Work>(Work{serial++, &context, std::move(action), frontier})};
}

}  // namespace sim

using namespace sim;

CUresult cuStreamCreate(CUstream* stream, unsigned flags) {
    return in_context(__func__, [&](CUctx_st& context) {
        static int streams;
        insist(flags == CU_STREAM_NON_BLOCKING, CUDA_ERROR_NOT_SUPPORTED, "blocking streams are not simulated");
        *stream = new CUstream_st{streams++, &context, {}, {}, {}};
    });
}

CUresult cuStreamDestroy(CUstream stream) {
    return in_context(__func__, [&](CUctx_st&) {
        require(!usable(stream).capture, CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED);
        delete stream;
    });
}

CUresult cuStreamSynchronize(CUstream stream) {
    return in_context(__func__, [&](CUctx_st& context) {
        if (auto capture = usable(stream).capture) {
            invalidate(*capture, CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED, "waiting for a stream that is capturing");
        }
        finish(stream->queued, context);
    });
}

CUresult cuEventCreate(CUevent* event, unsigned flags) {
    return in_context(__func__, [&](CUctx_st& context) {
        *event = new CUevent_st{&context, {}, {}, {}};
        if (!(flags & CU_EVENT_DISABLE_TIMING)) (*event)->reached = std::make_shared<std::optional<uint64_t>>();
    });
}

CUresult cuEventDestroy(CUevent event) {
    return in_context(__func__, [&](CUctx_st&) {
        require(event, CUDA_ERROR_INVALID_HANDLE);
        delete event;
    });
}

CUresult cuEventRecord(CUevent event, CUstream stream) {
    return in_context(__func__, [&](CUctx_st&) {
        insist(event->context == usable(stream).context, CUDA_ERROR_INVALID_HANDLE, "the event belongs to another context");
        if (auto reached = event->reached) {
            reached->reset();
            enqueue(stream, *event->context, "timestamp", [reached] { *reached = executed_instructions(); });
        }
        event->frontier = stream->frontier();
        event->capture = stream->capture;
    });
}

CUresult cuEventSynchronize(CUevent event) {
    return in_context(__func__, [&](CUctx_st& context) {
        insist(!event->capture, CUDA_ERROR_CAPTURED_EVENT, "waiting for a captured event");
        finish(event->frontier, context);
    });
}

// A warp's instruction counts as a nanosecond. That gives code which times kernels something to compare, and is no GPU's time.
CUresult cuEventElapsedTime(float* milliseconds, CUevent start, CUevent end) {
    return in_context(__func__, [&](CUctx_st&) {
        insist(start->reached && end->reached, CUDA_ERROR_INVALID_HANDLE, "an event was made without timing");
        require(*start->reached && *end->reached, CUDA_ERROR_NOT_READY);
        *milliseconds = 1e-6 * (**end->reached - **start->reached);
    });
}

CUresult cuStreamWaitEvent(CUstream stream, CUevent event, unsigned) {
    return in_context(__func__, [&](CUctx_st&) {
        auto capture = usable(stream).capture;
        insist(!event->capture || !event->capture->ended, CUDA_ERROR_CAPTURED_EVENT, "the event's capture has ended");
        if (capture && !event->capture) {
            invalidate(*capture, CUDA_ERROR_STREAM_CAPTURE_ISOLATION, "a capture waits for an event outside it");
        }
        if (capture && capture != event->capture) invalidate(*capture, CUDA_ERROR_STREAM_CAPTURE_MERGE, "two captures meet");
        if (event->capture) join(*stream, event->capture);
        stream->frontier().insert(event->frontier.begin(), event->frontier.end());
    });
}

CUresult cuStreamBeginCapture(CUstream stream, CUstreamCaptureMode mode) {
    return in_context(__func__, [&](CUctx_st&) {
        insist(mode == CU_STREAM_CAPTURE_MODE_THREAD_LOCAL, CUDA_ERROR_NOT_SUPPORTED, "capture must be thread-local");
        require(!usable(stream).capture && !thread_capture, CUDA_ERROR_ILLEGAL_STATE);
        thread_capture = std::make_shared<Capture>(Capture{stream, {}});
        join(*stream, thread_capture);
    });
}

CUresult cuStreamEndCapture(CUstream stream, CUgraph* graph) {
    return in_context(__func__, [&](CUctx_st&) {
        *graph = nullptr;
        require(stream && stream->capture, CUDA_ERROR_ILLEGAL_STATE);
        require(stream->capture->origin == stream, CUDA_ERROR_STREAM_CAPTURE_UNMATCHED);
        require(stream->capture == thread_capture, CUDA_ERROR_STREAM_CAPTURE_WRONG_THREAD);
        auto capture = std::move(thread_capture);
        capture->ended = true;
        Frontier leaves = stream->captured, joined = closure(leaves);
        bool all_joined = true;
        for (CUstream member : capture->streams) {
            all_joined &= std::includes(joined.begin(), joined.end(), member->captured.begin(), member->captured.end());
            member->capture = nullptr, member->captured.clear();
        }
        require(!capture->invalidated, CUDA_ERROR_STREAM_CAPTURE_INVALIDATED);
        insist(all_joined, CUDA_ERROR_STREAM_CAPTURE_UNJOINED, "a forked stream did not rejoin the capture");
        *graph = new CUgraph_st{leaves};
    });
}

CUresult cuGraphDestroy(CUgraph graph) {
    return in_context(__func__, [&](CUctx_st&) { delete graph; });
}

CUresult cuGraphInstantiateWithFlags(CUgraphExec* executable, CUgraph graph, unsigned long long) {
    return in_context(__func__, [&](CUctx_st&) { *executable = new CUgraphExec_st{graph->leaves}; });
}

CUresult cuGraphExecDestroy(CUgraphExec executable) {
    return in_context(__func__, [&](CUctx_st&) { delete executable; });
}

// One launch in two takes the contrary order, and the other a random one.
CUresult cuGraphLaunch(CUgraphExec executable, CUstream stream) {
    return in_context(__func__, [&](CUctx_st& context) {
        static bool contrary;
        require(executable, CUDA_ERROR_INVALID_VALUE);
        contrary = !contrary;
        auto replay = [leaves = executable->leaves, order = contrary] { run(closure(leaves), order); };
        enqueue(stream, context, "graph", replay);
        // Were the graph deferred, another rank could wait for it for ever.
        if (context.communicators > 0) finish(stream->queued, context);
    });
}
