"""Speech emotion recognition, from raw corpora to figures measured on unseen speakers."""
