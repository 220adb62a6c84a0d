"""Where "a few" ends and "again and again" begins. docs/test-mode.md states each of these."""

REPEATS = 5  # The same ops, built again for the same model.
CACHE_SIZE = 32  # The same, while the program keeps what each step built.
ONE_PASS = 50  # Steps that each reach another old tensor, beyond two for each variable of the graph.
BRIEF_MODELS = 8  # Models, Graphs, Sessions or traces that are replaced after brief use.
USED_MODELS = 25  # Models that pile up in one graph, or traces in one function, however long each is used.
BRIEF_USE = 10  # Fewer real runs than this between two builds.
