"""Writes data/functions-2.7.json and data/pickled-2.7.pkl."""

import record_functions
import record_pickles

record_functions.main()
record_pickles.main()
