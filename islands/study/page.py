"""The report's page: one HTML file with no script, which asks the network for nothing."""

import base64
import html
from typing import Any

from islands.report.text import printable
from islands.study.exports import Marked, Rows, as_csv, filled, heading, is_text, shown

POLICY = "default-src 'none'; style-src 'unsafe-inline'; img-src data:"
MOST_ROWS, MOST_OPEN_ROWS = 2000, 60
STYLE = """
body { font: 16px/1.55 system-ui, sans-serif; color: #222a33; background: white; max-width: 1040px;
       margin: 0 auto; padding: 24px 20px 64px; overflow-wrap: anywhere }
h1 { font-size: 30px; margin: 8px 0 0 } h2 { font-size: 20px; margin: 40px 0 4px }
.note { color: #5b6673; font-size: 14px; margin: 4px 0 12px }
.verdict { font-size: 19px; font-weight: 600; margin: 8px 0 }
li { margin: 6px 0 }
.caution { background: #fff6e0; border-left: 4px solid #e6a100; padding: 8px 14px; margin: 10px 0 }
figure { margin: 0 } svg { width: 100%; height: auto }
nav { position: sticky; top: 0; background: #fffffff2; border-bottom: 1px solid #dde2e8; padding: 8px 0;
      margin-top: 28px; font-size: 13px; max-height: 20vh; overflow: auto }
nav label { display: inline-block; margin-right: 12px; cursor: pointer } nav input { vertical-align: -2px }
.rows { overflow-x: auto } summary { cursor: pointer; color: #0072b2 } a { color: #0072b2 }
table { border-collapse: collapse; font-size: 14px; font-variant-numeric: tabular-nums; overflow-wrap: normal }
th, td { padding: 4px 10px; text-align: right; border-bottom: 1px solid #e9ecf0 } .text { text-align: left }
th { border-bottom: 2px solid #9aa3ad } tr:hover td { background: #f4f7fa }
body:has(nav :checked) [id^=series-] { opacity: .07 }
@media print { nav { display: none } section { break-inside: avoid } }
"""


def escape(text: str) -> str:
    return html.escape(printable(text))


def page(title: str, subtitle: str, body: list[str]) -> str:
    return (
        '<!doctype html>\n<html lang="en"><meta charset="utf-8">'
        f'<meta http-equiv="Content-Security-Policy" content="{POLICY}">'
        '<meta name="viewport" content="width=device-width, initial-scale=1"><link rel="icon" href="data:,">'
        f"<title>{escape(title)}</title><style>{STYLE}</style>\n"
        f'<body><h1>{escape(title)}</h1><p class="note">{escape(subtitle)}</p>\n'
        + "\n".join(body)
        + "\n</body></html>\n"
    )


def section(title: str, caption: str, content: str) -> str:
    return f'<section><h2>{escape(title)}</h2><p class="note">{escape(caption)}</p>{content}</section>'


def findings(sentences: list[str], cautions: list[str]) -> str:
    verdict, *details = map(escape, sentences)
    listed = "".join(f"<li>{sentence}</li>" for sentence in details)
    warned = "".join(f'<p class="caution">{escape(sentence)}</p>' for sentence in cautions)
    return (
        f'<section id="findings"><h2>Findings</h2><p class="verdict">{verdict}</p><ul>{listed}</ul>{warned}</section>'
    )


def picker(colours: dict[str, tuple[int, str]]) -> str:
    """A tick box a series, which picks out its curves and their bands in every figure."""
    boxes, rules = [], []
    for setting, (number, colour) in colours.items():
        box = f'<input type="checkbox" id="pick-{number}" style="accent-color: {colour}">'
        boxes.append(f'<label style="border-bottom: 2px solid {colour}">{box} {escape(setting)}</label>')
        picked = f"body:has(#pick-{number}:checked) [id^=series-{number}-"
        rules.append(f"{picked}] {{ opacity: 1 }} {picked}band] :is(path, use) {{ fill-opacity: .2 !important }}")
    return f"<style>{' '.join(rules)}</style><nav>Pick out: {' '.join(boxes)}</nav>"


def figure(svg: bytes, title: str) -> str:
    text = svg.decode()
    return f'<figure role="img" aria-label="{escape(title)}">{text[text.index("<svg") :]}</figure>'


def table(name: str, rows: Rows) -> str:
    columns = {c: ' class="text"' * is_text(rows, c) for c in filled(rows)}
    head = "".join(f"<th{kind}>{escape(heading(column))}</th>" for column, kind in columns.items())
    cells = ([f"<td{kind}>{_cell(c, row[c])}</td>" for c, kind in columns.items()] for row in rows[:MOST_ROWS])
    body = "".join(f"<tr>{''.join(row)}</tr>\n" for row in cells)
    count = f"The first {MOST_ROWS:,} of {len(rows):,}" if len(rows) > MOST_ROWS else f"{len(rows):,}"
    download = f'<a download="{name}.csv" href="data:text/csv;base64,{base64.b64encode(as_csv(rows)).decode()}">CSV</a>'
    return (
        f"<details{' open' * (len(rows) <= MOST_OPEN_ROWS)}><summary>{count} rows · {download}</summary>"
        f'<div class="rows"><table><tr>{head}</tr>\n{body}</table></div></details>'
    )


def _cell(column: Any, value: Any) -> str:
    tag = isinstance(value, Marked) and {"best": "b", "tied": "u"}.get(value.standing)
    return f"<{tag}>{escape(value.text)}</{tag}>" if tag else escape(shown(column, value))
