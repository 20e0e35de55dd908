"""Gradient descent that stops when the cost on held-out rows stops falling."""

from ._training import probabilities, train

__all__ = ["probabilities", "train"]
