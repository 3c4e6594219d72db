"""Files that are read whole have a limit, so that a mistaken name is refused at once."""

from pathlib import Path

from rffid.errors import InputError

MOST_BYTES = 500_000_000


def read_whole(path: Path) -> bytes:
    if (size := path.stat().st_size) > MOST_BYTES:
        raise InputError(
            f"{path.name} has {size / 1e6:,.0f} MB; the limit is {MOST_BYTES // 10**6}"
        )
    return path.read_bytes()
