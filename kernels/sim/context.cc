// Devices, contexts and the rules common to all driver calls.
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <mutex>

#include "driver.h"

namespace sim {
namespace {

constexpr int max_devices = 2;

std::mutex driver_lock;
bool has_initialised;
CUctx_st primary_contexts[max_devices];
thread_local CUctx_st* current_context;

int device_count() { return std::min<int>(setting("DEVICES", max_devices), max_devices); }

CUctx_st& primary_context(CUdevice device) {
    require(device >= 0 && device < device_count(), CUDA_ERROR_INVALID_DEVICE);
    return primary_contexts[device];
}

CUresult guarded(const char* name, const std::function<void()>& body) {
    std::lock_guard lock(driver_lock);
    trace(name);
    if (const char* failing = getenv("ORIGO_SIM_FAIL"); failing && strcmp(failing, name) == 0) {
        return CUDA_ERROR_OUT_OF_MEMORY;
    }
    try {
        body();
        return CUDA_SUCCESS;
    } catch (Refusal refusal) {
        return refusal.code;
    }
}

int attribute(CUdevice_attribute which) {
    switch (which) {
    case CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR: return capability() / 10;
    case CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR: return capability() % 10;
    case CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT: return setting("MULTIPROCESSORS", 132);
    case CU_DEVICE_ATTRIBUTE_CLOCK_RATE: return 1'000'000;  // kHz
    case CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_MULTIPROCESSOR: return shared_memory_limit() + (capability() < 80 ? 0 : 1024);
    default: throw Refusal{CUDA_ERROR_NOT_SUPPORTED};
    }
}

}  // namespace

void insist(bool condition, CUresult code, const char* why) {
    if (!condition) fprintf(stderr, "simulator: %s\n", why);
    require(condition, code);
}

CUresult initialised(const char* name, const std::function<void()>& body) {
    return guarded(name, [&] {
        require(has_initialised, CUDA_ERROR_NOT_INITIALIZED);
        body();
    });
}

CUresult in_context(const char* name, const std::function<void(CUctx_st&)>& body) {
    return initialised(name, [&] {
        insist(current_context, CUDA_ERROR_INVALID_CONTEXT, "this thread has no current context");
        require(current_context->references > 0, CUDA_ERROR_CONTEXT_IS_DESTROYED);
        require(current_context->fault == CUDA_SUCCESS, current_context->fault);
        body(*current_context);
    });
}

long setting(const char* name, long otherwise) {
    const char* text = getenv((std::string("ORIGO_SIM_") + name).c_str());
    return text && *text ? atol(text) : otherwise;
}

void trace(const std::string& line) {
    const char* path = getenv("ORIGO_SIM_TRACE");
    if (FILE* file = path && *path ? fopen(path, "a") : nullptr) {
        fprintf(file, "%s\n", line.c_str());
        fclose(file);
    }
}

std::mt19937& random_bits() {
    static std::mt19937 generator(setting("SEED", 1));
    return generator;
}

int capability() { return setting("CAPABILITY", 90); }

// The least that any card of the generation gives a block.
int shared_memory_limit() { return (capability() < 80 ? 64 : capability() == 90 ? 227 : 99) * 1024; }

}  // namespace sim

using namespace sim;

CUresult cuInit(unsigned) {
    return guarded(__func__, [] {
        require(device_count() > 0, CUDA_ERROR_NO_DEVICE);
        has_initialised = true;
    });
}

CUresult cuDriverGetVersion(int* version) {
    return guarded(__func__, [&] { *version = setting("DRIVER", 12090); });
}

CUresult cuDeviceGetCount(int* count) {
    return initialised(__func__, [&] { *count = device_count(); });
}

CUresult cuDeviceGet(CUdevice* device, int ordinal) {
    return initialised(__func__, [&] {
        primary_context(ordinal);
        *device = ordinal;
    });
}

CUresult cuDeviceGetName(char* name, int length, CUdevice) {
    return initialised(__func__, [&] { snprintf(name, length, "origo simulator"); });
}

CUresult cuDeviceGetUuid(CUuuid* id, CUdevice device) {
    return initialised(__func__, [&] { snprintf(id->bytes, sizeof id->bytes, "simulated GPU %c", '0' + device); });
}

CUresult cuDeviceGetAttribute(int* value, CUdevice_attribute which, CUdevice) {
    return initialised(__func__, [&] { *value = attribute(which); });
}

CUresult cuDevicePrimaryCtxRetain(CUcontext* context, CUdevice device) {
    return initialised(__func__, [&] {
        *context = &primary_context(device);
        ++(*context)->references;
    });
}

CUresult cuDevicePrimaryCtxRelease(CUdevice device) {
    return initialised(__func__, [&] {
        CUctx_st& context = primary_context(device);
        require(context.references > 0, CUDA_ERROR_INVALID_CONTEXT);
        context.references--;
        if (context.references == 0) context = {};
    });
}

CUresult cuCtxSetCurrent(CUcontext context) {
    return initialised(__func__, [&] { current_context = context; });
}

CUresult cuDeviceCanAccessPeer(int* can, CUdevice device, CUdevice peer) {
    return initialised(__func__, [&] {
        *can = &primary_context(device) != &primary_context(peer) && setting("PEER", 1);
    });
}

CUresult cuCtxEnablePeerAccess(CUcontext peer, unsigned) {
    return in_context(__func__, [&](CUctx_st& context) {
        require(peer != &context && setting("PEER", 1), CUDA_ERROR_PEER_ACCESS_UNSUPPORTED);
        require(!context.reaches_peer, CUDA_ERROR_PEER_ACCESS_ALREADY_ENABLED);
        context.reaches_peer = true;
    });
}
