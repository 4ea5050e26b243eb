# SPDX-License-Identifier: LGPL-2.1-or-later
"""Uses an installation whose sources are gone. The run script beside this file starts it."""

import http.client
import json
import os
import re
import shlex
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import gi
import numpy as np
import pytest
from PIL import Image

gi.require_version("Gst", "1.0")
from gi.repository import Gst  # noqa: E402

Gst.init(None)
ROOT = Path(__file__).resolve().parents[2]
PREFIX = Path(os.environ["INSTALLED_PREFIX"]).resolve()
FULL = os.environ["INSTALLED_FEATURES"] != "disabled"
UNIT = Path("/usr/lib/systemd/system/clinspect@.service")
DEFECT = (150, 70, 12, 10)


@pytest.fixture(autouse=True)
def elsewhere(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def output_of(*command):
    done = subprocess.run(command, capture_output=True, text=True, timeout=300)
    assert done.returncode == 0, done.stdout + done.stderr
    assert "CRITICAL" not in done.stderr and "WARNING" not in done.stderr
    return done.stdout


def files_of_required_packages():
    """Those of our package, and of all that it cannot be installed without."""
    listed = output_of("apt-cache", "depends", "--recurse", "--installed", "--important",
                       "gstreamer1.0-clinspect").splitlines()
    installed = output_of("dpkg-query", "-W", "-f", "${db:Status-Status} ${Package}\n")
    packages = set(listed) & set(re.findall(r"(?m)^installed (.*)", installed))
    return [Path(line) for line in output_of("dpkg-query", "-L", *packages).splitlines()]


@pytest.fixture
def only_required_plugins(tmp_path, monkeypatch):
    """Of Debian packages, hides the plugins that only happen to be installed."""
    if PREFIX != Path("/usr"):
        return
    files = files_of_required_packages()
    assert {"Gst-1.0.typelib", "GstClInspect-1.0.typelib"} <= {file.name for file in files}
    os.mkdir("plugins")
    for file in files:
        if file.parent.name == "gstreamer-1.0" and file.suffix == ".so":
            Path("plugins", file.name).symlink_to(file)
    monkeypatch.setenv("GST_PLUGIN_SYSTEM_PATH", str(tmp_path / "plugins"))
    monkeypatch.setenv("GST_REGISTRY", str(tmp_path / "registry.bin"))


def flags(*packages):
    return shlex.split(output_of("pkg-config", "--cflags", "--libs", *packages))


def test_the_plugin_and_its_library_come_from_the_prefix():
    plugin = Gst.Registry.get().find_plugin("clinspect").load()
    assert Path(plugin.get_filename()).resolve().is_relative_to(PREFIX)
    # The plugin has to find the library without help.
    libraries = output_of("env", "-u", "LD_LIBRARY_PATH", "ldd", plugin.get_filename())
    [library] = re.findall(r"libgstclinspect-1.0.so.0 => (.*) \(", libraries)
    assert Path(library).resolve().is_relative_to(PREFIX)


def test_optional_parts_are_there_only_if_they_were_built():
    assert (Gst.ElementFactory.find("cloverlay") is not None) == FULL
    assert (PREFIX / "bin/clinspect-train").exists() == FULL
    assert bool(gi.Repository.get_default().enumerate_versions("GstClInspect")) == FULL


def test_the_presets_are_installed_as_files_too():
    def contents(folder):
        return {path.name: path.read_text() for path in folder.glob("GstCl*.prs")}

    installed = contents(PREFIX / "share/gstreamer-1.0/presets")
    assert installed and installed == contents(ROOT / "pipelines/presets")


def photograph_parts(folder=".", numbers=range(3)):
    """Only number 1 has the defect."""
    x, y, width, height = DEFECT
    os.makedirs(folder, exist_ok=True)
    for number in numbers:
        pixels = np.random.default_rng(number).integers(198, 203, (240, 320), np.uint8)
        if number == 1:
            pixels[y:y + height, x:x + width] = 20
        Image.fromarray(pixels).save(f"{folder}/part-{number}.png")


@pytest.mark.parametrize("detector", ["clabsdiff @preset=pcb reference=part-0.png",
                                      "clanomaly @preset=surface"])
def test_parts_are_inspected_and_the_reject_is_kept(detector):
    photograph_parts()
    output_of(*shlex.split(
        "gst-launch-1.0 multifilesrc location=part-%d.png caps=image/png,framerate=1/1 ! pngdec"
        f" ! {detector} output=input ! clreport location=results.jsonl forward=failed"
        f" {'! cloverlay' if FULL else ''} ! pngenc ! multifilesink location=reject-%d.png"))

    lines = [json.loads(line) for line in Path("results.jsonl").read_text().splitlines()]
    assert [line["verdict"] for line in lines] == ["pass", "fail", "pass"]
    [found] = lines[1]["results"][0]["detections"]
    x, y, width, height = DEFECT
    assert (found["cx"], found["cy"]) == pytest.approx((x + width / 2, y + height / 2), abs=1.5)
    [reject] = Path().glob("reject-*.png")
    assert (Image.open(reject).tobytes() != Image.open("part-1.png").tobytes()) == FULL


def run_job(job):
    """With nothing in the environment that leads to the installation."""
    output_of("env", "-u", "LD_LIBRARY_PATH", "-u", "GST_PLUGIN_PATH", PREFIX / "bin/clinspect",
              "run", "--job", job, "parts", "--output", "run")
    lines = [json.loads(line) for line in Path("run/results.jsonl").read_text().splitlines()]
    assert [line["verdict"] for line in lines] == ["pass", "fail", "pass"]
    assert Path("run", lines[1].get("picture", "none")).exists() == FULL


def test_an_example_job_runs():
    photograph_parts("parts")
    run_job(PREFIX / "share/gst-clinspect/jobs/surface")


def add_a_tool_with_setup(job):
    """It asks the server for what the page would, and saves the job with a rule on brightness."""
    with subprocess.Popen(["clinspect", "setup", job, "parts"], stderr=subprocess.PIPE,
                          text=True) as setup:
        try:
            port, token = next(found.groups() for line in setup.stderr
                               if (found := re.search(r"127\.0\.0\.1:(\d+)/#(\w+)", line)))

            def ask(path, body=None):
                server = http.client.HTTPConnection("127.0.0.1", port, timeout=300)
                server.request("GET" if body is None else "POST", path, body,
                               {"Authorization": f"Bearer {token}"})
                answer = server.getresponse()
                text = answer.read().decode()
                assert answer.status == 200, text
                return text

            def change(path, *edits):
                ask(f"{path}?version={json.loads(ask('/state'))['version']}", json.dumps(edits))

            assert "main.js" in ask("/") and ask("/main.js")
            assert json.loads(ask("/picture"))["width"] == 320
            change("/edit", {"group": "bright", "element": "clminmax"},
                   {"group": "bright", "key": "expect", "value": "min=100.."})
            change("/save")
        finally:
            setup.send_signal(signal.SIGINT)
    assert setup.returncode == 0


def run_the_manuals_python(picture):
    manual = (ROOT / "docs/applications.md").read_text("utf-8")
    example = re.search(r"```python\n(import clinspect\n.*?)```", manual, re.S)[1]
    return output_of(sys.executable, "-c", "import numpy, PIL.Image\n"
                     f"array = numpy.array(PIL.Image.open({picture!r}))\n{example}")


def test_a_job_is_taught_checked_moved_set_up_and_run(only_required_plugins):
    photograph_parts("parts")
    photograph_parts("good", range(10, 26))
    output_of(sys.executable, ROOT / "tests/check/vision/novelty/resnet.py", "network")
    output_of("clinspect", "teach", "good", "--output", "job", "--network", "network", "--size=64")
    assert "Misses: 0 of 1" in output_of("clinspect", "check", "job", "--bad", "parts/part-1.png")
    os.remove("network")
    os.rename("job", "caps")
    if FULL:
        add_a_tool_with_setup("caps")
        reasons = run_the_manuals_python("parts/part-1.png")
        assert "novelty: " in reasons and "bright: " in reasons
    run_job("caps")


def test_the_helper_programs_are_found():
    photograph_parts()
    done = subprocess.run(shlex.split("clinspect run part-0.png --detector clcode --output run"),
                          capture_output=True, text=True, timeout=300)
    assert (done.returncode == 0) == FULL, done.stderr
    if FULL:
        assert json.loads(Path("run/results.jsonl").read_text())["verdict"] == "fail"
        assert "--board" in output_of("clinspect", "calibrate", "--help")


def test_the_manual_page_is_installed():
    assert list(PREFIX.glob("share/man/man1/clinspect.1*"))


def verdict_on(picture, model):
    return json.loads(output_of(*shlex.split(
        f"gst-launch-1.0 -q filesrc location={picture} ! pngdec"
        f" ! clhogdetect model={model} grouping=none ! clreport ! fakesink")))["verdict"]


def test_the_people_export_makes_a_model_that_loads():
    photograph_parts()
    output_of("clinspect-export-people", "people.yml")
    assert verdict_on("part-0.png", "people.yml") == "pass"


@pytest.mark.parametrize("example, package, printed", [
    ("push-frames.c", "gstreamer-app-1.0", "spot of 5x3 at 300,200"),
    ("own-kernel.c", "gstreamer-app-1.0", " 0 downloads"),
    ("check-inspection.c", "gstreamer-check-1.0", "100%: Checks: 3,"),
])
def test_a_copied_example_builds_with_pkg_config_and_runs(example, package, printed):
    shutil.copy(ROOT / "tests/examples" / example, ".")
    output_of("cc", "-Wall", "-Werror", example, *flags("gstreamer-clinspect-1.0", package))
    assert printed in output_of("./a.out")


@pytest.mark.parametrize("header", ["clinspect.h", "job.h", "opencl.h"])
def test_each_header_stands_alone_in_cpp(header):
    Path("main.cc").write_text(f"#include <gst/clinspect/{header}>\n")
    output_of("c++", "-Wall", "-Werror", "-fsyntax-only", "main.cc",
              *flags("gstreamer-clinspect-1.0"))


if FULL:
    def test_the_trainer_makes_a_model_that_finds_its_object():
        random = np.random.default_rng(0)
        for folder, side in ("objects", 32), ("backgrounds", 96):
            os.mkdir(folder)
            for number in range(10):
                pixels = random.integers(90, 110, (side, side), np.uint8)
                if folder == "objects":
                    pixels[8:24, 8:24] = 220
                Image.fromarray(pixels).save(f"{folder}/{number}.png")
        output_of("clinspect-train", "--rounds=0", "--samples=100", "--window=32x32", "--cost=1",
                  "objects", "backgrounds", "square.yml")
        assert verdict_on("objects/0.png", "square.yml") == "fail"
        assert verdict_on("backgrounds/0.png", "square.yml") == "pass"

    def test_the_python_package_runs_a_job():
        import clinspect
        assert Path(clinspect.__file__).resolve().is_relative_to(PREFIX)
        photograph_parts()
        job = clinspect.Job(PREFIX / "share/gst-clinspect/jobs/surface")
        pictures = [np.array(Image.open(f"part-{number}.png")) for number in (0, 1)]
        assert [job.inspect(picture)[0].verdict for picture in pictures] == ["pass", "fail"]

    def test_the_python_example_runs():
        lines = output_of(sys.executable, ROOT / "tests/examples/live_threshold.py").splitlines()
        assert re.match(r"frame 0: \w+ \[\(", lines[0]) and re.match(r"frame 9: \w+ \[]", lines[-1])


if PREFIX == Path("/usr"):
    def test_the_packaged_manual_has_no_dead_link_and_no_program():
        folder = PREFIX / "share/doc/gstreamer1.0-clinspect"
        links = [page.parent / target for page in folder.rglob("*.md")
                 for target in re.findall(r"\]\((?!\w+:)([^)#\s]+)", page.read_text("utf-8"))]
        assert folder / "docs/jobs.md" in links
        assert [link for link in links if not link.exists()] == []
        assert not list(folder.glob("docs/illustrat*"))

    def test_the_service_needs_only_programs_that_the_package_brings():
        programs = re.findall(r"(?m)^Exec(?:Start|Stop|Reload)\w*=[-+]*(\S+)", UNIT.read_text())
        assert set(map(Path, programs)) - set(files_of_required_packages()) <= {Path("/bin/sh")}
        if shutil.which("systemd-analyze"):
            output_of("systemd-analyze", "verify", "--recursive-errors=no", "clinspect@top.service")

    def test_the_service_has_a_command_that_clinspect_takes():
        [command] = re.findall(r"(?m)^ExecStart=(.*)", UNIT.read_text())
        photograph_parts("parts")
        output_of("env", "JOB=/usr/share/gst-clinspect/jobs/surface", "OPTIONS=parts", "sh", "-c",
                  command.replace("%S", "state").replace("%i", "top"))
        assert Path("state/clinspect/top/results.jsonl").read_text().count("\n") == 3
