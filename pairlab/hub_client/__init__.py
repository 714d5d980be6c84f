"""Calls to the Hub, which know nothing of a study."""
