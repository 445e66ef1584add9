"""Draws docs/speed.svg from the ratios in docs/benchmarks.md. Run it with "make chart"."""

import re
from pathlib import Path
from typing import NamedTuple
from xml.sax.saxutils import escape

DOCS = Path(__file__).resolve().parents[1] / "docs"
CHART = DOCS / "speed.svg"


class Bar(NamedTuple):
    work: str
    peer: str
    section: str
    row: str  # its first cell
    nth: int = 0  # of the row's ratios


BARS = [
    Bar("TPC-H, Parquet", "Trino", "TPC-H and TPC-DS", "TPC-H, Parquet"),
    Bar("TPC-H, ORC", "Trino", "TPC-H and TPC-DS", "TPC-H, ORC"),
    Bar("TPC-DS, Parquet", "Trino", "TPC-H and TPC-DS", "TPC-DS, Parquet"),
    Bar("Queries on one text table", "Trino", "One Hive table", "geometric mean", 2),
    Bar("Copying a Parquet table", "Trino", "Copies between Hive catalogs", "Parquet"),
    Bar("Copying an ORC table", "Trino", "Copies between Hive catalogs", "ORC"),
    Bar("Solr, top 10", "Solr's JDBC", "Solr", "top 10"),
    Bar("Solr, 100 groups", "Solr's JDBC", "Solr", "100 groups"),
    Bar("HBase, full scan", "its Java client", "HBase and Phoenix", "HBase, full scan"),
    Bar("Phoenix, full scan", "its JDBC driver", "HBase and Phoenix", "Phoenix, full scan"),
    Bar("Accumulo, full scan", "its Java Scanner", "Accumulo", "full scan"),
]

WIDTH, LEFT, TOP, PITCH, LONGEST = 760, 310, 64, 26, 390


def ratio_of(bar: Bar, benchmarks: str) -> str:
    section = benchmarks.partition(f"\n## {bar.section}\n")[2].partition("\n## ")[0]
    row = section.partition(f"\n| {bar.row} |")[2].partition("\n")[0]
    ratios: list[str] = re.findall(r"([\d.]+)x", row)
    if len(ratios) <= bar.nth:
        raise ValueError(f'benchmarks.md has no ratio for "{bar.row}" under "{bar.section}"')
    return ratios[bar.nth]


def draw() -> str:
    benchmarks = (DOCS / "benchmarks.md").read_text()
    ratios = [ratio_of(bar, benchmarks) for bar in BARS]
    unit = LONGEST / max(map(float, ratios))
    bottom = TOP + PITCH * len(BARS)
    parts = [
        f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {WIDTH} {bottom + 14}"'
        f' width="{WIDTH}" font-family="sans-serif" font-size="13" fill="#1f2328">',
        '<rect width="100%" height="100%" rx="6" fill="#fff"/>',
        '<text x="16" y="28" font-size="16" font-weight="bold">'
        "How many times as fast hivefed is, side by side on two cores</text>",
    ]
    for number, (bar, ratio) in enumerate(zip(BARS, ratios)):
        y, length = TOP + PITCH * number, round(float(ratio) * unit)
        parts += [
            f'<text x="{LEFT - 10}" y="{y + 14}" text-anchor="end">{escape(bar.work)},'
            f' <tspan fill="#59636e">against {escape(bar.peer)}</tspan></text>',
            f'<rect x="{LEFT}" y="{y}" width="{length}" height="19" fill="#336791"/>',
            f'<text x="{LEFT + length + 6}" y="{y + 14}">{ratio}x</text>',
        ]
    even = LEFT + round(unit)
    parts += [
        f'<path d="M{even} {TOP - 6}V{bottom}" stroke="#d98e04" stroke-dasharray="4 3"/>',
        f'<text x="{even}" y="{TOP - 11}" text-anchor="middle" fill="#59636e">as fast</text>',
        "</svg>\n",
    ]
    return "\n".join(parts)


if __name__ == "__main__":
    CHART.write_text(draw())
