/* Lets heat spread in a plate. With -DTUNED it takes its launch from hone's header. */
#include "timing.cuh"
#ifdef TUNED
#include "heat_tuning.h"
#endif

/* The temperatures have a fixed row above the first and one below the last. */
struct Plate {
    const float *now;
    float *next;
    const float *conductivity;
    int width, height;
    float step;
};

/* A thread walks down ROWS cells, and keeps what the next one needs. */
template <int ROWS> __global__ void diffuse(Plate plate)
{
    int x = blockIdx.x * blockDim.x + threadIdx.x, top = (blockIdx.y * blockDim.y + threadIdx.y) * ROWS;
    if (x >= plate.width || top >= plate.height)
        return;
    int at = top * plate.width + x, left = x > 0 ? -1 : 0, right = x + 1 < plate.width ? 1 : 0;
    float above = __ldg(&plate.now[at - plate.width]), here = __ldg(&plate.now[at]);
    for (int row = 0; row < ROWS && top + row < plate.height; row++, at += plate.width) {
        float below = __ldg(&plate.now[at + plate.width]);
        float around = above + below + __ldg(&plate.now[at + left]) + __ldg(&plate.now[at + right]);
        plate.next[at] = here + plate.step * __ldg(&plate.conductivity[at]) * (around - 4 * here);
        above = here;
        here = below;
    }
}

template <int ROWS> void advance(const Plate &plate, int block_x, int block_y)
{
    dim3 block(block_x, block_y);
    dim3 grid((plate.width + block_x - 1) / block_x, (plate.height + block_y * ROWS - 1) / (block_y * ROWS));
    diffuse<ROWS><<<grid, block>>>(plate);
}

int main(int argc, char **argv)
{
    int width = argc > 1 ? std::atoi(argv[1]) : 8000, height = width * 3 / 4;
    std::vector<float> heat(width * (height + 2)), conductivity(width * height);
    for (size_t i = 0; i < heat.size(); i++)
        heat[i] = 20 + i * 7919 % 1009 * 0.1f;
    for (size_t i = 0; i < conductivity.size(); i++)
        conductivity[i] = 0.5f + i % 97 / 200.0f;
    float *now = upload(heat) + width, *next = upload(heat) + width;
    Plate plate = {now, next, upload(conductivity), width, height, 0.2f};

    float time_ms = median_ms([&] {
#ifndef TUNED
        advance<1>(plate, 16, 16);
#else
        heat_dispatch(heat_selector{}, [&](auto chosen) {
            constexpr heat_policy policy = decltype(chosen)::value;
            advance<policy.ROWS>(plate, policy.block_size_x, policy.block_size_y);
        });
#endif
        std::swap(now, next);
        plate.now = now;
        plate.next = next;
    });
    std::printf("sum %.6g in %.4f ms\n", sum_of(now, width * height), time_ms);
}
