"""Runs Python 2 as it is: translation/ rewrites each file on import, and runtime/ gives it Python 2's meaning."""
