"""`graphrt install`: an old project's requirements, in a folder of that project."""
