# SPDX-License-Identifier: LGPL-2.1-or-later
"""Every ordinary picture is read exactly, or refused for its true reason."""

import io
import os
import struct
import subprocess
import zlib
from types import SimpleNamespace

import cv2
import numpy as np
import pytest
from PIL import Image

from picturefiles import bmp, pillow, png, tiff

HEIGHT, WIDTH = 19, 21
NARROW = "video/x-raw,format=I420,width=2,height=2,colorimetry="


def noise(depth, channels=1):
    return np.random.default_rng(depth).integers(0, 1 << depth, (HEIGHT, WIDTH, channels))


def stretched(samples, depth):
    return samples if depth >= 8 else np.rint(samples * 255 / ((1 << depth) - 1))


GREY, RGB, RGBA = noise(8), noise(8, 3), noise(8, 4)
PALETTE = np.random.default_rng(1).integers(0, 256, (256, 3))
GREYS = np.repeat(np.arange(256), 3).reshape(256, 3)


@pytest.fixture
def dump(tmp_path):
    def dump(content, *what, page=0):
        (tmp_path / "file").write_bytes(content)
        return subprocess.run([os.environ["DUMP_PICTURE"], "file", str(page), *what], cwd=tmp_path,
                              capture_output=True)
    return dump


@pytest.fixture
def read(dump):
    def read(content, what="samples", *stream, page=0):
        process = dump(content, what, *stream, page=page)
        assert process.returncode == 0 and not process.stderr, process.stderr
        numbers, warning, data = process.stdout.split(b"\n", 2)
        width, height, size, white, pages = map(int, numbers.split())
        shape = (-1, height, width) if what == "rgb" else (height, width, -1)
        return SimpleNamespace(values=np.frombuffer(data, f"u{size}").reshape(shape).astype(int),
                               white=white, pages=pages, warning=warning.decode())
    return read


@pytest.fixture
def check(read):
    def check(content, expected, tolerance=0):
        picture = read(content)
        assert picture.values.shape == np.atleast_3d(expected).shape and not picture.warning
        assert np.abs(picture.values - np.atleast_3d(expected)).max() <= tolerance
        return picture
    return check


@pytest.mark.parametrize("depth, kind, channels, interlaced", [
    (1, 0, 1, True), (2, 0, 1, False), (4, 0, 1, True), (16, 0, 1, False), (8, 4, 2, True),
    (16, 2, 3, False), (16, 6, 4, True)])
def test_png_whatever_its_gamma(check, depth, kind, channels, interlaced):
    samples = noise(depth, channels)
    check(png(samples, depth, kind, interlaced, gAMA=struct.pack(">I", 250000)),
          stretched(samples, depth))


def test_png_with_a_palette_or_a_transparent_level(check):
    indices, alphas = noise(2), np.array([0, 77, 255, 255])
    check(png(indices, 2, 3, PLTE=PALETTE[:4].astype("u1").tobytes(), tRNS=b"\0\115"),
          np.dstack([PALETTE[indices[..., 0]], alphas[indices]]))
    check(png(indices, 2, 0, tRNS=b"\0\1"), np.dstack([indices * 85, (indices != 1) * 255]))


@pytest.mark.parametrize("depth, channels", [(10, 1), (12, 1), (14, 3)])
def test_a_png_that_says_how_many_bits_the_camera_had(check, depth, channels):
    levels = noise(depth, channels)
    shifted = levels << 16 - depth
    for stored in shifted, shifted | shifted >> depth, levels:
        picture = check(png(stored, 16, channels - 1, sBIT=bytes([depth] * channels)), levels)
        assert picture.white == (1 << depth) - 1


def test_a_jpeg_with_padding_before_its_end(read):
    content = pillow(RGB, "JPEG")
    padded = read(content[:-2] + bytes(40) + content[-2:])
    assert (padded.values == read(content).values).all() and not padded.warning


