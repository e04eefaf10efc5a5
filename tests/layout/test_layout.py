"""The source tree is as docs/architecture.md says. Each check is also run on a copy with a planted violation."""

import os
import re
import shutil
from collections import defaultdict
from graphlib import CycleError, TopologicalSorter
from pathlib import Path

import pytest

SOURCE = Path(__file__).resolve().parents[2]
TOP_FOLDERS = ["engine", "io", "strategies", "backends", "core"]
PAGE = "docs/architecture.md"


def sources(root):
    """The path and text of each C file and each fragment that one includes."""
    for top in TOP_FOLDERS:
        for path in sorted((root / top).rglob("*")):
            if path.suffix in (".c", ".h", ".def", ".inc"):
                yield path.relative_to(root), path.read_text()


def folder_of(path):
    """The last part of the folder's name in the table. The program's main counts as part of the command line."""
    if path == Path("engine/main.c"):
        return "cli"
    return path.parts[1] if path.parts[0] == "engine" else path.parts[0]


def folder_table(root):
    """For each folder, from the top, those that it may include."""
    section = (root / PAGE).read_text().split("## Folders")[1].split("\n## ")[0]
    rows = re.findall(r"^\| `(?:engine/)?(\w+)` \|.*\|(.*)\|$", section, re.MULTILINE)
    names = [name for name, _ in rows]
    return {
        name: names[i + 1 :] if cell.strip() == "all below" else re.findall(r"\w+", cell)
        for i, (name, cell) in enumerate(rows)
    }


def cycles(root):
    """A table in which every folder includes only lower rows has no cycle."""
    table = folder_table(root)
    for i, (name, allowed) in enumerate(table.items()):
        yield from (
            f"{name} may include {other}, which is not below it"
            for other in allowed
            if other not in list(table)[i + 1 :]
        )


def includes(root, path, text):
    """The written name and the path of each file of the project's that the text includes."""
    for name in re.findall(r'^\s*#\s*include\s*["<](.+?)[">]', text, re.MULTILINE):
        found = [base / name for base in (path.parent, Path()) if (root / base / name).is_file()]
        if found:
            yield name, Path(os.path.normpath(found[0]))


def forbidden_includes(root):
    table = folder_table(root)
    for path, text in sources(root):
        own = folder_of(path)
        if own not in table:
            yield f"{path} is in no folder of the table"
            continue
        for name, found in includes(root, path, text):
            if folder_of(found) not in [own, *table[own]]:
                yield f"{path} includes {name}"


def sibling_cycles(root):
    """An include counts for the two folders at which the paths part. A folder and its parent may include each other."""
    included = defaultdict(set)
    for path, text in sources(root):
        for _, found in includes(root, path, text):
            depth = len(Path(os.path.commonpath([path.parent, found.parent])).parts) + 1
            if depth < min(len(path.parts), len(found.parts)):
                included["/".join(path.parts[:depth])].add("/".join(found.parts[:depth]))
    try:
        TopologicalSorter(included).prepare()
    except CycleError as error:
        yield f"{' and '.join(sorted(set(error.args[1])))} include each other"


def repeated_tags(root):
    """Each device module defines for itself the opaque types of backends/device.h, which is one meaning."""
    opaque = re.findall(r"^struct (\w+);", (root / "backends/device.h").read_text(), re.MULTILINE)
    places = defaultdict(list)
    for path, text in sources(root):
        for tag in re.findall(r"\b(?:struct|enum|union)\s+(?:__attribute__\s*\([^;{}]*\)\s*)?(hone_\w+)\s*\{", text):
            places[tag].append(path)
    for tag, paths in places.items():
        if len(paths) > 1 and not (tag in opaque and all(folder_of(path) == "backends" for path in paths)):
            yield f"{tag} is defined in {' and '.join(map(str, paths))}"


def missing_files(root):
    for name in re.findall(rf"`((?:{'|'.join(TOP_FOLDERS)})/[a-z_/.]+)`", (root / PAGE).read_text()):
        if not (root / name).exists():
            yield f"{PAGE} names {name}"


@pytest.mark.parametrize("check", [cycles, forbidden_includes, sibling_cycles, repeated_tags, missing_files])
def test_the_source_passes(check):
    assert list(check(SOURCE)) == []


@pytest.mark.parametrize(
    ("check", "path", "text", "complaint"),
    [
        (forbidden_includes, "engine/worker/new.c", '#include "engine/cli/options.h"', "includes engine/cli/options.h"),
        (forbidden_includes, "engine/coordinator/new.c", '#include "../mpi/job.h"', "includes ../mpi/job.h"),
        (forbidden_includes, "core/new.h", "#include <io/json.h>", "includes io/json.h"),
        (forbidden_includes, "engine/new/new.c", "", "is in no folder"),
        (repeated_tags, "io/new.c", "enum hone_problem { A };", "hone_problem is defined in"),
        (repeated_tags, "io/new.c", "struct hone_device { int a; };", "hone_device is defined in"),
        (repeated_tags, "io/new.c", "struct __attribute__((packed)) hone_problem {};", "hone_problem is defined in"),
        (sibling_cycles, "core/problem/new.h", '#include "core/sweep/result.h"', "core/problem and core/sweep include"),
        (sibling_cycles, "core/problem/device/new.h", '#include "../../sweep/sweep.h"', "core/problem and core/sweep"),
        (sibling_cycles, "core/expr/new.h", '#include "core/sweep/sweep.h"', "core/expr and "),
        (cycles, PAGE, "## Folders\n| `io` | | `core` |\n| `core` | | `io` |", "core may include io"),
        (missing_files, PAGE, "`core/new.c`", "names core/new.c"),
    ],
)
def test_a_planted_violation_is_found(tmp_path, check, path, text, complaint):
    for folder in [*TOP_FOLDERS, "docs"]:
        shutil.copytree(SOURCE / folder, tmp_path / folder)
    (tmp_path / path).parent.mkdir(exist_ok=True)
    (tmp_path / path).write_text(text)
    assert any(complaint in found for found in check(tmp_path))
