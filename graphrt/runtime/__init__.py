"""Build once, finalize, hold one Session."""
