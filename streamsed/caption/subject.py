"""Works out which of a caption's sounds a correction is about."""

from collections.abc import Sequence

from streamsed.caption.mentions import Mention
from streamsed.caption.vocabulary import JOINERS

_BACKGROUND = ("speech", "music")
_JOINERS = sorted({*JOINERS, "then", "and then", ", and", ",", "as"}, key=len, reverse=True)


def subject_of(
    mentions: Sequence[Mention], clauses: Sequence[str], text: str | None, absent: str | None
) -> tuple[int, str | None]:
    """The mention's index, and the part of `text` that is about it.

    Whoever edits one half of "someone knocks, then a dog barks" means that half, and the other
    must not be learned as words for it.
    """
    candidates = [i for i, clause in enumerate(clauses) if clause] or list(range(len(mentions)))
    for end in (0, -1, 0):
        if text and len(candidates) > 1 and (rest := _without(text, clauses[candidates[end]], end)):
            text = rest
            del candidates[end]
    denied = [i for i, x in enumerate(mentions) if x.label == absent]
    return max(denied or candidates, key=lambda i: _prominence(mentions[i])), text


def _prominence(x: Mention) -> tuple[bool, float]:
    return x.label not in _BACKGROUND, x.loudness


def _without(text: str, clause: str, end: int) -> str | None:
    """`text` less `clause` and its joiner, if it starts (`end` 0) or ends (-1) with them."""
    for joiner in _JOINERS:
        spaced = f"{joiner} " if joiner.startswith(",") else f" {joiner} "
        if end == 0 and text.lower().startswith((clause + spaced).lower()):
            return text[len(clause + spaced) :]
        if end == -1 and text.lower().endswith((spaced + clause).lower()):
            return text[: -len(spaced + clause)]
    return None
