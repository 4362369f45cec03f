"""What an adapter reads from a tool's flags."""

import pytest

from oracles.tools.adapters import LLC, OPT


@pytest.mark.parametrize(
    ("flags", "is_one_pass", "runs_gvn_once"),
    [
        ("-passes=gvn", True, True),
        ("-passes=function(gvn<no-pre>)", True, True),
        ("-passes=gvn -mattr=+avx,+bmi", True, True),
        ("-passes=gvn -load-pass-plugin=/build-O2/repeat.so", True, True),
        ("-passes=sroa,gvn", False, True),
        ("-passes=sroa -passes=gvn", False, True),
        ("-gvn", False, True),
        ("-passes=gvn,sroa,gvn", False, False),
        ("-passes=repeat<2>(gvn)", False, False),
        ("-passes=cgscc(devirt<4>(function(gvn)))", False, False),
        ("-passes=default<O2>", False, False),
        ("-passes=default<O2>,gvn", False, False),
        ("-O2 -gvn", False, False),
        ("-O2", False, False),
    ],
)
def test_how_often_opt_runs_a_pass(flags, is_one_pass, runs_gvn_once):
    words = flags.split()
    assert (OPT.runs_one_pass(words), OPT.runs_pass_once(words, "gvn")) == (is_one_pass, runs_gvn_once)


def test_llc_runs_many_passes():
    assert not LLC.runs_one_pass(["-O2"])
