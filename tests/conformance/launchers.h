/* The program of test_launchers.c. */
#include <cfenv>
#include <hip/hip_runtime.h>
#include <stdexcept>
#include <thread>
#include <unistd.h>

static __constant__ int table[4];

__global__ void look_up(int *out, int index)
{
    *out = table[index];
}

// Its first call reads the first element, and each later one the next.
void read_next(int *out, hipStream_t stream)
{
    static int calls;
    look_up<<<1, 1, 0, stream>>>(out, calls++);
}

void read_in_a_thread(int *out, hipStream_t stream)
{
    std::thread([=] {
        usleep(1000);
        look_up<<<1, 1, 0, stream>>>(out, 3);
    }).detach();
}

void keep_a_thread()
{
    std::thread(sleep, 1000).detach();
}

void round_up_and_fork()
{
    fesetround(FE_UPWARD);
    (void)fork();
}

hipError_t choose_device(int number)
{
    return hipSetDevice(number);
}

int return_code(int code)
{
    return code;
}

void launch_unchecked(hipStream_t stream, int threads)
{
    look_up<<<1, threads, 0, stream>>>(nullptr, 0);
}

void throw_up()
{
    throw std::runtime_error("no plan");
}

// Takes that share of the free memory, or gives it back.
hipError_t hold_memory(float share)
{
    static void *held;
    size_t free_bytes, total_bytes;
    (void)hipMemGetInfo(&free_bytes, &total_bytes);
    return share ? hipMalloc(&held, size_t(share * free_bytes)) : hipFree(held);
}

void parse_arguments();

int main()
{
    parse_arguments();
}
