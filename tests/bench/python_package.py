"""What the Python package adds to a sweep: all of a fresh process's time outside `hone tune`, and its copies.

    python3 tests/bench/python_package.py

It times host kernels, with the package and the program that a script would get.
"""

import json
import statistics
import subprocess
import sys
import tempfile

RUNS = 5

# The clock starts once the script has its arrays, and stops while the program sweeps.
SCRIPT = """
import json, re, resource, time, numpy as np
def peak_mb(): return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
def written_mb(): return int(re.search(r"wchar: (\\d+)", open("/proc/thread-self/io").read())[1]) / 2**20
x, y = np.ones({elements}, np.float32), np.zeros(1, np.float32)
source = "float f(float *y, float *x, int unused) {{ *y = 2 * *x; return 1 + A + B; }}"
parameters = dict.fromkeys("AB", list(range({count})))
entries = {{f"{{a}},{{b}}": dict(A=a, B=b, time=1 + a + b) for a in range({count}) for b in range({count})}}
json.dump(dict(tune_params_keys=["A", "B"], tune_params=parameters, cache=entries), open("c.json", "w"))
open("f.c", "w").write(source)
arguments = [dict(FillValue=y), dict(FillValue=x), dict(FillValue=np.int32(0))]
problem = {{"ConfigurationSpace": {{"TuningParameters": [{{"Name": k, "Values": v}} for k, v in parameters.items()]}},
           "KernelSpecification": {{"KernelFile": "f.c", "KernelName": "f", "Arguments": arguments}}}}
call = ("f", source, 1, [y, x, np.int32(0)], parameters)
began, before = time.perf_counter(), (peak_mb(), written_mb())
import hone
run = hone.process.run
def run_off_the_clock(words, **options):
    global began
    start = time.perf_counter()
    said = run(words, **options)
    began += (time.perf_counter() - start) * (words[0] == "tune")
    return said
hone.process.run = run_off_the_clock
{call}
print(json.dumps([time.perf_counter() - began, peak_mb() - before[0], written_mb() - before[1]]))
"""

CASES = {
    "tune_kernel, 4 configurations": (1000, 2, "hone.tune_kernel(*call, restrictions=lambda p: p['A'] >= 0)"),
    "tune, 4 configurations": (1000, 2, "hone.tune(problem).best"),
    "the same, and .table": (1000, 2, "hone.tune(problem).table"),
    "tune_kernel, 10,000 replayed": (1000, 100, "hone.tune_kernel(*call, cache='c', simulation_mode=True)"),
    "tune, 10,000 replayed": (1000, 100, "hone.tune(problem, replay='c.json').best"),
    "tune_kernel, a 1 GiB array": (1 << 28, 1, "hone.tune_kernel(*call, answer=[y + 2, None, None])"),
}


def measure(elements, count, call):
    with tempfile.TemporaryDirectory() as folder:
        script = SCRIPT.format(elements=elements, count=count, call=call)
        done = subprocess.run([sys.executable, "-c", script], cwd=folder, capture_output=True, text=True)
    if done.returncode:
        sys.exit(done.stderr)
    return json.loads(done.stdout.splitlines()[-1])


if __name__ == "__main__":
    for name, case in CASES.items():
        seconds, memory, written = map(statistics.median, zip(*(measure(*case) for _ in range(RUNS)), strict=True))
        print(f"{name:32} {seconds:5.2f} s, {memory:4.0f} MiB more memory, {written:5.0f} MiB written", flush=True)
