"""docs/problem.schema.json agrees with the reader, with real problems and with the manual."""

import json
import re
from pathlib import Path

import pytest
from harness import CASES, EXAMPLES, SOURCE, hone, shared

SCHEMA = json.loads((SOURCE / "docs" / "problem.schema.json").read_text())
OBJECTS = {"problem": SCHEMA, **{name: item for name, item in SCHEMA["$defs"].items() if "properties" in item}}


@pytest.fixture
def validator():
    checker = pytest.importorskip("jsonschema").Draft201909Validator
    checker.check_schema(SCHEMA)
    return checker(SCHEMA)


def assert_valid(validator, paths):
    problems = [path for path in paths if "ConfigurationSpace" in path.read_text()]
    assert problems
    for path in problems:
        assert [f"{path}: {error.message}" for error in validator.iter_errors(json.loads(path.read_text()))] == []


def test_the_projects_problems_pass(validator):
    hone("init", EXAMPLES / "vector_add" / "vector_add.cu", "-o", "drafted.json")
    assert_valid(validator, [*EXAMPLES.rglob("*.json"), *CASES.rglob("*.json"), Path("drafted.json")])


def test_other_tuners_problems_pass(validator):
    assert_valid(validator, shared("t1").glob("*.json"))


@pytest.mark.parametrize(
    ("old", "new", "valid"),
    [
        ('"ReadWrite"', '"READWRITE"', True),
        ('"ReadWrite"', '"Both"', False),
        ('"AccessType"', '"AcessType"', False),
        ('"KernelName": "scale",', "", False),
        ("[16, 4, 1, 8]", "[]", False),
    ],
)
def test_slips_are_caught(validator, old, new, valid):
    text = (CASES / "host" / "in_place.json").read_text()
    assert old in text
    assert validator.is_valid(json.loads(text.replace(old, new))) == valid


def test_the_schema_has_the_readers_keys():
    source = (SOURCE / "io" / "problem" / "keys.c").read_text().replace("\\\n", "")
    for name, keys in re.findall(r"#define (\w+) (.*)", source):
        source = source.replace(name, keys)
    lists = re.findall(r"hone_keys_(\w+)\[\] =\s*\{(.*?)\}", source, re.DOTALL)
    reader = {name: set(re.findall(r'"(.+?)"', keys)) for name, keys in lists}
    assert reader == {name: set(item["properties"]) for name, item in OBJECTS.items()}


def test_the_manual_has_every_key():
    manual = "".join((SOURCE / "docs" / page).read_text() for page in ("problem.md", "structs.md"))
    assert [key for item in OBJECTS.values() for key in item["properties"] if f"`{key}`" not in manual] == []


def test_the_manuals_first_problem_is_read():
    manual = (SOURCE / "docs" / "problem.md").read_text()
    Path("p.json").write_text(re.search(r"```json\n(.*?)```", manual, re.DOTALL)[1])
    assert json.loads(hone("space", "p.json", "--json").stdout)["valid"] == 11
