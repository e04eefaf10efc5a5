"""What `cmake --install` and the .deb hold, and that it works with neither the checkout nor the build."""

import json
import os
import re
import shlex
import shutil
import subprocess
from pathlib import Path

import pytest
from harness import BUILD, SANITIZED, SOURCE, hone, need_module

PARTS = [
    "bin/hone",
    "bin/hone-requeue",
    "bin/hone-srun",
    "lib/hone/hone-child",
    "lib/hone/mpiexec-path",
    "lib/hone/workloads.h",
    "include/hone/portable.h",
    "share/bash-completion/completions/hone",
    "share/doc/hone/copyright",
    "share/doc/hone/docs/commands.md",
    "share/doc/hone/docs/problem.schema.json",
    "share/hone/examples/gemm/gemm.cu",
    *(f"lib/hone/{module.name}" for module in (BUILD / "lib/hone").glob("*.so")),
    *(f"share/hone/slurm/{script.name}" for script in (SOURCE / "slurm").glob("*")),
]


def output(*command, **options):
    done = subprocess.run(command, capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def commands():
    return re.findall(r"^  (\w+) ", hone("--help").stdout, re.MULTILINE)


def options(command):
    return re.findall(r"^ .{5}(--[\w-]+)", hone(command, "--help").stdout, re.MULTILINE)


@pytest.fixture(scope="module")
def prefix(tmp_path_factory):
    """An installation that has been moved since."""
    folder = tmp_path_factory.mktemp("install")
    output("cmake", "--install", BUILD, "--prefix", folder / "first")
    return (folder / "first").rename(folder / "moved here")


def test_everything_is_installed(prefix):
    assert [part for part in PARTS if not (prefix / part).is_file()] == []


def test_it_tunes_with_the_checkout_and_the_build_out_of_reach(prefix):
    need_module("host")
    unshare = ["unshare", "--mount", *(["--map-root-user"] if os.geteuid() else [])]
    if subprocess.run([*unshare, "true"], capture_output=True).returncode:
        pytest.skip("a private mount namespace is not allowed here")
    hidden = sorted({BUILD, SOURCE}, reverse=True)  # a folder inside the other comes first
    hide = "".join(f"mount -t tmpfs none {shlex.quote(str(folder))} && " for folder in hidden)
    script = hide + 'test ! -e "$0" && exec "$@"'
    tune = [prefix / "bin/hone", "tune", prefix / "share/hone/examples/matmul/matmul.json", "--max-evals", 3, "--json"]
    printed = hone(
        *unshare[1:], "sh", "-c", script, BUILD / "bin/hone", *tune, program="unshare", env={"CC": "cc"}
    ).stdout
    assert json.loads(printed)["counts"]["ok"] == 3


@pytest.mark.skipif(not shutil.which("groff"), reason="groff is not installed")
def test_the_man_page_has_every_option(prefix):
    groff = ["groff", "-man", "-ww", "-Tascii", "-P-cbu", prefix / "share/man/man1/hone.1"]
    page = subprocess.run(groff, capture_output=True, text=True, check=True)
    assert page.stderr == ""
    sections = dict(re.findall(r"^   hone (\w+)\n((?:(?: {4}.*)?\n)+)", page.stdout, re.MULTILINE))
    assert list(sections) == commands()
    for command, section in sections.items():
        assert [option for option in options(command) if option not in section] == ["--help"]


def test_bash_completes_commands_options_values_and_files(prefix):
    def complete(*words):
        script = 'source "$0"; COMP_WORDS=("$@"); COMP_CWORD=$(($# - 1)); _hone; printf "%s\\n" "${COMPREPLY[@]}"'
        lines = output("bash", "-c", script, prefix / "share/bash-completion/completions/hone", "hone", *words)
        return sorted(filter(None, lines.splitlines()))

    for name in ("my gemm.json", "gemm.h5"):
        Path(name).touch()
    Path("folder").mkdir()
    assert complete("") == sorted([*commands(), "--help", "--version"])
    assert complete("tune", "--") == sorted(options("tune"))
    assert complete("tune", "--json", "") == ["folder", "my gemm.json"]
    assert complete("show", "g") == ["gemm.h5"]
    assert complete("tune", "--strategy", "ex") == ["exhaustive"]
    assert complete("tune", "--retry", "=", "c") == ["compile_error", "crash"]
    assert complete("tune", "--seed", "") == []


def test_the_reference_in_the_docs_is_current():
    output(BUILD / "packaging/hone-manual", "markdown", SOURCE / "docs/commands.md", "current.md")
    cure = "run: cmake --build build --target update-docs"
    assert (SOURCE / "docs/commands.md").read_text() == Path("current.md").read_text(), cure


@pytest.mark.skipif(SANITIZED or not shutil.which("dpkg-shlibdeps"), reason="needs dpkg-dev and a plain build")
def test_the_deb_holds_the_same_and_needs_the_serial_openblas_but_no_vendor_library():
    output("cpack", "--config", BUILD / "CPackConfig.cmake", "-B", Path.cwd())
    (deb,) = Path().glob("hone_*.deb")
    listing = output("dpkg-deb", "--contents", deb)
    assert [part for part in [*PARTS, "share/man/man1/hone.1"] if f" ./usr/{part}\n" not in listing] == []
    depends = output("dpkg-deb", "--field", deb, "Depends")
    assert all(name in depends for name in ("libhdf5", "libjansson", "libffi", "mpi"))
    assert re.findall(r"lib\w*(?:blas|lapack)[\w-]*", depends) == ["libopenblas0-serial"]
    # Without this folder in its RUNPATH it would load the system's default, which is the threaded one if that is there.
    output("dpkg-deb", "--extract", deb, "root")
    (blas,) = re.findall(r"=> (\S*lib\w*(?:blas|lapack)\S*)", output("ldd", "root/usr/bin/hone"))
    assert Path(blas).parent.name == "openblas-serial"
    assert not re.search("cuda|nvrtc|nvidia|hip|comgr|rocm|opencl", depends)
