"""Who is really transmitting: the signal processing behind the gr-rffid blocks."""
