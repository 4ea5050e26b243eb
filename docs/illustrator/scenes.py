# SPDX-License-Identifier: LGPL-2.1-or-later
"""Generated pictures for the manual, the same in every run."""

from typing import Any

import cv2
import numpy as np

from . import scene

Picture = Any
WIDTH, HEIGHT = 480, 272
WINDOW = 48


def blank(level: int) -> Picture:
    return np.full((HEIGHT, WIDTH), level, np.uint8)


def strip() -> Picture:
    return scene.strip()


def strip_detail() -> Picture:
    return strip()[124:124 + HEIGHT, 200:200 + WIDTH].copy()


def board(faulty: bool) -> Picture:
    """The faulty one has a broken track, a bridge and a speck, and lies 3 pixels to the right."""
    picture = blank(40)
    for track in range(7):
        y, bend = 34 + 28 * track, 300 - 24 * track
        path = np.array([(40, y), (bend, y), (bend + 36, y + 36), (440, y + 36)], np.int32)
        cv2.polylines(picture, [path], False, 205, 7, cv2.LINE_AA)
        for end in path[0], path[-1]:
            cv2.circle(picture, end.tolist(), 10, 205, -1, cv2.LINE_AA)
            cv2.circle(picture, end.tolist(), 4, 40, -1, cv2.LINE_AA)
    if not faulty:
        return picture
    cv2.line(picture, (130, 82), (134, 98), 40, 6, cv2.LINE_AA)
    cv2.line(picture, (360, 184), (366, 208), 205, 4, cv2.LINE_AA)
    cv2.circle(picture, (110, 240), 4, 205, -1, cv2.LINE_AA)
    return np.roll(picture, (1, 3), (0, 1))


def cabinet() -> Picture:
    """Rows of fuses as a thermal camera sees them, with two that run hot."""
    heat = blank(55).astype(float)
    for x in range(50, 430, 48):
        for y in 45, 160:
            heat[y:y + 64, x:x + 30] = 100
    heat = cv2.GaussianBlur(heat, (0, 0), 3)
    rows, columns = np.ogrid[:HEIGHT, :WIDTH]
    for x, y, rise, spread in (161, 100, 140, 18), (353, 172, 95, 13):
        heat += rise * np.exp(-((columns - x) ** 2 + (rows - y) ** 2) / spread ** 2)
    return (heat + columns / 60 + rows / 60).astype(np.uint8)


def draw_nut(picture: Picture, x: int, y: int, radius: float) -> None:
    corners = cv2.ellipse2Poly((x, y), (int(radius), int(radius)), 0, 0, 360, 60)
    cv2.fillPoly(picture, [corners], 200, cv2.LINE_AA)
    cv2.circle(picture, (x, y), int(radius / 2), 60, -1, cv2.LINE_AA)


def tray() -> Picture:
    """Nuts of three sizes among screws and plates."""
    picture = blank(60)
    for nut in (80, 90, 19), (250, 170, 36), (400, 80, 26):
        draw_nut(picture, *nut)
    for head, tip in ((160, 50), (260, 75)), ((60, 220), (140, 175)), ((440, 230), (360, 180)):
        cv2.line(picture, head, tip, 185, 9, cv2.LINE_AA)
        cv2.circle(picture, head, 12, 200, -1, cv2.LINE_AA)
    cv2.rectangle(picture, (300, 30), (335, 70), 190, -1)
    return picture


def nut_model() -> Picture:
    """Weights and a bias that measure the likeness to one drawn nut."""
    nut = blank(60)[:WINDOW, :WINDOW].copy()
    draw_nut(nut, WINDOW // 2, WINDOW // 2, 19)
    hog = cv2.HOGDescriptor((WINDOW, WINDOW), (16, 16), (8, 8), (8, 8), 9)
    weights = hog.compute(nut).ravel()
    weights -= weights.mean()
    return np.append(4 * weights / (weights @ weights), -2.8)
