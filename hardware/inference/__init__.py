"""Policies at the table: loaded here or served from elsewhere, and asked ahead of the loop."""
