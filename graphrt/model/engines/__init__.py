"""Ways to run a Model, one file each. An engine's library is imported only when it is started."""