@pytest.mark.parametrize("depth, channels, layout", [
    (1, 1, {}), (4, 1, {"tiled": True}), (6, 1, {}), (10, 1, {"order": ">"}), (12, 1, {}),
    (16, 1, {"order": ">"}), (2, 3, {"planar": True}), (14, 3, {"tiled": True}),
    (16, 3, {"tiled": True, "planar": True}), (8, 2, {"tags": {338: [2]}}),
    (16, 4, {"planar": True, "tags": {338: [2]}})], ids=str)
def test_tiff(check, depth, channels, layout):
    samples = noise(depth, channels)
    picture = check(tiff(samples, depth, 1 if channels < 3 else 2, **layout),
                    stretched(samples, depth))
    assert picture.white == (1 << max(depth, 8)) - 1


@pytest.mark.parametrize("depth", [1, 8, 12])
def test_a_tiff_whose_white_is_zero_is_read_as_it_looks(check, depth):
    check(tiff(noise(depth), depth, 0), stretched((1 << depth) - 1 - noise(depth), depth))


@pytest.mark.parametrize("depth, scale", [(4, 257), (8, 256), (8, 1)])
def test_a_tiff_with_a_palette(check, depth, scale):
    colours = PALETTE[:1 << depth]
    check(tiff(noise(depth), depth, 3, tags={320: colours.T.ravel() * scale}),
          colours[noise(depth)[..., 0]])


def test_a_palette_of_greys_is_grey(check):
    check(tiff(GREY, 8, 3, tags={320: GREYS[::-1].T.ravel() * 257}), 255 - GREY)
    check(bmp(GREY, 8, GREYS), GREY)


def test_a_tiff_with_premultiplied_alpha(check):
    check(tiff(np.array([[[20, 51], [0, 0]]]), 8, 1, tags={338: [1]}), [[[100, 51], [0, 0]]])


@pytest.mark.parametrize("kind, mode, options", [
    ("TIFF", "RGB", {"compression": "tiff_lzw"}), ("TIFF", "RGB", {"compression": "jpeg"}),
    ("TIFF", "L", {"compression": "jpeg"}), ("TIFF", "YCbCr", {"compression": "jpeg"}),
    ("TIFF", "CMYK", {"compression": "packbits"}), ("TIFF", "1", {"compression": "group4"}),
    ("JPEG", "L", {}), ("JPEG", "RGB", {"progressive": True}), ("JPEG", "CMYK", {}),
    ("WEBP", "RGB", {}), ("WEBP", "RGBA", {"lossless": True}), ("JPEG2000", "RGB", {}),
    ("JPEG2000", "L", {}), ("GIF", "P", {}), ("BMP", "1", {}),
    ("GIF", "L", {"interlace": False})], ids=str)
def test_what_pillow_writes(read, kind, mode, options):
    file = io.BytesIO()
    Image.fromarray(RGBA.astype(np.uint8)).convert("RGB").convert(mode).save(file, kind, **options)
    expected = np.array(Image.open(file).convert("RGB")).transpose(2, 0, 1)
    assert np.abs(read(file.getvalue(), "rgb").values - expected).max() <= (mode == "CMYK")


@pytest.mark.parametrize("depth, layout", [
    (1, {}), (4, {"top_down": True}), (8, {"os2": True}), (8, {"gap": 100}), (4, {"runs": True}),
    (8, {"runs": True}), (2, {}), (8, {"header": 124})], ids=str)
def test_a_bmp_with_a_palette(read, depth, layout):
    indices = noise(depth) % 200
    picture = read(bmp(indices, depth, PALETTE[:indices.max() + 1], **layout))
    assert (picture.values[..., :3] == PALETTE[indices[..., 0]]).all()


@pytest.mark.parametrize("depth, widths, shifts, header", [
    (16, (5, 5, 5), (), 40), (32, (8, 8, 8), (), 108), (16, (5, 6, 5), (11, 5, 0), 40),
    (16, (3, 3, 2), (0, 3, 6), 52), (32, (8, 8, 8), (24, 0, 16), 40),
    (32, (10, 10, 10, 2), (20, 10, 0, 30), 108), (32, (8, 8, 8, 8), (16, 8, 0, 24), 124)], ids=str)
