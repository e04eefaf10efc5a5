"""Problem files and kernels as people save them, and the messages for those that are wrong."""

import json
import shutil
import subprocess
from pathlib import Path

import h5py
import numpy as np
import pytest
from harness import CASES, SANITIZED, hone, hone_json, need_module, rows, shared, write_json

PROBLEM = (CASES / "host" / "in_place.json").read_text()
COPY = "void copy(float *out, const float *in) { for (int i = 0; i < 6; i++) out[i] = in[i] + BIAS; }\n"


def place_case(folder=".", encode=str.encode):
    Path(folder).mkdir(exist_ok=True)
    for name in ("in_place.json", "in_place.c", "in_place.h"):
        Path(folder, name).write_bytes(encode((CASES / "host" / name).read_text()))
    return Path(folder, "in_place.json")


def refusal(*arguments):
    """The one line that bad input gets. No file may change."""
    before = {path: path.read_bytes() for path in Path().rglob("*") if path.is_file()}
    result = hone(*arguments, code=2)
    assert {path: path.read_bytes() for path in Path().rglob("*") if path.is_file()} == before
    assert result.stdout == ""
    assert len(result.stderr.splitlines()) == 1
    return result.stderr


def test_a_sweep_resumes_after_its_files_are_saved_on_windows_and_moved():
    assert hone_json("tune", place_case("first"), "--max-evals", 2, "-o", "s.h5")["evaluated"] == 2
    shutil.rmtree("first")
    moved = place_case('déjà vu "2"', lambda text: text.replace("\n", "\r\n").encode("utf-8-sig"))
    assert hone_json("tune", moved, "--max-evals", 3, "-o", "s.h5")["evaluated"] == 1


@pytest.mark.skipif(SANITIZED, reason="glibc leaks its copy of LOCPATH")
def test_a_decimal_comma_locale_changes_no_number():
    if not Path("/usr/share/i18n/locales/de_DE").exists():
        pytest.skip("the sources of locales are not installed")
    subprocess.run(["localedef", "-i", "de_DE", "-f", "ISO-8859-1", "./de_DE"], check=True)
    german = {"LOCPATH": str(Path.cwd()), "LC_ALL": "de_DE"}
    assert subprocess.check_output(["/usr/bin/locale", "decimal_point"], env=german) == b",\n"

    Path("k.c").write_text("void k(float *out, float scale) { out[0] = scale * SHARE; }\n")
    space = {"TuningParameters": [{"Name": "SHARE", "Values": "[0.25, 0.5, 0.75]"}], "Conditions": ["SHARE < 0.6"]}
    kernel = {
        "Language": "C",
        "KernelFile": "k.c",
        "KernelName": "k",
        "Arguments": [
            {"Name": "out", "Type": "float", "Size": 1, "FillType": "Constant", "FillValue": 0},
            {"Name": "scale", "Type": "float", "FillValue": 1.5},
        ],
        "ReferenceArguments": [{"TargetName": "out", "FillType": "Constant", "FillValue": 0.375}],
    }
    hone("tune", write_json("p.json", {"ConfigurationSpace": space, "KernelSpecification": kernel}), env=german)
    assert {row["SHARE"]: row["status"] for row in rows("p.h5")} == {0.25: "ok", 0.5: "wrong_output"}
    assert hone("show", "p.h5", env=german).stdout == hone("show", "p.h5").stdout
    hone("export", "p.h5", "--format", "csv", "-o", "german.csv", env=german)
    hone("export", "p.h5", "--format", "csv", "-o", "plain.csv")
    assert Path("german.csv").read_text() == Path("plain.csv").read_text()


def test_a_compiler_message_points_into_the_users_header():
    problem = place_case("café au lait")
    Path("café au lait/in_place.h").write_bytes(b"/* caf\xe9 */\r\n#define FACTOR 2.0f\r\nint broken = ;\r\n")
    assert "café au lait/in_place.h:3" in hone("check", problem, code=2).stderr


@pytest.mark.parametrize("name", ["in_place.json", "in_place.c", "in_place.h"])
@pytest.mark.parametrize("encoding", ["utf-16", "utf-16-be"])
def test_utf16_is_named(name, encoding):
    place_case()
    Path(name).write_bytes(Path(name).read_text().encode(encoding))
    assert f"{name}: it is UTF-16" in refusal("check", "in_place.json")


