"""Every test runs with a folder and a cache of its own, and a file whose tests were all skipped is a CTest skip."""

import harness
import pytest

SKIP_CODE = 77


@pytest.fixture(autouse=True)
def in_own_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("HONE_CACHE_DIR", f"{tmp_path}.cache")


@pytest.fixture(autouse=True, scope="session")
def cache_of_wider_fixtures(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("HONE_CACHE_DIR", str(tmp_path_factory.mktemp("cache")))
        yield


@pytest.fixture
def with_built_program(monkeypatch):
    """The Python package runs the program of the build folder, also in a script that the test starts."""
    variables = {"HONE": harness.HONE, "PYTHONPATH": harness.SOURCE / "python", **harness.COMPILER_ENVIRONMENT}
    for name, value in (variables | harness.MPI_ENVIRONMENT).items():
        monkeypatch.setenv(name, str(value))
    monkeypatch.delenv("SLURM_JOB_ID", raising=False)


def pytest_sessionfinish(session, exitstatus):
    outcomes = session.config.pluginmanager.get_plugin("terminalreporter").stats
    nothing_failed = exitstatus in (pytest.ExitCode.OK, pytest.ExitCode.NO_TESTS_COLLECTED)
    if nothing_failed and outcomes.get("skipped") and not outcomes.get("passed"):
        session.exitstatus = SKIP_CODE
