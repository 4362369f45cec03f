"""Installed copies, in clean environments. These download packages, so they run only when asked."""

import os
import sys
from pathlib import Path

import pytest

from tests.cases import SMALL_REDUCED
from tests.tools import ROOT, run

pytestmark = pytest.mark.skipif(not os.environ.get("LLREDUCE_TEST_INSTALL"), reason="set LLREDUCE_TEST_INSTALL=1")


def wheel():
    assert run(sys.executable, "-m", "build", "--wheel", "--outdir", "dist", ROOT).returncode == 0
    return next(Path("dist").glob("*.whl"))


@pytest.mark.parametrize("source", [wheel, lambda: f"git+file://{ROOT}"], ids=["wheel", "git"])
def test_an_installed_copy_does_the_main_job(small, source):
    assert run(sys.executable, "-m", "venv", "env").returncode == 0
    installing = run("env/bin/pip", "install", "--quiet", source())
    assert installing.returncode == 0, installing.stderr.decode()
    without_llvm = {"env": {"PATH": str(Path("env/bin").absolute())}}
    assert run("env/bin/reduce", small, "--oracle", "crash", "-o", "-", **without_llvm).stdout.decode() == SMALL_REDUCED
    assert run("env/bin/reduce", "batch", small, "-o", "out").returncode == 0
    assert [path.parent.name.split("-")[0] for path in Path("out").glob("*/report.md")] == ["assertion"]
    for arguments, package in (
        (["serve"], b"fastapi"),
        (["batch", small, "--scheduler", "127.0.0.1:1"], b"dask[distributed]"),
    ):
        refused = run("env/bin/reduce", *arguments)
        assert refused.returncode == 1
        assert b"-m pip install" in refused.stderr and package in refused.stderr