@pytest.mark.parametrize(
    ("old", "new", "place", "cure"),
    [
        ('"Default": 1}', '"Default": 1, "Default": 2}', "p.json:4:77: duplicate object key", "keep one"),
        ('"Default": 1}', '"Default": 1,}', "p.json:4:68:", "comma"),
        ('"Default": 1}', '"Default": True}', "p.json:4:", "true, false and null"),
        ('"Default": 1}', '"Default": NaN}', "p.json:4:", "finite"),
        ('"Default": 1}', f'"Default": {2**63}}}', "p.json:4:", "smaller"),
        ('"Conditions"', '// why\n"Conditions"', "p.json:7:5:", "$comment"),
        ('"STEP",', "\N{LEFT DOUBLE QUOTATION MARK}STEP,", "p.json:4:", "plain double quotes"),
        ('"STEP",', '"ST\\nEP",', "TuningParameters[0].Name", "ASCII"),
        ("STEP * ROUNDS", "STEP * ROUND", "p.json: ConfigurationSpace.Conditions[0]", "ROUNDS"),
        ("<= 64", "<= 0", "p.json: ConfigurationSpace.Conditions[0]", "STEP * ROUNDS <= 0"),
        ('"in_place.c"', '"absent.c"', "KernelSpecification.KernelFile: absent.c", "check the path"),
        ('"in_place.c"', '"."', "KernelSpecification.KernelFile", "name a file"),
        ('"ConfigurationSpace"', '"Search": "anealing", "ConfigurationSpace"', "p.json: Search.Name", "annealing"),
        ('"C"', '"Vulkan"', 'Language: hone does not support "Vulkan"', "CUDA"),
    ],
)
def test_a_slip_gets_its_place_and_cure(old, new, place, cure):
    place_case()
    assert old in PROBLEM
    Path("p.json").write_text(PROBLEM.replace(old, new, 1))
    message = refusal("check", "p.json")
    assert place in message
    assert cure in message


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "it is empty"),
        (PROBLEM.encode()[:200], "cut short"),
        (b"[]", "this is a list"),
        (b"{}", "ConfigurationSpace is missing"),
        (b'{"General": "caf\xe9"}', "UTF-8"),
        (b"__global__ void k() {}", "hone init"),
        (b"\x89HDF\r\n\x1a\n\0", "HDF5"),
        (b'{"a":' * 5000, "less deeply"),
    ],
    ids=range(8),
)
def test_a_file_that_is_no_problem_is_told_apart(content, cause):
    Path("p.json").write_bytes(content)
    assert cause in refusal("space", "p.json")


def test_limits_are_stated():
    with Path("large.json").open("wb") as file:
        file.truncate(65 << 20)
    assert "limit of 64 MiB" in hone("space", "large.json", code=2).stderr
    parameters = [{"Name": f"p{i}", "Values": [1]} for i in range(257)]
    write_json("wide.json", {"ConfigurationSpace": {"TuningParameters": parameters}})
    assert "limit is 256" in hone("space", "wide.json", code=2).stderr


def test_tune_refuses_a_redefined_parameter_and_makes_no_store():
    place_case()
    Path("in_place.h").write_text("#define FACTOR 2.0f\n#define STEP 4\n")
    assert "in_place.h:2: this redefines STEP" in hone("tune", "in_place.json", code=2).stderr
    assert not list(Path().glob("*.h5*"))


def copy_problem(**fill):
    Path("copy.c").write_text(COPY)
    specification = {
        "KernelFile": "copy.c",
        "KernelName": "copy",
        "Arguments": [
            {"Name": "out", "Type": "float", "Size": 6},
            {"Name": "in", "Type": "float", "Size": 6, "AccessType": "ReadOnly", "FillType": "BinaryHDF", **fill},
        ],
        "ReferenceArguments": [{"TargetName": "out", "DataSource": "i"}],
    }
    space = {"TuningParameters": [{"Name": "BIAS", "Values": [0, 1]}]}
    with h5py.File("data.h5", "w") as file:
        file["in"] = np.arange(6).reshape(2, 3)
        file["group/short"] = np.arange(5.0)
        file["words"] = ["a", "b"]
    return write_json("p.json", {"ConfigurationSpace": space, "KernelSpecification": specification})


def test_a_data_set_is_found_by_the_arguments_name():
    hone("tune", copy_problem(DataSource="data.h5"))
    assert {row["BIAS"]: row["status"] for row in rows("p.h5")} == {0: "ok", 1: "wrong_output"}


@pytest.mark.parametrize(
    ("fill", "message"),
    [
        ({"DataSource": "data.h5:/group/short"}, "holds 5 numbers, and 6 elements take 6"),
        ({"DataSource": "data.h5", "Dataset": "absent"}, 'no data set "absent", only: group, in, words'),
        ({"DataSource": "data.h5", "Dataset": "words"}, "does not hold plain numbers"),
    ],
)
def test_a_data_set_that_does_not_fit_is_bad_input(fill, message):
    assert message in refusal("check", copy_problem(**fill))


@pytest.mark.parametrize("name", ["convolution_milo", "dedispersion_milo", "hotspot_milo", "ktt-vector-add"])
def test_other_tuners_files_are_read_whole_without_a_warning(name):
    need_module("nvrtc")
    problem = Path(shutil.copy(shared(f"t1/{name}.json"), "."))
    specification = json.loads(problem.read_text())["KernelSpecification"]
    kernel = Path(specification["KernelFile"])
    kernel.parent.mkdir(exist_ok=True)
    Path("ArgumentData.bin").write_bytes(bytes(4 << 20))
    scalars = {"int32": "int", "float": "float"}
    formals = [
        scalars[each["Type"]] if each["MemoryType"] == "Scalar" else "void *" for each in specification["Arguments"]
    ]
    kernel.write_text(f"__global__ void {specification['KernelName']}({', '.join(formals)}) {{}}\n")
    result = hone("check", problem, "--arch", "sm_90")
    assert "valid configurations" in result.stdout + result.stderr
    assert "ignored" not in result.stderr
