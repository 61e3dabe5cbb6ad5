"""A final model: its folder, and using it on new recordings."""
