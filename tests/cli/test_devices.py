"""hone devices."""

import json
import os
import re
import socket
import subprocess
from pathlib import Path

import problems
import pytest
from fake_node import node, problem
from harness import SANITIZED, hone, hone_json, need_module, rows, table, write_json


def test_devices_are_dealt_round_the_ranks():
    ranks = hone_json("devices", "--backend", "host", ranks=4, env=node("ABA"))["ranks"]
    assert [rank["rank"] for rank in ranks] == [0, 1, 2, 3]
    assert all(list(rank["backends"]) == ["host"] and rank["cores"] >= 1 for rank in ranks)
    devices = [rank["backends"]["host"]["device"] for rank in ranks]
    assert [(d["index"], d["model"]) for d in devices] == [(0, "Fake A"), (1, "Fake B"), (2, "Fake A"), (0, "Fake A")]
    assert devices[0]["uuid"] == devices[3]["uuid"] != devices[2]["uuid"]
    assert devices[0]["limits"]["last_cache_bytes"] == 65536


def test_each_rank_and_each_model_is_printed_once():
    text = hone("devices", "--backend", "host", ranks=3, env=node("AB")).stdout
    assert [text.count(f"rank {rank} on ") for rank in range(3)] == [1, 1, 1]
    assert text.count("host: Fake A") == text.count("host: Fake B") == 1
    assert text.count("compute_units") == 2


def test_the_hosts_caches_come_from_hwloc():
    machine = "pack:1 l3:1(size=8000000) l2:2(size=500000) l1:1(size=30000) core:1 pu:1"
    environment = {"HWLOC_COMPONENTS": "synthetic", "HWLOC_SYNTHETIC": machine}
    (rank,) = hone_json("devices", "--backend", "host", env=environment)["ranks"]
    limits = rank["backends"]["host"]["device"]["limits"]
    assert (limits["l2_bytes"], limits["last_cache_bytes"]) == (500000, 8000000)


def test_describing_the_host_loads_no_plugin_of_hwloc():
    hone("run", problem(1), env={"LD_DEBUG": "files", "LD_DEBUG_OUTPUT": str(Path("loaded").resolve())})
    (loaded,) = [text for text in map(Path.read_text, Path().glob("loaded.*")) if "/host.so" in text]
    assert "libhwloc" in loaded and "/hwloc_" not in loaded


def test_hone_runs_where_no_vendors_module_loads():
    Path("modules").mkdir()
    for module in ("cuda", "nvrtc", "hip", "hiprtc", "opencl"):
        Path(f"modules/{module}.so").write_text("no library")
    environment = {"HONE_MODULE_PATH": str(Path("modules").resolve())}
    backends = hone_json("devices", env=environment)["ranks"][0]["backends"]
    assert {name for name, backend in backends.items() if backend["available"]} == {"host"}
    assert all(f"{name}.so" in backends[name]["reason"] for name in ("cuda", "hip", "opencl"))
    assert hone_json("tune", problem(1), "--warm-cache", env=environment)["counts"]["ok"] == 1


def test_limits_reach_sizes_scalars_defines_conditions_and_the_store():
    need_module("opencl")
    limits = hone_json("devices", "--backend", "opencl")["ranks"][0]["backends"]["opencl"]["device"]["limits"]
    units, warp, threads = limits["compute_units"], limits["warp_size"], limits["max_block_threads"]
    source = """
    __kernel void k(__global int *out, int threads) {
        if (get_global_id(0) == 0) out[0] = get_num_groups(0), out[1] = threads, out[2] = WARP;
    }"""
    scalar = {"Name": "threads", "Type": "int32", "MemoryType": "Scalar", "FillValue": "device.max_block_threads"}
    path = problems.problem(
        source,
        [problems.vector("out", 3, "WriteOnly", "int32"), scalar],
        {"BLOCK": [1, 2, threads + 1]},
        "OpenCL",
        LocalSize={"X": "BLOCK"},
        GlobalSize={"X": "3 * device.compute_units * BLOCK"},
        Defines={"WARP": "device.warp_size"},
        ReferenceArguments=[problems.expect("out", f"[{3 * units}, {threads}, {warp}][i]")],
    )
    document = json.loads(Path(path).read_text())
    document["ConfigurationSpace"]["Conditions"] = [f"BLOCK != 2 or device.compute_units != {units}"]
    hone("tune", write_json(path, document), "--warm-cache")

    found = {row["BLOCK"]: row for row in rows("p.h5")}
    assert [found[block]["status"] for block in (1, 2, threads + 1)] == ["ok", "unsupported", "unsupported"]
    assert f"device.compute_units={units}" in found[2]["message"]
    assert f"device.max_block_threads is {threads}" in found[threads + 1]["message"]
    (stored,) = table("p.h5", "devices")
    del limits["memory_bytes"]  # PoCL's may follow the memory that is free
    assert {name: stored[name] for name in limits} == limits


