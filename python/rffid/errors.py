"""The two ways in which a run goes wrong."""


class InputError(ValueError):
    """A file, model or setting that can't be used. The message says how to mend it."""


class RunError(RuntimeError):
    """A failure after the run has started."""
