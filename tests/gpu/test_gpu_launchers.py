"""A launcher's work is all checked and timed, and each way in which it can fail is a row."""

import pytest
from harness import CASES, hone, hone_json, needs_gpu, rows, table
from problems import expect, problem, vector

pytestmark = needs_gpu

N = 1 << 18
WAYS = (CASES / "programs" / "ways.cu").read_text()
ARGUMENTS = [
    vector("y", N, "WriteOnly"),
    vector("x", N, "ReadOnly", FillType="Random"),
    {"Name": "n", "Type": "int32", "FillValue": N},
]
SLOW = {"KernelName": "slow", "ProblemSize": [N], "LocalSize": 256}

HONEST = ["given_stream", "default_stream", "thread_stream", "kept_stream", "new_stream", "graph", "joined_thread"]
HONEST += ["detached_thread", "own_context"]
WAITING = ["waits", "polls", "new_stream_and_wait", "allocates"]
FAILING = {
    "crashes": ("crash", "Segmentation fault"),
    "hangs": ("timeout", ""),
    "hangs_on_the_device": ("timeout", ""),
    "exits": ("crash", "exit"),
    "forks_and_crashes": ("crash", "Aborted"),
    "throws": ("crash", "no such tile"),
    "returns_an_error": ("unsupported", "returned cudaErrorNotSupported"),
    "returns_a_code": ("unsupported", "error code 7"),
    "fails_to_launch": ("unsupported", "did not check for cudaErrorInvalid"),
    "faults_elsewhere": ("crash", "illegal memory access"),
    "resets_the_device": ("crash", ""),
    "leaves_a_capture": ("crash", ""),
    "writes_outside": ("wrong_output", "y"),
    "writes_an_input": ("wrong_output", "x"),
    "works_in_a_fork": ("wrong_output", "y"),
    "works_once": ("wrong_output", "y"),
    "remembers": ("wrong_output", "y"),
}


def tune(source, parameters, *options, arguments=ARGUMENTS, **specification):
    hone("tune", problem(source, arguments, parameters, "CUDA", **specification), "--fresh", *options)
    return rows("p.h5")


def tune_ways(ways, *options):
    found = tune(WAYS, {"WAY": ways}, *options, Launcher="way::WAY", ReferenceKernel=SLOW)
    return {row["WAY"]: row for row in found}


def test_work_on_any_stream_takes_the_time_of_the_kernel_alone():
    (kernel,) = tune(WAYS, None, **SLOW)
    found = tune_ways(HONEST + WAITING)
    assert {way: row["status"] for way, row in found.items()} == dict.fromkeys(HONEST + WAITING, "ok")
    shares = {way: row["time_ms"] / kernel["time_ms"] for way, row in found.items()}
    assert all(share > 0.95 for share in shares.values()), shares


def test_each_failure_is_a_row_and_harms_no_other():
    found = tune_ways(["given_stream", *FAILING, "default_stream"], "--strategy", "exhaustive", "--timeout", "1")
    assert [found.pop(way)["message"] for way in ("given_stream", "default_stream")] == ["", ""]
    assert {way: row["status"] for way, row in found.items()} == {way: ends[0] for way, ends in FAILING.items()}
    assert [way for way, row in found.items() if FAILING[way][1] not in row["message"]] == [], found


def test_streams_run_side_by_side():
    source = """
        __global__ void k(float *y) { for (long long began = clock64(); clock64() - began < 500000;) {} *y += 1; }
        void run(float *y) {
            static cudaStream_t streams[4];
            for (int i = 0; i < 8; i++) {
                cudaStream_t &stream = streams[i / 2 % STREAMS];
                if (!stream) cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking);
                k<<<1, 1, 0, stream>>>(y + i);
            }
        }"""
    found = tune(source, {"STREAMS": [1, 4]}, arguments=[vector("y", 8, FillType="Random")], Launcher="run")
    times = {row["STREAMS"]: row["time_ms"] for row in found}
    assert 0.24 < times[4] / times[1] < 0.4, times


def test_memory_that_each_configuration_keeps_does_not_run_out():
    source = """
        __global__ void k(float *y) { y[threadIdx.x] = threadIdx.x; }
        cudaError_t run(float *y) {
            static void *kept;
            size_t free, total;
            cudaMemGetInfo(&free, &total);
            cudaError_t status = kept ? cudaSuccess : cudaMalloc(&kept, total / 12 + P);
            k<<<1, 32>>>(y);
            return status;
        }"""
    found = tune(source, {"P": list(range(16))}, arguments=[vector("y", 32, FillType="Random")], Launcher="run")
    assert [row["status"] for row in found] == ["ok"] * 16, found


def test_lines_that_a_launcher_pins_in_the_cache_do_not_win():
    source = """
        __global__ void k(float *y, const float4 *x) {
            float4 four = x[blockIdx.x * blockDim.x + threadIdx.x];
            if (four.x + four.y + four.z + four.w > 100 || !threadIdx.x) y[blockIdx.x] = four.x;
        }
        void run(float *y, float4 *x, cudaStream_t stream) {
            static bool pins = PINS && !cudaDeviceSetLimit(cudaLimitPersistingL2CacheSize, 24 << 20);
            cudaStreamAttrValue window = {};
            window.accessPolicyWindow = {x, 16 << 20, 1, cudaAccessPropertyPersisting, cudaAccessPropertyStreaming};
            if (pins) cudaStreamSetAttribute(stream, cudaStreamAttributeAccessPolicyWindow, &window);
            k<<<4096, 256, 0, stream>>>(y, x);
        }"""
    arguments = [vector("y", 4096, "WriteOnly"), vector("x", 4 << 20, "ReadOnly", DataSource="i % 7")]

    def time_ms(pins, *options):
        return tune(source, {"PINS": [pins]}, *options, arguments=arguments, Launcher="run")[0]["time_ms"]

    warm, cold, pinned = time_ms(0, "--warm-cache"), time_ms(0), time_ms(1)
    assert warm < cold and pinned > (warm + cold) / 2, (warm, cold, pinned)


