"""How near an exported selector comes, at sizes that it never saw, to tuning each of those by itself.

usage: other_sizes.py HONE WORK PROBLEM AXIS=VALUES... [-- options of hone tune]

It tunes PROBLEM, exports the header, and tunes every configuration again with VALUES (JSON) for its Select axes.
The selector's choice and the winner are both timed by that second sweep. Stores in WORK are resumed.
"""

import csv
import itertools
import json
import shutil
import statistics
import subprocess
import sys
import time
from pathlib import Path
from typing import Any

Json = dict[str, Any]


def output(*command: str | Path) -> str:
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout


def tune(hone: str, path: Path, options: list[str]) -> tuple[list[Json], list[Json]]:
    """The winners, and the rows that are ok."""
    start = time.monotonic()
    store = path.with_suffix(".h5")
    best = json.loads(output(hone, "tune", path, "-o", store, "--json", "--strategy", "exhaustive", *options))["best"]
    rows = list(csv.DictReader(output(hone, "export", store, "--format", "csv").splitlines()))
    ok = [row for row in rows if row["status"] == "ok"]
    print(f"{path.name}: {len(ok)} of {len(rows)} results are ok, in {time.monotonic() - start:.1f} s")
    return best, ok


def choices(header: Path, axes: list[Json], parameters: list[Json], workloads: list[Json]) -> list[Json | None]:
    """What the header's lookup gives for each workload. Its first rows are those of the one tuned architecture."""
    name = header.stem
    fixed = [axis["Name"] for axis in axes if axis["Kind"] != "Runtime"]
    families = list(dict.fromkeys(tuple(workload[axis] for axis in fixed) for workload in workloads))
    lines = []
    for workload in workloads:
        row = f"{name}_table[{families.index(tuple(workload[axis] for axis in fixed))}]"
        sizes = [json.dumps(workload[axis["Name"]]).strip("[]") for axis in axes if axis.get("Select")]
        lines.append(f"found = {name}_lookup({', '.join([f'{row}.{field}' for field in ['arch', *fixed]] + sizes)});")
        for parameter in parameters:
            field = f"found.policy.{parameter['Name']}"
            text = f"{name}_{parameter['Name']}_text"
            lines.append(
                f"puts({text}[{field}]);" if text in header.read_text() else f'printf("%.15g\\n", (double){field});'
            )
        lines.append('printf("%d\\n", found.allowed);')
    source = header.with_name("lookup.c")
    body = "\n".join(lines)
    source.write_text(
        f'#include <stdio.h>\n#include "{header.name}"\nint main(void) {{ struct {name}_selection found;\n{body} }}'
    )
    output("cc", source, "-o", source.with_suffix(""))
    answers = iter(output(source.with_suffix("")).splitlines())
    found = [({parameter["Name"]: next(answers) for parameter in parameters}, next(answers)) for _ in workloads]
    return [policy if allowed == "1" else None for policy, allowed in found]


def plain(value: Any) -> float | str:
    """A value as the CSV, the JSON and the lookup agree on it."""
    try:
        return float(json.loads(str(value).lower()))
    except (ValueError, TypeError):
        return str(value).lstrip("'")


def time_us(rows: list[Json], wanted: Json) -> float:
    """The geometric mean over the other Runtime axes; infinite if the configuration is not ok."""
    times = [float(row["time_ms"]) for row in rows if all(plain(row[k]) == plain(v) for k, v in wanted.items())]
    return 1000 * statistics.geometric_mean(times) if times else float("inf")


def main(hone: str, work: str, problem: str, *words: str) -> None:
    settings = list(itertools.takewhile(lambda word: word != "--", words))
    options = list(words[len(settings) + 1 :])
    shutil.copytree(Path(problem).parent, work, dirs_exist_ok=True, ignore=shutil.ignore_patterns("*.h5*"))
    path = Path(work).resolve() / Path(problem).name
    tune(hone, path, options)
    header = path.with_suffix(".h")
    output(hone, "export", path.with_suffix(".h5"), "--format", "header", "-o", header)

    document = json.loads(path.read_text())
    for name, values in (setting.split("=", 1) for setting in settings):
        next(axis for axis in document["Workloads"] if axis["Name"] == name)["Values"] = json.loads(values)
    others = path.with_name("other_sizes.json")
    others.write_text(json.dumps(document))
    best, rows = tune(hone, others, options)

    parameters = document["ConfigurationSpace"]["TuningParameters"]
    chosen = choices(header, document["Workloads"], parameters, [winner["workload"] for winner in best])
    print(f"\nPolicies are {', '.join(parameter['Name'] for parameter in parameters)}.\n")
    print("| workload | selector | µs | tuned by itself | µs | ratio |\n|---|---|--:|---|--:|--:|")
    ratios = []
    for winner, policy in zip(best, chosen, strict=True):
        workload, own = winner["workload"], winner["configuration"]
        ours_us, best_us = time_us(rows, workload | policy) if policy else float("inf"), time_us(rows, workload | own)
        ratios.append(ours_us / best_us)
        cells = [" ".join(map(str, values.values())) for values in (workload, policy or {"": "none"}, own)]
        print(f"| {cells[0]} | {cells[1]} | {ours_us:.1f} | {cells[2]} | {best_us:.1f} | {ratios[-1]:.3f} |")
    print(f"\ngeometric mean of the ratios: {statistics.geometric_mean(ratios):.3f}; worst: {max(ratios):.3f}")


if __name__ == "__main__":
    main(*sys.argv[1:]) if len(sys.argv) > 4 else sys.exit(__doc__)
