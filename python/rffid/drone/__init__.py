"""The 2.4 GHz receiver: find bursts, name their link, follow each hopping emitter."""