def test_a_bmp_with_bit_masks(check, depth, widths, shifts, header):
    """Without masks, the bits that are left over mean nothing."""
    whites = (1 << np.array(widths)) - 1
    levels = noise(10, len(widths)) & whites
    factors = 1 << np.array(shifts or (2 * widths[0], widths[0], 0))
    words = levels @ factors + (0 if shifts else 1 << depth - 1)
    check(bmp(words, depth, masks=tuple(whites * factors) if shifts else (), header=header),
          np.rint(levels * 255 / whites))


def test_a_bmp_of_24_bits_behind_a_palette(check):
    check(bmp(RGB[..., ::-1], 24, PALETTE, top_down=True), RGB)


@pytest.mark.parametrize("depth, codes", [
    (8, "0101 0102 0101 0003 03040500 0000 0002 0201 0207 0001"),
    (4, "0312 0003 3450 0000 0002 0201 0277 0001")])
def test_every_code_of_a_bmp_with_run_lengths(check, depth, codes):
    """A run, single pixels, the end of a row, a move and an early end. Rows go upwards."""
    levels = np.array([[0, 0, 7, 7, 0, 0], [0] * 6, [1, 2, 1, 3, 4, 5]])
    check(bmp(levels, depth, GREYS[:16], runs=bytes.fromhex(codes)),
          np.dstack([levels, (levels > 0) * 255]))


def test_bmps_and_gifs_need_no_loader_of_gdk_pixbuf(read, monkeypatch):
    monkeypatch.setenv("GDK_PIXBUF_MODULE_FILE", os.devnull)
    for kind in "BMP", "GIF":
        assert (read(pillow(GREY, kind), "grey").values == GREY).all()


@pytest.mark.parametrize("content, expected", [
    (b"P5\n2 1\n4095\n\x0f\xff\x01\x02", [[4095, 258]]),
    (b"P5\r\n# made on Windows\r\n2 1\r\n255\r\n\n\x07", [[10, 7]]),
    (b"P5 2 1 255\r\n\x07", [[10, 7]]),
    (b"P2 3 1 15\r\n0 5\r\n15\r\n", [[0, 85, 255]]),
    (b"P1 3 1 010", [[255, 0, 255]]),
    (b"P4 3 2\n\x40\xa0", [[255, 0, 255], [0, 255, 0]]),
    (b"P3 1 1 1023 1 2 1023", [[[1, 2, 1023]]]),
    (b"P6 1 1 255 abc", [[[97, 98, 99]]])])
def test_pnm(check, content, expected):
    check(content, expected)


def test_svg_and_sun_raster(read):
    svg = (b'<svg xmlns="http://www.w3.org/2000/svg" width="4" height="1">'
           b'<rect width="3" height="1" fill="white"/></svg>')
    assert read(svg, "mask").values.ravel().tolist() == [1, 1, 1, 0]
    raster = cv2.imencode(".ras", RGB[:, :20, ::-1].astype(np.uint8))[1].tobytes()
    assert (read(raster).values == RGB[:, :20]).all()


def test_orientation_is_not_applied(check):
    exif = Image.Exif()
    exif[274] = 6
    check(tiff(GREY, 8, 1, tags={274: [6]}), GREY)
    check(pillow(GREY, "JPEG", quality=100, exif=exif), GREY, tolerance=2)


def with_more(kind):
    return pillow(GREY, kind, save_all=True,
                  append_images=[Image.new("L", (size, HEIGHT), size) for size in (WIDTH, 7)])


def test_every_page_of_a_tiff(read):
    pages = [read(with_more("TIFF"), page=page) for page in (1, 2, 3)]
    assert [(page.pages, page.warning) for page in pages] == [(3, "")] * 3
    assert (pages[0].values == GREY).all() and (pages[1].values == WIDTH).all()
    assert pages[2].values.shape == (HEIGHT, 7, 1) and (pages[2].values == 7).all()


