"""Views of the event stream. Nothing here needs GNU Radio."""
