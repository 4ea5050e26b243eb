# SPDX-License-Identifier: LGPL-2.1-or-later
"""Writes PNG, TIFF and BMP from their specifications, in layouts that Pillow and OpenCV do not."""

import io
import struct
import zlib

import numpy as np
from PIL import Image

ADAM7 = [(0, 0, 8, 8), (4, 0, 8, 8), (0, 4, 4, 8), (2, 0, 4, 4), (0, 2, 2, 4), (1, 0, 2, 2),
         (0, 1, 1, 2)]


def pillow(samples, kind, **options):
    file = io.BytesIO()
    Image.fromarray(samples.squeeze().astype(np.uint8)).save(file, kind, **options)
    return file.getvalue()


def packed_rows(samples, depth, order=">"):
    rows = samples.reshape(len(samples), -1)
    if depth % 8 == 0:
        return [row.astype(f"{order}u{depth // 8}").tobytes() for row in rows]
    return [np.packbits(row[:, None] >> np.arange(depth)[::-1] & 1).tobytes() for row in rows]


def png(samples, depth, kind, interlaced=False, **chunks):
    passes = [samples[y::down, x::across]
              for x, y, across, down in (ADAM7 if interlaced else [(0, 0, 1, 1)])]
    rows = b"".join(b"\0" + row for part in passes if part.size for row in packed_rows(part, depth))
    chunks = {"IHDR": struct.pack(">IIBBxxB", *samples.shape[1::-1], depth, kind, interlaced),
              **chunks, "IDAT": zlib.compress(rows), "IEND": b""}
    return b"\x89PNG\r\n\x1a\n" + b"".join(
        struct.pack(f">I4s{len(body)}sI", len(body), name.encode(), body,
                    zlib.crc32(name.encode() + body)) for name, body in chunks.items())


def tiff(samples, depth, photometric, order="<", tiled=False, planar=False, tags=()):
    """Tiles are 16x16, and strips have 4 rows. `tags` maps further numbers to lists of shorts."""
    height, width, count = samples.shape
    rows, columns = (16, 16) if tiled else (4, width)
    if tiled:
        samples = np.pad(samples, [(0, -height % 16), (0, -width % 16), (0, 0)])
    blocks = [b"".join(packed_rows(plane[y:y + rows, x:x + columns], depth, order))
              for plane in (np.dsplit(samples, count) if planar else [samples])
              for y in range(0, height, rows) for x in range(0, width, columns)]
    sizes = list(map(len, blocks))
    starts = np.cumsum([8, *sizes[:-1]])
    tags = {256: [width], 257: [height], 258: [depth] * count, 262: [photometric], 277: [count],
            284: [1 + planar], **dict(tags),
            **({322: [16], 323: [16], 324: starts, 325: sizes} if tiled else
               {278: [rows], 273: starts, 279: sizes})}
    body = b"".join(blocks) + bytes(sum(sizes) % 2)
    entries = b""
    for tag, values in sorted(tags.items()):
        value = struct.pack(f"{order}{len(values)}H", *values)
        if len(value) > 4:
            body, value = body + value, struct.pack(f"{order}I", 8 + len(body))
        entries += struct.pack(f"{order}HHI4s", tag, 3, len(values), value)
    return (struct.pack(f"{order}2sHI", b"II" if order == "<" else b"MM", 42, 8 + len(body)) + body
            + struct.pack(f"{order}H", len(tags)) + entries + bytes(4))


def bmp(samples, depth, palette=(), top_down=False, os2=False, runs=False, masks=(), gap=0,
        header=40):
    """A sample is an index into the R, G, B `palette`, a word for `masks`, or B, G, R.
    `runs` may be the codes themselves. A longer `header` holds the masks."""
    height, width = samples.shape[:2]
    rows = samples if top_down else samples[::-1]
    if isinstance(runs, bytes):
        pixels = runs
    elif runs:
        pixels = b"\0\0".join(b"".join(bytes([1, index << 8 - depth]) for index in row.ravel())
                              for row in rows) + b"\0\1"
    else:
        pixels = b"".join(row + bytes(-len(row) % 4)
                          for row in packed_rows(rows, 8 if depth == 24 else depth, "<"))
    compression = 3 if masks else bool(runs) * (1 if depth == 8 else 2)
    head = (struct.pack("<IHHHH", 12, width, height, 1, depth) if os2 else
            struct.pack("<IiiHHI12xI4x", header, width, -height if top_down else height, 1, depth,
                        compression, len(palette)))
    head += struct.pack(f"<{len(masks)}I", *masks).ljust(header - 40, b"\0")
    head += b"".join(bytes(list(colour[::-1]) + [0] * (not os2)) for colour in palette) + bytes(gap)
    start = 14 + len(head)
    return struct.pack("<2sI4xI", b"BM", start + len(pixels), start) + head + pixels
