"""What people add to a store stays in it."""

import os
import signal
from pathlib import Path

import h5py
import numpy as np
import pandas as pd
import pytest
from grid import write_recording
from harness import finish, hone, hone_json, rows, start, stored_count, wait_until, write_json

pytestmark = pytest.mark.filterwarnings("ignore:Unsupported type for attribute")

TUNE = ["tune", "--replay", "r.json", "--strategy", "random"]
FRAME = pd.DataFrame({"clock": [1410, 1395], "who": ["ann", "bo"]})
RECORD = np.dtype([("flag", "u1"), ("name", h5py.string_dtype()), ("corner", ">f4", (2,))])
VALUES = {
    "text": "night shift \N{DEGREE SIGN}",
    "fixed": np.bytes_("abc"),
    "texts": np.array(["a", "bc"], h5py.string_dtype()),
    "truth": True,
    "complex": 1 + 2j,
    "halves": np.arange(6, dtype="f2").reshape(2, 3),
    "records": np.array([(1, "one", (1, 2))], RECORD),
    "ragged": np.array([np.arange(2), np.arange(3)], h5py.vlen_dtype("i8")),
    "opaque": np.void(b"\0\1"),
    "none": np.zeros(0),
    "null": h5py.Empty("f4"),
    "gr\N{LATIN SMALL LETTER O WITH DIAERESIS}sse": 3,
}


def annotate(path="r.h5"):
    with h5py.File(path, "r+", libver="latest") as store:
        ordered = store.create_group("ordered", track_order=True)
        store["record"] = RECORD
        typed = store.create_dataset("problem/typed", (1,), store["record"])
        for name, value in VALUES.items():
            for group in (store, store["playoffs"], ordered):
                group[name] = value
            for owner in (store, store["problem"], store["results"], ordered, typed, store["record"]):
                owner.attrs[name] = value
        store.create_dataset("notes/deep/packed", data=np.arange(9999), compression="lzf", maxshape=(None,))
        store["notes"].attrs["large"] = np.arange(20000.0)
        store["notes/soft"], store["broken"] = h5py.SoftLink("/results"), h5py.SoftLink("/nowhere")
        store["outside"] = h5py.ExternalLink("other.h5", "/x")
    FRAME.to_hdf(path, key="fixed_frame")
    FRAME.to_hdf(path, key="notes/frame", format="table", data_columns=True, complib="blosc", complevel=5)


def content(path):
    """Each link and attribute, as text."""
    found = {}

    def walk(item, name):
        found.update({(name, key): repr(value) for key, value in item.attrs.items()})
        if isinstance(item, h5py.Dataset):
            values = None if "/frame/" in name else item[()]  # h5py has no blosc
            found[name] = repr((item.dtype, item.maxshape, item.chunks, item.compression, values))
        for key in item if isinstance(item, h5py.Group) else ():
            link = item.get(key, getlink=True)
            if isinstance(link, h5py.HardLink):
                walk(item[key], f"{name}/{key}")
            else:
                found[f"{name}/{key}"] = repr(link)

    with h5py.File(path, "r") as store:
        walk(store, "")
    return found


@pytest.fixture
def additions():
    """Tunes part of r.json into r.h5, and gives what is then added to it."""
    write_recording("r.json", 15, 15)
    hone(*TUNE, "--max-evals", 5)
    own = content("r.h5")
    annotate()
    return {key: value for key, value in content("r.h5").items() if key not in own}


def assert_kept(additions, path="r.h5"):
    found = content(path)
    assert {key: found.get(key) for key in additions} == additions
    with h5py.File(path, "r") as store:
        assert list(store["ordered"]) == list(store["ordered"].attrs) == list(VALUES)
    assert pd.read_hdf(path, "fixed_frame").equals(FRAME)
    assert pd.read_hdf(path, "notes/frame", where="clock < 1400").equals(FRAME[1:])


def start_paced():
    job = start(*TUNE, "--replay-pace", 1)
    wait_until(lambda: stored_count("r.h5") > 5)
    return job


def kill_a_resume():
    job = start_paced()
    os.kill(job.pid, signal.SIGKILL)
    finish(job, code=None)


def test_additions_survive_resumes_and_a_kill_and_the_file_does_not_swell(additions):
    kill_a_resume()
    hone(*TUNE)
    assert_kept(additions)
    assert len(rows("r.h5")) == 225
    size = Path("r.h5").stat().st_size
    hone(*TUNE)
    assert Path("r.h5").stat().st_size < size + 4096


def test_a_merge_keeps_the_additions_of_the_file_that_it_replaces(additions):
    hone(*TUNE, "-o", "other.h5", "--max-evals", 50)
    hone("merge", "r.h5", "other.h5", "-o", "r.h5")
    assert_kept(additions)
    assert len(rows("r.h5")) >= 50


def test_a_fresh_start_leaves_them_in_the_old_store(additions):
    kill_a_resume()
    hone(*TUNE, "--fresh")
    assert_kept(additions, "r.old-1.h5")
    assert not additions.keys() & content("r.h5").keys()


