"""Results as HTML for notebooks. It needs no other package, and suits light and dark themes."""

from collections.abc import Sequence
from html import escape

from plp.circuit.scaled import Scaled
from plp.pictures.picture import ACCENT, BLUE
from plp.results.why import Step, Why, with_margins

ROWS = 50

_LINES = 200
_CELL = "text-align:left;padding:2px 10px 2px 4px"
_FAINT = "opacity:0.65"


def table(caption: str, rows: Sequence[tuple[str, object]], total: int) -> str:
    """The first rows of so many. Values get bars if all are probabilities."""
    numbers = [float(value) for _, value in rows if isinstance(value, (float, Scaled))]
    has_bars = len(numbers) == len(rows) and all(0 <= number <= 1 for number in numbers)
    cells = [
        [_code(name), _value(value), *([_bar(0, numbers[at])] if has_bars else [])]
        for at, (name, value) in enumerate(rows[:ROWS])
    ]
    rest = f"and {total - len(cells):,} more" if total > len(cells) else "" if total else "nothing"
    return _block(_line(caption, "font-weight:600"), _table(cells), _line(rest, _FAINT))


def why_html(why: Why) -> str:
    parts = [_table([[_code(why.goal), f"<b>{why.exact.text()}</b>", _bar(0, why.probability)]])]
    for number, proof in enumerate(why.proofs, 1):
        parts.append(_tree(f"Proof {number}, with probability {proof.exact.text()}", proof.steps))
    parts.append(_tree("Why not", why.failures) if why.failures else _line(why.coverage(), _FAINT))
    facts = [
        [
            _code(fact.text),
            _value(fact.exact_if_true),
            _value(fact.exact_if_false),
            _bar(fact.if_false, fact.if_true),
        ]
        for fact in why.facts
    ]
    headings = [f"<b>{text}</b>" for text in ("Facts that matter most", "if true", "if false", "")]
    return _block(*parts, _table([headings, *facts] if facts else []))


def listing_html(text: str) -> str:
    lines = text.splitlines(keepends=True)
    rest = f"and {len(lines) - _LINES:,} more lines" if len(lines) > _LINES else ""
    return _block(f"<pre>{escape(''.join(lines[:_LINES]))}</pre>", _line(rest, _FAINT))


def _tree(title: str, steps: list[Step]) -> str:
    lines = [
        f'<span style="{_FAINT}">{margin}</span>{escape(step.text)}'
        f'<b style="color:{BLUE}">{"  " * (step.probability is not None)}{step.weight_text()}</b>'
        f'  <span style="{_FAINT}">{escape(step.remark())}</span>\n'
        for margin, step in with_margins(steps)
    ]
    tree = f'<pre style="margin:4px 0 8px 16px;line-height:1.25">{"".join(lines)}</pre>'
    return f"<details open><summary>{title}</summary>{tree}</details>"


def _bar(start: float, end: float) -> str:
    """A bar between two probabilities, in another colour if it goes down."""
    place = f"margin-left:{min(start, end):.1%};width:{abs(end - start):.1%}"
    filled = (
        f'<div style="{place};height:100%;background:{BLUE if end >= start else ACCENT}"></div>'
    )
    return f'<div style="width:160px;height:10px;background:#8884">{filled}</div>'


def _value(value: object) -> str:
    if isinstance(value, bool):
        return "✓ true" if value else f'<span style="{_FAINT}">✗ false</span>'
    if isinstance(value, Scaled):
        return value.text()
    return f"{value:.8g}" if isinstance(value, float) else escape(str(value))


def _table(rows: list[list[str]]) -> str:
    lines = ("".join(f'<td style="{_CELL}">{cell}</td>' for cell in row) for row in rows)
    body = "".join(f"<tr>{line}</tr>" for line in lines)
    return body and f'<table style="margin:4px 0">{body}</table>'


def _code(text: str) -> str:
    return f'<code style="background:none">{escape(text)}</code>'


def _line(text: str, style: str) -> str:
    return text and f'<div style="{style}">{escape(text)}</div>'


def _block(*parts: str) -> str:
    """The classes keep MathJax from reading dollar signs in names."""
    return f'<div class="tex2jax_ignore mathjax_ignore">{"".join(parts)}</div>'
