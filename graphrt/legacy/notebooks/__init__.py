"""Old notebooks: read (cells), run from the command line (running), and used in Jupyter (extension)."""
