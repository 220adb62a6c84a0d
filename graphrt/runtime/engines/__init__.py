"""Ways to run a FrozenModel, one file each."""
