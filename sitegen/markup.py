"""Markdown from data. Text that a target or a report supplied stays text."""

import html
import re
from collections.abc import Iterable, Sequence

from math_core import LatexToMathML

_MATH = re.compile(r'<(span|div) class="arithmatex">\\[(\[](.*?)\\[)\]]</\1>', re.DOTALL)


def text(words: str) -> str:
    return re.sub(r"[^\w .,;:'’+=/-]|_", lambda sign: f"&#{ord(sign[0])};", words)


def fenced(code: str, language: str) -> str:
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", code))])
    return f"{fence}{language}\n{code.strip()}\n{fence}"


def table(headings: Sequence[str], rows: Iterable[Sequence[str]], dense: bool = False) -> str:
    lines = "\n".join(
        f"| {' | '.join(row)} |" for row in (headings, ["---"] * len(headings), *rows)
    )
    return f'<div class="dense" markdown>\n\n{lines}\n\n</div>' if dense else lines


def with_mathml(page: str) -> str:
    """HTML with the formulas that arithmatex marked turned into MathML. Unknown commands raise."""
    converter = LatexToMathML()

    def convert(match: re.Match[str]) -> str:
        block = match[1] == "div"
        mathml = converter.convert_with_local_state(html.unescape(match[2]), displaystyle=block)
        return f'<div class="formula">{mathml}</div>' if block else str(mathml)

    return _MATH.sub(convert, page)