def test_links_and_references_lead_to_the_same_objects_and_to_the_latest_rows():
    write_recording("r.json", 4, 4)
    hone(*TUNE, "--max-evals", 5)
    with h5py.File("r.h5", "r+") as store:
        store["a/rows"], store["a/root"], store["a/clocks"] = store["results"], store["/"], [5, 6, 7]
        store["twin"] = store["a/clocks"]
        store["twin"].make_scale("clocks")
        store["runs"].dims[0].attach_scale(store["twin"])
        store.create_dataset("pointers", (3,), h5py.ref_dtype)[:2] = [store["results"].ref, store["a"].ref]
        store.attrs["part"] = store["twin"].regionref[1:]
        store.attrs["some rows"] = store["results"].regionref[2:4]
    hone(*TUNE)
    with h5py.File("r.h5", "r") as store:
        assert len(store["a/rows"]) == 16 and store["a/root"] == store["/"] and store["twin"] == store["a/clocks"]
        results, group, null = store["pointers"]
        assert (store[results], store[group], bool(null)) == (store["results"], store["a"], False)
        assert list(store[store.attrs["part"]][store.attrs["part"]]) == [6, 7]
        assert store["runs"].dims[0]["clocks"] == store["twin"]
        assert store[store["twin"].attrs["REFERENCE_LIST"][0][0]] == store["runs"]


def test_a_sweep_does_not_replace_a_file_that_is_open_for_writing():
    write_recording("r.json", 50, 50)
    hone(*TUNE, "--max-evals", 5)
    with h5py.File("r.h5", "r+") as store:
        job = start_paced()
        wait_until(lambda: stored_count("r.h5") > 40)
        store["late"] = 1
    job.send_signal(signal.SIGTERM)
    finish(job, code=75)
    assert "/late" in content("r.h5") and len(rows("r.h5")) > 40


def test_a_sweep_that_ends_while_the_file_is_open_for_writing_leaves_its_rows_in_the_journal():
    write_recording("r.json", 4, 4)
    hone(*TUNE, "--max-evals", 5)
    with h5py.File("r.h5", "r+") as store:
        store["early"] = 1
        assert "stay in r.h5.journal" in hone(*TUNE, "--max-evals", 9).stderr
        assert hone_json(*TUNE)["evaluated"] == 7
        store["late"] = 1
    assert (hone_json("show", "r.h5")["state"], len(rows("r.h5"))) == ("complete", 5)
    with h5py.File("r.h5", "r"):
        assert hone_json(*TUNE)["evaluated"] == 0
    assert {"/early", "/late"} <= content("r.h5").keys() and len(rows("r.h5")) == 16
    assert not Path("r.h5.journal").exists()


def test_what_must_replace_a_file_that_is_open_for_writing_is_refused():
    def tune(count):
        parameters = [{"Name": name, "Values": list(range(count))} for name in "xy"]
        return [*TUNE, write_json("p.json", {"ConfigurationSpace": {"TuningParameters": parameters}})]

    write_recording("r.json", 4, 4)
    hone(*tune(2))
    with h5py.File("p.h5", "r+") as store:
        store["notes"] = 1
        for command in (["merge", "p.h5", "-o", "p.h5"], tune(3)):
            assert "another program has it open for writing" in hone(*command, code=2).stderr
        hone("merge", "p.h5", "-o", "copy.h5")
    assert hone_json(*tune(3))["evaluated"] == 5
    assert "/notes" in content("p.h5")


def add_what_cannot_be_copied(store):
    store.create_dataset("words", data=["a"] * 999, dtype=h5py.string_dtype(), compression="lzf")


@pytest.mark.parametrize("is_open", [False, True])
def test_a_fresh_start_moves_a_store_that_cannot_be_rewritten_with_its_journal(is_open):
    write_recording("r.json", 4, 4)
    hone(*TUNE, "--max-evals", 5)
    with h5py.File("r.h5", "r+") as store:
        hone(*TUNE)
        if is_open:
            hone(*TUNE, "--fresh", "--max-evals", 3)
            store["words"] = 1
        else:
            add_what_cannot_be_copied(store)
    if not is_open:
        hone(*TUNE, "--fresh", "--max-evals", 3)
    assert "/words" in content("r.old-1.h5") and stored_count("r.old-1.h5") == 16
    assert "/words" not in content("r.h5") and len(rows("r.h5")) == 3


def test_what_cannot_be_copied_is_named_before_anything_is_measured():
    write_recording("r.json", 4, 4)
    hone(*TUNE, "--max-evals", 5)
    with h5py.File("r.h5", "r+") as store:
        add_what_cannot_be_copied(store)
    assert "cannot copy /words" in hone(*TUNE, code=2).stderr
    with h5py.File("r.h5", "r+") as store:
        assert list(store["words"]) == [b"a"] * 999
        del store["words"]
    assert hone_json(*TUNE)["evaluated"] == 11
