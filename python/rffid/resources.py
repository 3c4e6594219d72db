"""Where the files that ship beside the code are, installed or in a checkout."""

from pathlib import Path

_PACKAGE = Path(__file__).resolve().parent
_SHARE = _PACKAGE / "share"


def _folder(in_checkout: str) -> Path:
    return _SHARE / Path(in_checkout).name if _SHARE.is_dir() else _PACKAGE.parents[1] / in_checkout


MODELS = _folder("models")
FLOWGRAPHS = _folder("flowgraphs")
GRC_BLOCKS = _folder("gr-rffid/grc")
DASHBOARD = _PACKAGE / "monitor/page"
EVENT_SCHEMA = _PACKAGE / "events.schema.json"
