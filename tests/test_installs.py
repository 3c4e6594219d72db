"""Each way of installing, used from outside the checkout."""

import os
import shutil
import subprocess
import sys
import sysconfig
from pathlib import Path

import pytest

from support import ROOT, rffid

pytestmark = pytest.mark.skipif(
    not (shutil.which("cmake") and shutil.which("grcc", path=f"{sys.base_prefix}/bin")),
    reason="needs CMake and GNU Radio Companion",
)


def call(*command, **options):
    done = subprocess.run(list(map(str, command)), capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@pytest.fixture(scope="module")
def clone(tmp_path_factory):
    """A repository of the working tree as it is now."""
    folder = tmp_path_factory.mktemp("clone")
    for name in call(
        "git", "ls-files", "--cached", "--others", "--exclude-standard", cwd=ROOT
    ).splitlines():
        if (ROOT / name).exists():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(ROOT / name, folder / name)
    git = ("git", "-C", folder, "-c", "user.name=test", "-c", "user.email=test@example.invalid")
    for step in (["init"], ["add", "."], ["commit", "-m", "Test"]):
        call(*git, *step)
    return folder


@pytest.fixture
def python(tmp_path):
    """A new environment that borrows our dependencies, but not our editable install."""
    call(sys.executable, "-m", "venv", "--system-site-packages", "--without-pip", tmp_path / "env")
    (site,) = tmp_path.glob("env/lib/python3.*/site-packages")
    (site / "dependencies.pth").write_text(sysconfig.get_path("purelib"))
    return tmp_path / "env/bin/python"


def assert_works(command, folder):
    environment = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}
    options = {"cwd": folder, "env": environment}
    assert f"Blocks: {folder}" in call(command, "doctor", **options)
    call(command, "grc", "drone_pluto", "--compile", folder, **options)
    assert "rffid.burst_capture" in (folder / "drone_pluto.py").read_text()
    report = call(command, "demo", **options)
    assert "ALERT" in report
    assert "afhds" in report


@pytest.mark.parametrize("kind", ["wheel", "git"])
def test_pip(clone, python, tmp_path, kind):
    package = f"git+file://{clone}"
    if kind == "wheel":
        call(python, "-m", "pip", "wheel", "--no-deps", "--wheel-dir", tmp_path, clone)
        (package,) = tmp_path.glob("*.whl")
    call(python, "-m", "pip", "install", "--no-deps", "--ignore-installed", package)
    assert not list(tmp_path.glob("env/lib/*/site-packages/gnuradio/__init__.*"))
    assert_works(python.with_name("rffid"), tmp_path)


def test_cmake(clone, python, tmp_path):
    build, prefix = tmp_path / "build", tmp_path / "prefix"
    call(
        "cmake",
        "-S",
        clone,
        "-B",
        build,
        f"-DCMAKE_INSTALL_PREFIX={prefix}",
        f"-DPython_EXECUTABLE={python}",
    )
    call("cmake", "--install", build)
    assert (prefix / "share/gnuradio/grc/blocks/rffid_adsb_finder.block.yml").exists()
    assert_works(prefix / "bin/rffid", tmp_path)
    assert "Total Tests: 1" in call("ctest", "--show-only", cwd=build)
    call("cmake", "--build", build, "--target", "uninstall")
    assert [path for path in prefix.rglob("*") if path.is_file()] == []


def test_the_doctor_names_what_is_broken(tmp_path):
    Path(tmp_path / "onnxruntime.py").write_text("raise ImportError('broken on purpose')")
    done = rffid("doctor", env=os.environ | {"PYTHONPATH": str(tmp_path)})
    assert done.returncode == 1
    assert b"FAIL ONNX Runtime: ImportError: broken on purpose\n     To mend:" in done.stdout
