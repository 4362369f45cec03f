"""The templates, and the filters that keep users' text as text in each kind of file."""

import math
import re
import shlex
from collections.abc import Sequence
from functools import cache

import jinja2
from markupsafe import Markup

_SHOWN_LINES, _SHOWN_CHARACTERS = 300, 30_000
_PLOT_WIDTH, _PLOT_HEIGHT = 300, 90


def render(template: str, **values: object) -> str:
    text = _environment().get_template(template).render(**values)
    return text if template.endswith(".sh") else re.sub("[\ud800-\udfff]", "\ufffd", text)


@cache
def _environment() -> jinja2.Environment:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("reducer.export"),
        autoescape=jinja2.select_autoescape(["html"]),
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    environment.filters.update(
        markdown=_markdown, fenced=_fenced, quoted=shlex.quote, highlighted=highlighted, plot=_plot
    )
    return environment


def _markdown(text: str) -> str:
    """An underscore inside a word means nothing to Markdown, and opcodes are full of them."""
    return re.sub(r"[\\`*<>|#@&~$]|(?<=\])[(\[:]|(?<![^\W_])_|_(?![^\W_])", r"\\\g<0>", " ".join(text.split()))


def _fenced(text: str, language: str = "") -> str:
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", text))])
    return f"{fence}{language}\n{text.rstrip()}\n{fence}"


def highlighted(data: bytes) -> Markup:
    from pygments import highlight
    from pygments.formatters.html import HtmlFormatter
    from pygments.lexers.asm import LlvmLexer

    shown = b"".join(data[:_SHOWN_CHARACTERS].splitlines(keepends=True)[:_SHOWN_LINES])
    text = shown.decode(errors="replace") + ("\n; ... and more" if len(shown) < len(data) else "")
    return Markup(highlight(text, LlvmLexer(), HtmlFormatter(nowrap=True)))


def _plot(timeline: Sequence[Sequence[float]]) -> str:
    """The points of a step line of size over time. Sizes fall by orders of magnitude, so their scale is logarithmic."""
    end = max(timeline[-1][0], 1e-9)
    logs = [math.log(max(size, 1)) for _, size in timeline]
    span = max(max(logs) - min(logs), 1e-9)
    heights = [(max(logs) - log) / span * _PLOT_HEIGHT for log in logs]
    xs = [seconds / end * _PLOT_WIDTH for seconds, _ in timeline]
    return " ".join(
        f"{x:.1f},{before:.1f} {x:.1f},{y:.1f}"
        for x, before, y in zip(xs, [heights[0], *heights], heights, strict=False)
    )
