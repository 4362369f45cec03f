"""Look at a file without reducing it."""

from oracles.compiler import Embedded
from oracles.named import load_oracle
from oracles.runners.suffix import is_bitcode
from reducer.search.baseline import Baseline, compilers_to_try, observe
from reducer.search.bench import Bench
from reducer.search.settings import Settings
from reducer.search.source import clean_text, disassembled


def run_once(source: bytes, settings: Settings) -> Baseline:
    """One ordinary run of the file as it is, with a symbolised stack."""
    oracle = load_oracle(settings.oracle)
    with Bench(settings) as bench:
        data = source if is_bitcode(source) else clean_text(source)
        embedded_bitcode = is_bitcode(data) and isinstance(settings.compiler or Embedded(), Embedded)
        text = bench.loop.run(disassembled(bench, None, data)) if embedded_bitcode else data
        compiler = next(compilers_to_try(bench, oracle, text))
        return bench.loop.run(observe(bench, oracle, compiler, data, bench.full_limits(data, symbolize=True)))
