"""Each way of installing, used from outside the checkout."""

import os
import shutil
import subprocess
import sys
import sysconfig
from concurrent.futures import ThreadPoolExecutor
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


def new_python(tmp_path):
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


def by_wheel(clone, python, tmp_path):
    call(python, "-m", "pip", "wheel", "--no-deps", "--wheel-dir", tmp_path, clone)
    by_pip(*tmp_path.glob("*.whl"), python, tmp_path)


def by_git(clone, python, tmp_path):
    by_pip(f"git+file://{clone}", python, tmp_path)


def by_pip(package, python, tmp_path):
    call(python, "-m", "pip", "install", "--no-deps", "--ignore-installed", package)
    assert not list(tmp_path.glob("env/lib/*/site-packages/gnuradio/__init__.*"))
    assert_works(python.with_name("rffid"), tmp_path)


def by_cmake(clone, python, tmp_path):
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


def test_each_install_works(clone, tmp_path):
    """Side by side, since each has to compile the kernels for itself."""

    def install(way):
        folder = tmp_path / way.__name__
        way(clone, new_python(folder), folder)

    with ThreadPoolExecutor(3) as pool:
        list(pool.map(install, (by_wheel, by_git, by_cmake)))


def test_the_doctor_names_what_is_broken(tmp_path):
    Path(tmp_path / "onnxruntime.py").write_text("raise ImportError('broken on purpose')")
    done = rffid("doctor", env=os.environ | {"PYTHONPATH": str(tmp_path)})
    assert done.returncode == 1
    assert b"FAIL ONNX Runtime: ImportError: broken on purpose\n     To mend:" in done.stdout
