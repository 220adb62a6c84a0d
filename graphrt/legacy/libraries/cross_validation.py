"""The functions of sklearn.cross_validation. Its splitters took other arguments than today's, so they are refused."""

from typing import Any

from sklearn.model_selection import cross_val_predict, cross_val_score, train_test_split

from graphrt._patching.missing import unsupported

__all__ = ["cross_val_predict", "cross_val_score", "train_test_split"]


def __getattr__(name: str) -> Any:
    raise unsupported(f"sklearn.cross_validation.{name}", f"Use sklearn.model_selection.{name}(...).split(X, y).")
