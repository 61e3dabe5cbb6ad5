"""Every setting, its default and its valid range.

Only data belongs here. Settings enter a result's digest by value, so this package is left out of code digests.
"""
