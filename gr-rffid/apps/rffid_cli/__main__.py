"""python -m rffid_cli, which is how torchrun starts it."""

from rffid_cli.main import enter

enter()
