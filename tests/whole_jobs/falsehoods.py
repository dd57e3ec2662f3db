"""Makes a random meta-function false."""

import random
import re

CHANGES = [
    # Slices that name less, or something else.
    (r"\[\*\]", "[0..9]"),
    (r"\[i\]", "[i + 1]"),
    (r"\[i\]", "[i / 2]"),
    (r"(?<!order)\[i\]", "[i..<i]"),
    (r"-1\.\.", ".."),
    (r"\+1\b", ""),
    (r", x\]", ", x / 2]"),
    (r"\[y,", "[y + 1,"),
    (r"order\[i\]\]", "order[i] + 1]"),
    (r"order\[i\]\]", "i]"),
    (r"wrap\(", "("),
    (r", \*\]", ", 0..3]"),
    # Words that promise more, or something else.
    (r"\bwrites", "overwrites"),
    (r"\bwrites", "reads"),
    (r"\b(over)?writes", "scatters"),
    (r"scatters", "overwrites"),
    (r"scatters", "reduces(max)"),
    (r"reduces\(.*?\)", "scatters"),
    (r"reduces\(.*?\)", "reduces(^)"),
    (r"reduces\(.*?\) to\[\*\]", "writes to[i]"),
]


def falsified(declaration: str, roll: random.Random) -> str:
    """With one change, in one place."""
    found = [(place, new) for old, new in CHANGES for place in re.finditer(old, declaration)]
    place, new = roll.choice(found)
    return declaration[: place.start()] + new + declaration[place.end() :]