def test_an_unknown_backend_is_refused_once():
    done = hone("devices", "--backend", "vulkan", ranks=2, code=2)
    assert done.stderr.count("vulkan") == 1
    assert not done.stdout


def test_jobs_without_a_launcher_share_no_folder_of_open_mpis():
    """Under Open MPI 4 another such job could remove it at any time, so a file in its place must not matter."""
    Path(f"ompi.{socket.gethostname().partition('.')[0]}.{os.getuid()}").touch()
    hone("devices", "--backend", "host", env={"TMPDIR": str(Path.cwd())})


def test_one_opencl_device_can_be_named():
    need_module("opencl")

    def described(name):
        env = {"POCL_DEVICES": "basic pthread", "HONE_OPENCL_DEVICE": name}
        return hone_json("devices", "--backend", "opencl", env=env, code=None)["ranks"][0]["backends"]["opencl"]

    reason = described("0:99")["reason"]
    assert "HONE_OPENCL_DEVICE=0:99 names no device" in reason
    name, model = re.findall(r"(\d+:\d+) \((.*?)\)(?:, |$)", reason)[-1]
    assert described(name)["device"]["model"] == model


def in_front_of_opencl(functions):
    """The environment in which these C functions stand in for OpenCL's. They reach the real ones by REAL."""
    need_module("opencl")
    if SANITIZED:
        pytest.skip("the sanitizer must be the first library")
    headers = "".join(f"#include <{name}.h>\n" for name in ("dlfcn", "stdio", "string", "unistd"))
    real = '#define REAL(f) ((__typeof__(&f))dlsym(dlopen("libOpenCL.so.1", RTLD_LAZY), #f))\n'
    Path("front.c").write_text(headers + real + functions)
    subprocess.run(["cc", "-shared", "-fPIC", "front.c", "-o", "front.so"], check=True)
    return {"LD_PRELOAD": str(Path("front.so").absolute())}


def opencl_problem(**keys):
    source, y = "__kernel void k(__global float *y) { *y = P + 1; }", problems.vector("y", 1)
    return problems.problem(source, [y], language="OpenCL", GlobalSize=1, LocalSize=1, **keys)


def test_an_opencl_kernel_may_take_longer_to_load_than_a_run_may():
    env = in_front_of_opencl("""
    void *clCreateKernel(void *program, const char *name, int *status) {
        if (strcmp(name, "k") == 0 && unlink("armed") == 0) sleep(3);
        return REAL(clCreateKernel)(program, name, status);
    }""")
    hone("check", path := opencl_problem(), "--no-verify")
    Path("armed").touch()
    hone("tune", path, "--no-verify", "--timeout", 2, env=env)
    assert not Path("armed").exists() and [row["status"] for row in rows("p.h5")] == ["ok"]


def test_an_opencl_binary_is_loaded_with_the_drivers_options():
    """PoCL knows none of NVIDIA's, so they are taken out on the way."""
    env = in_front_of_opencl("""
    int clBuildProgram(void *program, unsigned count, void *devices, const char *options, void *notify, void *data) {
        printf("built with <%s>\\n", options);
        char known[4096];
        strcpy(known, options);
        if (strstr(known, "-cl-nv")) *strstr(known, "-cl-nv") = 0;
        return REAL(clBuildProgram)(program, count, devices, known, notify, data);
    }""")
    path = opencl_problem(CompilerOptions=["-D A=1 -cl-mad-enable", "-cl-nv-arch", "sm_9{P}", "-D", "B"])
    assert "<-cl-mad-enable -cl-nv-arch sm_90 >" in hone("run", path, "--once", env=env).stdout
