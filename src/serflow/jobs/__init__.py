"""The inside of one job: what it was told to do, and the steps that several scripts share."""
