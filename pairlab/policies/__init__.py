"""Checkpoints: what is known of one, loading it, and asking it for actions here or from a server."""
