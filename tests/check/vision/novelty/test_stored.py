# SPDX-License-Identifier: LGPL-2.1-or-later
"""Stored models of clnovelty and clclassify give their stored scores; and what clclassify refuses.

Running this file, after `. tools/env`, stores the models and scores anew."""

import json
import lzma
import os
import tempfile
from pathlib import Path

import numpy as np
import pytest

import player
from test_features import FLOAT, networks, scenes

STORED = Path(__file__).parents[3] / "compat/learned"
MODELS = {"novelty-2": "clnovelty", "classes-1": "clclassify"}
NAMES = ["<b>\"rot\" & 'grün'</b>", "=1+1;%s\\"]


def play(element, frames, examples=()):
    return player.play(frames, f"{element} {FLOAT}", examples)


def parts(count, seed):
    """So many plain ones, and then as many with a red stain."""
    frames = scenes(2 * count, 32, 32, white=200, seed=seed).astype("u1")
    frames += np.random.default_rng(seed).integers(0, 30, (2 * count, 1, 1, 3), "u1")
    frames[count:, 8:24, 8:24] = 250, 10, 10
    return frames


def teach_classes(frames):
    play("clclassify network=resnet size=16 save-model=classes-1", frames, sorted(NAMES * 5))


def scores_of(name):
    results = [line["results"][0] for line in play(f"{MODELS[name]} model={name}", parts(2, 5))]
    return [[each.get("class", ""), *(each[key] for key in ("score", "confidence", "distance")
                                      if key in each)] for each in results]


@pytest.fixture(autouse=True)
def workplace(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def unpack(name):
    Path(name).write_bytes(lzma.decompress((STORED / f"{name}.model.xz").read_bytes()))


@pytest.mark.parametrize("name", MODELS)
def test_a_stored_model_gives_its_stored_scores(name):
    unpack(name)
    stored = json.loads((STORED / "scores.json").read_text(encoding="utf-8"))[name]
    assert scores_of(name) == [pytest.approx(each, 2e-3) for each in stored]


def test_class_names_stay_text():
    unpack("classes-1")
    lines = play("clclassify model=classes-1 accept=\"=1+1;%s\\\\\"", parts(1, 5))
    assert [(line["results"][0]["class"], line["verdict"]) for line in lines] == \
        [(NAMES[0], "fail"), (NAMES[1], "pass")]
    assert f"class is {NAMES[0]}, expected {NAMES[1]}" in lines[0]["reasons"][0]


def test_classes_that_were_taught_in_colour_need_colour():
    unpack("classes-1")
    grey = parts(5, 0)[..., 1:2]
    [line] = play("clclassify model=classes-1", grey[:1])
    assert line["verdict"] == "unknown" and "taught in colour" in line["reasons"][0]
    networks.write("resnet", networks.RANDOM["resnet"]())
    teach_classes(grey.repeat(3, 3))
    assert play("clclassify model=classes-1", grey[:1])[0]["results"][0]["class"] == NAMES[0]


@pytest.mark.parametrize("settings, cause", [
    ("model=classes-1 accept=,", "the model's classes are"),
    ("model=classes-1 accept=a rejects-only=true", "Leave out accept"),
    ("network=classes-1 save-model=classes-1", "overwrite the network")])
def test_careless_settings_are_refused(settings, cause):
    unpack("classes-1")
    with pytest.raises(ValueError, match=cause):
        play(f"clclassify {settings}", parts(1, 5))


def store():
    """With weights that repeat, so that a model packs to kilobytes."""
    for name, make in networks.RANDOM.items():
        tensors = make()
        for key, values in tensors.items():
            pattern = values.ravel()[:31]
            tensors[key] = np.resize(pattern - pattern.mean() if values.ndim > 1 else pattern[0],
                                     values.shape)
        networks.write(name, tensors)
    teach_classes(parts(5, 0))
    play("clnovelty network=resnet:dinov2 size=16 save-model=novelty-2", parts(5, 0)[:5])
    play("clnovelty model=novelty-2 save-model=novelty-2 example=bad", parts(5, 0)[-1:])
    for name in MODELS:
        (STORED / f"{name}.model.xz").write_bytes(lzma.compress(Path(name).read_bytes(), preset=2))
    (STORED / "scores.json").write_text(
        json.dumps({name: scores_of(name) for name in MODELS}, indent=1) + "\n")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        store()
