"""Public data sets, read into folders of labelled bursts. docs/training.md has the layouts."""