LIBRARIES = """
    #include <cub/cub.cuh>
    #include <cublas_v2.h>
    #include <thrust/device_ptr.h>
    #include <thrust/sort.h>
    template <class T> cudaError_t by_cub(T *y, const T *x, int n, cudaStream_t stream) {
        size_t bytes = 0;
        void *room;
        cub::DeviceRadixSort::SortKeys(nullptr, bytes, x, y, n);
        cudaMallocAsync(&room, bytes, stream);
        cub::DeviceRadixSort::SortKeys(room, bytes, x, y, n, 0, 8 * sizeof(T) - SKIPPED, stream);
        return cudaFreeAsync(room, stream);
    }
    void by_thrust(thrust::device_ptr<float> y, const float *x, const int &n) {
        static cublasHandle_t handle;
        if (!handle) cublasCreate(&handle);
        cublasScopy(handle, n, x, 1, y.get(), 1);
        thrust::sort(y, y + n);
    }
    int main() { void elsewhere(); elsewhere(); }"""


def test_libraries_serve_in_a_launcher_and_in_its_reference():
    found = tune(LIBRARIES, {"SKIPPED": [0, 8]}, Launcher="by_cub<float>", ReferenceKernel={"Launcher": "by_thrust"})
    assert {row["SKIPPED"]: row["status"] for row in found} == {0: "ok", 8: "wrong_output"}
    assert table("p.h5", "devices")[0]["compiler"].startswith("nvcc ")
    assert hone_json("tune", "p.json")["evaluated"] == 0
    assert hone_json("run", "p.json")["status"] == "ok"


def test_a_launcher_has_textures_symbols_and_launches_from_the_device():
    source = """
        static __constant__ float scale[2];
        __global__ void child(float *y, cudaTextureObject_t x, int first) {
            y[first + threadIdx.x] = scale[1] * tex1Dfetch<float>(x, first + threadIdx.x);
        }
        __global__ void parent(float *y, cudaTextureObject_t x) { child<<<1, P>>>(y, x, blockIdx.x * P); }
        void run(cudaStream_t stream, float *y, float *x) {
            cudaResourceDesc where = {cudaResourceTypeLinear};
            where.res.linear = {x, cudaCreateChannelDesc<float>(), 1024 * sizeof *x};
            cudaTextureDesc how = {};
            cudaTextureObject_t texture;
            cudaCreateTextureObject(&texture, &where, &how, nullptr);
            parent<<<1024 / P, 1, 0, stream>>>(y, texture);
            cudaStreamSynchronize(stream);
            cudaDestroyTextureObject(texture);
        }"""
    arguments = [vector("y", 1024, "WriteOnly"), vector("x", 1024, "ReadOnly", DataSource="i")]
    arguments.append(vector("scale", 2, "ReadOnly", MemoryType="Symbol", DataSource="3 * i"))
    found = tune(source, {"P": [64, 128]}, arguments=arguments, Launcher="run", ReferenceArguments=[expect("y", "3*i")])
    assert [row["status"] for row in found] == ["ok", "ok"], found


WHOLE = """
    #include <vector>
    namespace { __device__ float table[2]; }
    __global__ void child(float *y, int first) { y[first + threadIdx.x] = table[1] * (first + threadIdx.x); }
    template <int Width> static __global__ void k(float *y) { BODY; }
    int main() { return std::vector<int>(3).size(); }"""


@pytest.mark.parametrize(
    "body", ["child<<<1, Width>>>(y, blockIdx.x * Width)", "for (int i = 0; i < 1024; i++) y[i] = table[1] * i"]
)
def test_a_whole_file_tunes_and_resumes_with_nvcc(body):
    arguments = [vector("y", 1024, "WriteOnly"), vector("table", 2, "ReadOnly", MemoryType="Symbol", DataSource="3*i")]
    keys = {"KernelName": "k<P>", "LocalSize": 1, "GlobalSize": "1024 // P", "ReferenceArguments": [expect("y", "3*i")]}
    source = WHOLE.replace("BODY", body)
    first = hone("tune", problem(source, arguments, {"P": [64, 128]}, "CUDA", **keys))
    assert first.stderr.count("compiling with nvcc") == 1
    assert [row["status"] for row in rows("p.h5")] == ["ok", "ok"]
    assert table("p.h5", "devices")[0]["compiler"].startswith("nvcc ")
    more = {"P": [64, 128, 256]}
    assert hone_json("tune", problem(source + "// a comment", arguments, more, "CUDA", **keys))["evaluated"] == 1
    assert hone_json("tune", problem(source, arguments, more, "CUDA", Compiler="nvcc", **keys))["evaluated"] == 0
    edited = problem(source.replace("table[1]", "table[1] * 2"), arguments, more, "CUDA", **keys)
    assert "k.cu has changed" in hone("tune", edited, code=2).stderr
