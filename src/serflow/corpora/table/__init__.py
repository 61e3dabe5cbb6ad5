"""A user's own corpus: recordings, and a table that names and labels them."""
