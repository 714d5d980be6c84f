"""Trials: their queue, rounds, blinding and scores, and what follows from them."""
