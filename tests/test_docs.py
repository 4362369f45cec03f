"""The tables in docs/ say what the code does."""

from reducer.passes import PASSES, select_passes
from tests.tools import ROOT


def test_every_pass_is_listed():
    rows = [f"| `{entry.name}` | {entry.stage.name.lower()} | {entry.summary} |\n" for entry in PASSES]
    assert (ROOT / "docs/passes.md").read_text().endswith("|---|\n" + "".join(rows))


def test_every_name_from_llvm_reduce_is_listed():
    names = sorted({name for entry in PASSES for name in entry.covers})
    rows = [f"| `{name}` | {', '.join(f'`{entry.name}`' for entry in select_passes([name]))} |\n" for name in names]
    assert (ROOT / "docs/llvm-reduce.md").read_text().endswith("|---|\n" + "".join(rows))
