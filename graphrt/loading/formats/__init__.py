"""One reader per format, each giving a Source."""
