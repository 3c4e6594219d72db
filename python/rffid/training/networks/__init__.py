"""The networks that `rffid train` fits."""
