// What the kernels share.
#pragma once

#include "kernels/kernels.h"

#include <type_traits>

// Neighbouring values that one instruction loads.
template <class T, int count> struct alignas(sizeof(T) * count) Pack {
    T at[count];
};

__host__ __device__ constexpr int64_t parts_of(int64_t total, int64_t part)
{
    return (total + part - 1) / part;
}

// Calls `work` with a value of the C type that `type` stands for.
template <class Work> void with_type(fv_type type, Work work)
{
    switch (type) {
    case FV_U8:
        return work(uint8_t{});
    case FV_U16:
        return work(uint16_t{});
    case FV_I16:
        return work(int16_t{});
    case FV_U32:
        return work(uint32_t{});
    case FV_I32:
        return work(int32_t{});
    case FV_F32:
        return work(float{});
    default:
        return work(double{});
    }
}

// Whether every line starts where four samples can be loaded at once.
template <class Sample> __host__ __device__ bool packs_by_four(const fv_gpu_lines &in)
{
    return in.samples % 4 == 0 && uintptr_t(in.d_raw) % (4 * sizeof(Sample)) == 0;
}

template <class Sample>
__device__ const Sample *line_of(const fv_gpu_lines &in, int frame, int line)
{
    return static_cast<const Sample *>(in.d_raw) + frame * in.frame_stride +
           size_t(line) * in.samples;
}

// NaN stays NaN, which fmaxf would turn into the floor.
__device__ inline float decibels(float2 z)
{
    float octaves;
    asm("lg2.approx.ftz.f32 %0, %1;" : "=f"(octaves) : "f"(z.x * z.x + z.y * z.y));
    float db = 3.01029996f * octaves;
#if __CUDA_ARCH__ >= 800
    asm("max.NaN.f32 %0, %0, %1;" : "+f"(db) : "f"(FV_FLOOR_DB));
    return db;
#else
    return db < FV_FLOOR_DB ? FV_FLOOR_DB : db;
#endif
}
