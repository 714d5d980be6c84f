"""A class for each table of the ledger, and a type for its rows. `ledger.sql` says what the columns mean."""
