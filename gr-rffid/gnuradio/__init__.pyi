# For mypy only: GNU Radio ships no types. The real package must stay GNU Radio's own.
from typing import Any

def __getattr__(name: str) -> Any: ...
