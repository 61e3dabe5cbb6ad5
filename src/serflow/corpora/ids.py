"""When two ids of speakers or sentences are the same."""

import re
import unicodedata


def id_key(name: str) -> str:
    """The same for ids that differ in case or spaces, or in how their number is written, as `P_03` and `p3`."""
    folded = " ".join(unicodedata.normalize("NFKC", name).casefold().split())
    return re.sub(r"^(\D*?)[ _-]?0*(\d+)(?:[.,]0+)?$", r"\1\2", folded)
