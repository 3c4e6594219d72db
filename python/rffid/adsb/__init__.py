"""The 1090 MHz receiver: find frames, fingerprint them, verify each address."""
