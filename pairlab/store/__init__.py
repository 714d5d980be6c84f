"""The study folder: its ledger, its datasets' files, and the checks of both."""