@pytest.mark.parametrize("content", [*map(with_more, ["TIFF", "GIF", "PNG"]), b"P5 1 1 9 \1" * 2],
                         ids=["tiff", "gif", "png", "pgm"])
def test_frames_that_are_left_out_are_named(read, content):
    assert "only the first is used" in read(content).warning


def test_colour_becomes_the_luma_of_the_stream(read):
    content = png(RGB, 8, 2)
    for stream, weights, gain, black in [
            ((), [.299, .587, .114], 1, 0),
            ([NARROW + "bt709"], [.2126, .7152, .0722], 219 / 255, 16)]:
        grey = read(content, "grey", *stream).values[..., 0]
        assert np.abs(grey - (RGB @ weights * gain + black)).max() < 0.501
    assert (read(png(GREY, 8, 0), "grey", NARROW + "bt601").values == GREY).all()
    assert (read(png(noise(16).repeat(3, 2), 16, 2), "grey").values == noise(16)).all()


def test_a_colour_jpeg_keeps_its_luma_and_names_the_range(read):
    content = pillow(RGB, "JPEG")
    luma = cv2.imdecode(np.frombuffer(content, np.uint8), cv2.IMREAD_GRAYSCALE)
    narrow, full = read(content, "grey", NARROW + "bt601"), read(content, "grey")
    assert (narrow.values[..., 0] == luma).all() and (full.values[..., 0] == luma).all()
    assert "16-235" in narrow.warning and not full.warning


ZONE = cv2.circle(np.zeros((48, 64), np.uint8), (30, 22), 17, 1, cv2.FILLED).astype(int)
NONE, ALL = 0 * ZONE, 0 * ZONE + 255
MASKS = {
    "one bit": (tiff(ZONE[..., None], 1, 1), ZONE, ""),
    "a label of red 1": (png(np.dstack([ZONE, NONE, NONE]), 8, 2), ZONE, ""),
    "a label of blue 1 in 16 bits": (png(np.dstack([NONE, NONE, ZONE]), 16, 2), ZONE, ""),
    "black on clear": (png(np.dstack([NONE, NONE, NONE, 255 - 255 * ZONE]), 8, 6), ZONE, ""),
    "black on clear white": (png(np.dstack([255 * ZONE, 255 - 255 * ZONE]), 8, 4), ZONE, ""),
    "white on clear": (png(np.dstack([255 * ZONE] * 4), 8, 6), ZONE, ""),
    "white, partly erased": (png(np.dstack([ALL, ALL, ALL, 255 * ZONE]), 8, 6), 1, "transparent"),
    "jpeg": (pillow(255 * ZONE, "JPEG"), ZONE, ""),
    "jpeg in a tiff": (pillow(255 * ZONE, "TIFF", compression="jpeg"), ZONE, ""),
    "lossy webp": (pillow(255 * ZONE, "WEBP"), ZONE, ""),
    "jpeg with a dim zone": (pillow(60 + 195 * ZONE, "JPEG", quality=95), ZONE, "is lossy"),
}


@pytest.mark.parametrize("name", MASKS)
def test_a_mask(read, name):
    content, expected, warning = MASKS[name]
    mask = read(content, "mask")
    assert (mask.values[..., 0] == expected).all()
    assert warning in mask.warning and bool(warning) == bool(mask.warning)


def test_what_is_half_opaque_is_opaque(read):
    assert (read(png(RGBA, 8, 6), "opaque").values[..., 0] == (RGBA[..., 3] >= 128)).all()
    assert read(png(RGB, 8, 2), "opaque").values.all()


def damaged(content):
    middle = len(content) // 2
    return content[:middle] + b"\xff\xd0" * 8 + content[middle + 16:]


def flipped(content, index):
    return content[:index] + bytes([content[index] ^ 1]) + content[index + 1:]


def png_with_a_wrong_adler32():
    content = png(GREY, 8, 0)
    start = content.index(b"IDAT")
    chunk = flipped(content[start:-16], len(content[start:-16]) - 1)
    return content[:start] + chunk + struct.pack(">I", zlib.crc32(chunk)) + content[-12:]


