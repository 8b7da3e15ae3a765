// What the witnesses share. Each .cu file here gives the PTX of some of CUTLASS's
// kernels, and the host code that launches that PTX through the driver and checks it.
#pragma once
#include <cuda.h>
#include <vector_types.h>

#include <vector>

namespace witness {

// A tensor of small integers. Their sums are exact in any order, so results must be equal.
using Values = std::vector<float>;

Values random_values(size_t count);

// The row-major [m,n] matmul of a and b. Each is K-major, as [m,k] and [n,k], or else transposed.
Values matmul(const Values& a, bool a_k_major, const Values& b, bool b_k_major, int m, int n, int k);

// Copies bytes to device memory, which lasts as long as the process.
void* upload_bytes(const void* data, size_t bytes);

template <class T>
T* upload(const Values& values) {
    std::vector<T> converted(values.begin(), values.end());
    return static_cast<T*>(upload_bytes(converted.data(), converted.size() * sizeof(T)));
}

// Device memory that holds NaN, so that an element which is never stored is wrong.
float* allocate_result(size_t count);

struct Launch {
    dim3 grid, block;
    size_t shared_bytes;
    void* params;
};

// Runs a kernel, and returns how many elements of `result` then differ from `want`.
size_t count_errors(CUfunction kernel, Launch launch, const float* result, const Values& want);

// Adds a kernel, and the function that counts its errors, to those that main runs.
struct Registration {
    Registration(const char* kernel, size_t (*check)(CUfunction));
};

}  // namespace witness

// Defines the kernel `name`, which calls the file's run<Kernel>, and has check<Kernel> called with it.
#define WITNESS(name, threads, check, Kernel)                                                                   \
    extern "C" __global__ void __launch_bounds__(threads) name(const __grid_constant__ Kernel::Params params) { \
        extern __shared__ __align__(1024) char shared[];                                                        \
        run<Kernel>(params, shared);                                                                            \
    }                                                                                                           \
    static witness::Registration name##_registration(#name, check<Kernel>);
