"""Offline training in torch. Needs the `train` extra."""
