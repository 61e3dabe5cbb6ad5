"""The settings of each step, with their defaults and valid ranges.

Only data belongs here. Settings enter a result's digest by value, so this package is left out of code digests.
"""
