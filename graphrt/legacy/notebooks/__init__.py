"""Old notebooks: run from the command line (running), and used in Jupyter (extension)."""
