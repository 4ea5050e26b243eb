# SPDX-License-Identifier: LGPL-2.1-or-later
"""tools/setup on an apt of its own, and what the systemd service has to cope with."""

import fcntl
import hashlib
import os
import shutil
from pathlib import Path

import pytest

from support import PATIENCE, ROOT, needs_isolation, run, running, wait_for


def write(path, text):
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    Path(path).write_text(text)
    Path(path).chmod(0o755)


def stand_in(*programs):
    """Each only adds its command line to the file "calls"."""
    for program in programs:
        write(program, f'#!/bin/sh\necho "${{0##*/}} $*" >>"{Path("calls").resolve()}"\n')


@pytest.fixture(autouse=True)
def own_programs(workplace, monkeypatch, tmp_path):
    monkeypatch.setenv("PATH", str(tmp_path / "bin"), prepend=os.pathsep)


@needs_isolation
@pytest.mark.skipif(not shutil.which("apt-get"), reason="there is no apt-get")
def test_setup_waits_for_each_of_apts_locks(monkeypatch, tmp_path):
    """As unattended upgrades hold them. The only repository is a folder, and dpkg does nothing."""
    locks = ["var/lib/apt/lists/lock", "var/lib/dpkg/lock-frontend", "var/cache/apt/archives/lock"]
    for path in *locks, "var/lib/dpkg/status", "var/log/apt/history.log", "repository/a.deb":
        write(path, "\n" if path.endswith(".deb") else "")
    write("repository/Packages", "Package: a-test-package\nVersion: 1\nArchitecture: all\nSize: 1\n"
          "Filename: a.deb\nSHA256: " + hashlib.sha256(b"\n").hexdigest() + "\n")
    write("etc/apt/sources.list", f"deb [trusted=yes] file:{tmp_path}/repository ./\n")
    write("apt.conf", f'Dir "{tmp_path}"; Dir::State::status "{tmp_path}/var/lib/dpkg/status";\n'
                      f'Dir::Bin::dpkg "{tmp_path}/bin/dpkg"; APT::Sandbox::User "root";\n')
    monkeypatch.setenv("APT_CONFIG", str(tmp_path / "apt.conf"))
    stand_in("bin/dpkg", "bin/meson", "bin/ninja", "build/tools/clinspect/clinspect")
    write("bin/pkg-config", "#!/bin/sh\nexit 1\n")
    write("tools/packages.txt", "build a-test-package\n")
    shutil.copy(ROOT / "tools/setup", "tools")

    held = [open(path, "w") for path in locks]
    for file in held:
        fcntl.lockf(file, fcntl.LOCK_EX)
    with open("said", "w") as said, running(["tools/setup"], stderr=said) as setup:
        for file in held:
            wait_for(lambda: file.name in Path("said").read_text() or setup.poll() is not None)
            file.close()
        assert setup.wait(PATIENCE) == 0, Path("said").read_text()
    assert Path("said").read_text().count("waiting") == 3
    assert "a.deb" in Path("calls").read_text()


@needs_isolation
def test_the_nodes_of_every_nvidia_gpu_are_made():
    stand_in("bin/nvidia-modprobe")
    for address, minor in ("0000:01:00.0", 0), ("0000:41:00.0", 2):
        write(f"driver/nvidia/gpus/{address}/information",
              f"Model: \t\t A GPU\nDevice Minor: \t {minor}\nGPU Excluded:\t No\n")
    run(["unshare", "--mount", "sh", "-c", 'mount --bind driver /proc/driver && "$0"',
         ROOT / "debian/make-nvidia-nodes"])
    assert Path("calls").read_text().splitlines() == [
        f"nvidia-modprobe {options}" for options in ("-c 255", "-c 0 -c 2", "-u -c 0")]


@needs_isolation
def test_a_cache_folder_that_is_mounted_noexec_is_named(tmp_path, monkeypatch):
    """PoCL would abort at the first kernel."""
    if not (drivers := list(Path("/etc/OpenCL/vendors").glob("pocl*.icd"))):
        pytest.skip("PoCL is not installed")
    monkeypatch.setenv("OCL_ICD_VENDORS", str(drivers[0]))
    monkeypatch.setenv("POCL_CACHE_DIR", str(tmp_path / "cache"))
    done = run(["unshare", "--mount", "sh", "-c",
                "mount --mkdir -t tmpfs -o noexec none cache && clinspect devices"], status=1)
    assert "mounted noexec. Set POCL_CACHE_DIR" in done.stdout + done.stderr
