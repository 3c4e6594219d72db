"""Answers CMake's questions about the interpreter that runs it."""

import re
import shlex
import site
import sys
import tomllib
from importlib import metadata
from pathlib import Path


def site_folder(prefix: Path) -> Path:
    """Relative to `prefix`: a folder that is on the import path already, if there is one."""
    searched = (Path(each) for each in site.getsitepackages())
    inside = [each.relative_to(prefix) for each in searched if each.is_relative_to(prefix / "lib")]
    return inside[0] if inside else Path("lib/python{}.{}/site-packages".format(*sys.version_info))


def missing_requirements() -> list[str]:
    project = tomllib.loads((Path(__file__).parents[1] / "pyproject.toml").read_text())["project"]
    missing = [
        requirement
        for requirement in project["dependencies"]
        if not any(metadata.distributions(name=re.split("[<>=]", requirement)[0]))
    ]
    # pip would otherwise replace the NumPy that GNU Radio was built for.
    return [*missing, f"numpy=={metadata.version('numpy')[0]}.*"] if missing else []


if __name__ == "__main__":
    print(
        site_folder(Path(sys.argv[2]))
        if sys.argv[1] == "site"
        else shlex.join(missing_requirements())
    )