CLEAR = png(GREY, 8, 0, tRNS=b"\0\1")
CUT = "cut short or corrupt"
REFUSED = {
    "cut png": (png(RGB, 8, 2)[:-40], CUT),
    "damaged png": (damaged(png(RGB, 8, 2)), CUT),
    "png with a wrong crc": (flipped(png(GREY, 8, 0), len(png(GREY, 8, 0)) - 13), CUT),
    "png with a wrong adler-32": (png_with_a_wrong_adler32(), CUT),
    "png with damaged transparency": (flipped(CLEAR, CLEAR.index(b"tRNS") + 5), CUT),
    "png beyond its palette": (png(noise(4), 4, 3, PLTE=bytes(range(27))), "palette lacks"),
    "jpeg with codes left over": (pillow(RGB, "JPEG")[:-2] + b"codes" * 8 + b"\xff\xd9", CUT),
    "cut jpeg": (pillow(RGB, "JPEG")[:-40], CUT),
    "damaged jpeg": (damaged(pillow(RGB, "JPEG", quality=100)), CUT),
    "cut tiff": (pillow(RGB, "TIFF")[:-1], CUT),
    "tiff without its last page": (with_more("TIFF")[:-200], CUT),
    "damaged jpeg in a tiff": (damaged(pillow(RGB, "TIFF", compression="jpeg", quality=100)), CUT),
    "cut bmp": (bmp(GREY, 8, GREYS)[:-4], CUT),
    "cut runs": (bmp(GREY, 8, GREYS, runs=True)[:-6], CUT),
    "runs beyond the row": (bmp(0 * GREY, 8, GREYS, runs=True)[:-4] + b"\x40\0\0\1", CUT),
    "cut gif": (pillow(GREY, "GIF")[:-100], CUT),
    "cut webp": (pillow(RGB, "WEBP")[:-40], CUT),
    "cut pgm": (b"P5 2 1 4095\n\0\0\0", CUT),
    "pgm beyond its maximum": (b"P2 1 1 100 101", "above the stated maximum"),
    "floats": (tiff(GREY, 32, 1, tags={339: [3]}), "floating-point samples of 32 bits"),
    "signed": (tiff(GREY, 16, 1, tags={339: [2]}), "signed samples of 16 bits"),
    "six-bit bmp": (bmp(noise(6), 6, PALETTE[:64]), "6 bits"),
    "bmp beyond its palette": (bmp(noise(4), 4, PALETTE[:9]), "palette lacks"),
    "large svg": (b'<svg xmlns="http://www.w3.org/2000/svg" width="30000" height="30000"/>',
                  "30000x30000, but the limit is 16384"),
    "text": (b"BMW parts, second shift", "is not a picture"),
    "empty": (b"", "is not a picture (0 bytes)"),
}


@pytest.mark.parametrize("name", REFUSED)
def test_a_refusal_names_the_file_and_the_cause(dump, name):
    content, cause = REFUSED[name]
    process = dump(content, "samples")
    assert process.returncode == 1
    assert process.stderr.startswith(b'Picture "file" ') and cause in process.stderr.decode()


def test_a_page_that_is_not_there(dump):
    assert b"has no page 4: it has 3" in dump(with_more("TIFF"), "samples", page=4).stderr


def test_a_missing_decoder_is_named(dump, monkeypatch, tmp_path):
    stock = subprocess.check_output(["pkg-config", "--variable=pluginsdir", "gstreamer-1.0"],
                                    text=True).strip()
    (tmp_path / "plugins").mkdir()
    for name in "libgstplayback.so", "libgsttypefindfunctions.so":
        (tmp_path / "plugins" / name).symlink_to(f"{stock}/{name}")
    monkeypatch.setenv("GST_PLUGIN_SYSTEM_PATH", "plugins")
    monkeypatch.setenv("GST_REGISTRY", "registry.bin")
    assert b"has no decoder here" in dump(pillow(GREY, "JPEG2000"), "samples").stderr
