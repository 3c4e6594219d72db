"""Where the files that ship beside the code are, installed or in a checkout."""

from pathlib import Path

_PACKAGE = Path(__file__).resolve().parent
_SHARE = _PACKAGE / "share"

MODELS = _SHARE / "models" if _SHARE.is_dir() else _PACKAGE.parents[1] / "models"
EVENT_SCHEMA = _PACKAGE / "events.schema.json"
