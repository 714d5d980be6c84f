"""The study folder: its settings, its ledger and what is left to do."""
