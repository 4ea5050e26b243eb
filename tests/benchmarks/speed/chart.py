# SPDX-License-Identifier: LGPL-2.1-or-later
"""Draws the table of peers as an SVG bar chart. Each work has its own scale."""

from html import escape

BARS = [("gst-clinspect", 1, "#1a7f37"), ("NVIDIA NPP", 5, "#57606a"),
        ("OpenCV OpenCL", 4, "#8c959f"), ("OpenCV CPU", 3, "#c4cad1")]


def draw(rows, title):
    shapes = [f'<text x="12" y="24" font-weight="bold">{escape(title)}</text>']
    y = 44
    for row in rows:
        bars = [(name, row[column], colour) for name, column, colour in BARS if row[column]]
        longest = max(time for _, time, _ in bars)
        shapes.append(f'<text x="12" y="{y + 12}">{escape(row[0])}</text>')
        for name, time, colour in bars:
            length = max(360 * time / longest, 1)
            shapes.append(
                f'<rect x="150" y="{y}" width="{length:.0f}" height="14" fill="{colour}"/>'
                f'<text x="{156 + length:.0f}" y="{y + 12}">{time:,.0f} µs {name}</text>')
            y += 18
        y += 14
    return (f'<svg xmlns="http://www.w3.org/2000/svg" width="720" height="{y}" font-size="13" '
            'font-family="sans-serif">\n<rect width="100%" height="100%" fill="white"/>\n'
            + "\n".join(shapes) + "\n</svg>\n")
