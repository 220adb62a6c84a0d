"""`graphrt run --watch`: records a run, and reports what grew."""
