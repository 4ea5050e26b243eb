# SPDX-License-Identifier: LGPL-2.1-or-later
"""Times the elements beside OpenCV and NPP, checks that all agree, and prints Markdown tables."""

import argparse
import importlib
import tempfile
from pathlib import Path

from . import chart
from .runners import Bench

TABLES = {
    name: table for path in sorted(Path(__file__).parent.glob("tables*.py"))
    for name, table in importlib.import_module(f".{path.stem}", __package__).TABLES.items()}


def cell(value):
    if isinstance(value, (int, float)):
        return f"{value:,.0f}" if value >= 100 else f"{value:.1f}" if value >= 1 else f"{value:.2f}"
    return value or ""


def main():
    parser = argparse.ArgumentParser(prog="tests/benchmarks/run", description=__doc__)
    parser.add_argument("--tables", nargs="+", choices=TABLES, default=TABLES)
    parser.add_argument("--seconds", type=float, default=1, help="for each figure")
    parser.add_argument("--chart", type=Path, help="write the table of peers as an SVG file")
    options = parser.parse_args()

    with tempfile.TemporaryDirectory() as folder:
        bench = Bench(Path(folder), options.seconds)
        for name in options.tables:
            heading, *rows = TABLES[name](bench)
            peer = f"; {bench.peer}" if name == "peers" else ""
            title = f"{TABLES[name].__doc__} ({bench.device}{peer})"
            print(f"\n{title}\n")
            for row in heading, ["---"] + ["--:"] * (len(heading) - 1), *rows:
                print("|", " | ".join(map(cell, row)), "|", flush=True)
            if options.chart and name == "peers":
                options.chart.write_text(chart.draw(rows, f"One 1080p frame on {bench.device}"))


main()
