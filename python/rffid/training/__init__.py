"""Offline training in torch. Needs the `train` extra."""

import os

# Without huge pages, half of a long LSTM's training time goes on page faults.
os.environ.setdefault("THP_MEM_ALLOC_ENABLE", "1")
