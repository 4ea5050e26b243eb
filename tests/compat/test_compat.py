# SPDX-License-Identifier: LGPL-2.1-or-later
"""What was written against a release, or stored with it, keeps working. See record.py and
storedjob.py."""

import json
import os
import shutil
import subprocess
from pathlib import Path

import jsonschema
import pytest

import observe
import storedjob

HERE = Path(__file__).resolve().parent
RELEASES = sorted(path.name for path in (HERE / "releases").iterdir())
SCHEMA = json.loads((HERE.parents[1] / "docs/results.schema.json").read_text(encoding="utf-8"))


def recorded(release, part):
    return json.loads((HERE / "releases" / release / f"{part}.json").read_text())


def each(part):
    return pytest.mark.parametrize(
        "release, name", [(release, name) for release in RELEASES
                          for name in recorded(release, part)])


@pytest.fixture
def stored_files(release, tmp_path, monkeypatch):
    shutil.copytree(HERE / "releases" / release, tmp_path, dirs_exist_ok=True)
    monkeypatch.chdir(tmp_path)
    observe.Gst.Preset.set_app_dir(".")


def assert_kept(old, new, where=""):
    """Fields may have been added, and floats may round otherwise on another device."""
    if isinstance(old, dict):
        for key, value in old.items():
            assert key in new, f"{where}/{key} is gone"
            assert_kept(value, new[key], f"{where}/{key}")
    elif isinstance(old, list):
        assert len(old) == len(new), where
        for index, pair in enumerate(zip(old, new)):
            assert_kept(*pair, f"{where}/{index}")
    else:
        assert new == (pytest.approx(old, 1e-3, 1e-3) if isinstance(old, float) else old), where


def assert_same_findings(old, new):
    """Reasons are for people, and may be worded otherwise."""
    assert_kept([{key: value for key, value in line.items() if key not in ("time", "reasons")}
                 for line in old], new)


@pytest.mark.parametrize("release", RELEASES)
def test_functions_are_still_exported(release):
    assert set(recorded(release, "functions")) <= set(observe.exported(os.environ["LIBRARY"]))


@each("elements")
def test_an_element_keeps_its_properties_and_may_allow_more(release, name):
    old, new = recorded(release, "elements")[name], observe.describe(name)
    assert set(old.pop("interfaces")) <= set(new["interfaces"])
    for key, before in old["properties"].items():
        now = new["properties"][key]
        assert set(before.pop("can")) <= set(now["can"]), key
        if limits := before.pop("range", None):
            assert now["range"][0] <= limits[0] and now["range"][1] >= limits[1], key
    assert_kept(old, new)


@each("presets")
def test_a_saved_preset_sets_what_it_did(stored_files, release, name):
    element = observe.Gst.parse_launch(name)
    assert element.load_preset("saved")
    settings = recorded(release, "presets")[name]
    assert {key: observe.value_of(element, key) for key in settings} == settings


@pytest.mark.parametrize("layout", observe.INSPECTIONS)
@pytest.mark.parametrize("release", RELEASES)
def test_stored_files_give_the_stored_report_again(stored_files, release, layout):
    old = observe.read_report(f"{layout}.jsonl")
    observe.inspect(layout, f"{layout}.jsonl")
    lines = observe.read_report(f"{layout}.jsonl")
    assert lines[:len(old)] == old
    for line in lines:
        jsonschema.validate(line, SCHEMA)
    for line in old:
        # The built-in preset is no stored file, and may improve.
        line["results"][:] = [{} if each["element"] == "surface" else each
                              for each in line["results"]]
    assert_same_findings(old, lines[len(old):])


@pytest.mark.parametrize("job", sorted((HERE / "jobs").iterdir()), ids=lambda job: job.name)
def test_a_stored_job_gives_its_stored_report_again(job, tmp_path):
    old = observe.read_report(job / "results.jsonl")
    assert [line["verdict"] for line in old] == ["pass", "fail"]
    for line in old:
        # The outline of a novelty moves with a device's rounding.
        del line["results"][1]["flagged_pixels"], line["results"][1]["detections"]
    assert_same_findings(old, observe.read_report(storedjob.run(job, tmp_path)))


@pytest.mark.parametrize("job", sorted((HERE / "taught").iterdir()), ids=lambda job: job.name)
def test_a_taught_job_keeps_its_scores_its_examples_and_its_revisions(job, tmp_path):
    def findings(report):
        return [[line["verdict"], line["revision"], line["results"][1]["score"]]
                for line in observe.read_report(report)]

    def clinspect(*words):
        return subprocess.check_output(["clinspect", *words], cwd=tmp_path, text=True)

    assert_kept(findings(job / "results.jsonl"), findings(storedjob.run(job, tmp_path)))
    assert "Saved as revision 4" in clinspect("teach", "--update", "job", "--bad", "plates/1.png")
    for number, bad_examples in (1, 0), (2, 0), (3, 1):
        clinspect("revert", "job", str(number))
        assert (tmp_path / "job/job.ini").read_text() == (
            job / f"revisions/{number}/job.ini").read_text()
        assert len(list(tmp_path.glob("job/examples/*/*"))) == 4 + bad_examples
