"""The caption feed, and the keys that act on one caption wherever it is listed."""

from dataclasses import dataclass

from textual.binding import Binding
from textual.content import Content
from textual.message import Message
from textual.widgets import OptionList
from textual.widgets.option_list import Option

from streamsed.messages import Caption, Learning
from streamsed.text import one_line

_KEPT = 300
_OUTCOMES = {
    "queued": ("… queued", "$text-warning"),
    "learning": ("… learning", "$text-warning"),
    "live": ("✓ live", "$text-success"),
    "rejected": ("✗ rejected", "$text-error"),
    "withdrawn": ("↶ withdrawn", "$text-muted"),
}


@dataclass
class CaptionChosen(Message):
    caption: Caption
    action: str  # correct, deny, play or undo


@dataclass(slots=True)
class _Row:
    caption: Caption
    wanted: str = ""
    outcome: Learning | None = None


class CaptionFeed(OptionList):
    """It follows the newest caption until one is selected; that one then stays selected."""

    BINDINGS = [
        Binding("c", "choose('correct')", "Correct"),
        Binding("n", "choose('deny')", "Not there"),
        Binding("p", "choose('play')", "Play"),
        Binding("u", "choose('undo')", "Undo"),
        Binding("escape", "follow", "Follow", show=False),
    ]

    def __init__(self, *, can_play: bool) -> None:
        super().__init__(markup=False)
        self._can_play = can_play
        self._rows: dict[str, _Row] = {}
        self._last_corrected: str | None = None
        self.show_sources = False

    def on_mount(self) -> None:
        self.border_title = "Captions"
        self.add_option(
            Option("What is heard appears here. Press c to correct a caption.", "empty", True)
        )

    def add(self, caption: Caption) -> None:
        if caption.id in self._rows:
            return
        if not self._rows:
            self.clear_options()
        self._rows[caption.id] = row = _Row(caption)
        self.add_option(Option(self._prompt(row), caption.id))
        if len(self._rows) > _KEPT + 50:
            self._forget_oldest()
        if self.highlighted is None:
            self.call_after_refresh(self.scroll_end, animate=False)

    def note_wanted(self, caption_id: str, wanted: str) -> None:
        if row := self._rows.get(caption_id):
            row.wanted, self._last_corrected = wanted, caption_id
            self.replace_option_prompt(caption_id, self._prompt(row))

    def note_outcome(self, outcome: Learning) -> bool:
        """Whether its caption is listed."""
        if not (row := self._rows.get(outcome.caption or "")):
            return False
        # The correction that a later one replaces is withdrawn after that one was queued.
        if not row.outcome or outcome.correction >= row.outcome.correction:
            row.outcome = outcome
            self.replace_option_prompt(row.caption.id, self._prompt(row))
            if self.highlighted is None:
                self.call_after_refresh(self.scroll_end, animate=False)
        return True

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        return self._can_play or parameters != ("play",)

    def action_follow(self) -> None:
        self.highlighted = None
        self.scroll_end(animate=False)

    def action_choose(self, action: str) -> None:
        if not self._rows:
            return self.notify("There is no caption yet. Make a sound.")
        row = self._rows[self._selected() or next(reversed(self._rows))]
        if action == "undo" and not row.outcome:
            row = self._rows.get(self._last_corrected or "", row)
        self.post_message(CaptionChosen(row.caption, action))
        return None

    def action_select(self) -> None:
        self.action_choose("correct")

    def on_option_list_option_selected(self) -> None:
        self.action_choose("correct")

    def watch_highlighted(self, highlighted: int | None) -> None:
        super().watch_highlighted(highlighted)
        self.border_subtitle = "" if highlighted is None else "esc follows the newest"

    def _selected(self) -> str | None:
        return self.highlighted_option.id if self.highlighted_option else None

    def _forget_oldest(self) -> None:
        selected, newest = self._selected(), set(list(self._rows)[-_KEPT:])
        self._rows = {k: row for k, row in self._rows.items() if k in newest or k == selected}
        self.set_options(Option(self._prompt(row), k) for k, row in self._rows.items())
        self.highlighted = self.get_option_index(selected) if selected else None

    def _prompt(self, row: _Row) -> Content:
        caption, outcome = row.caption, row.outcome
        source = f"{caption.source}  " if self.show_sources else ""
        prompt = Content.assemble(
            (f"{caption.start.astimezone():%H:%M:%S}  {source}", "$text-muted"),
            one_line(caption.text),
        )
        if not outcome:
            return prompt
        words, style = _OUTCOMES[outcome.state]
        if outcome.state == "live":
            words += f" in version {outcome.version}"
        if outcome.state == "rejected":
            words += f": {one_line(outcome.reason or '')}"
        wanted = f"{row.wanted}  " if row.wanted else ""
        return Content.assemble(
            prompt, ("\n          ↳ ", "$text-muted"), (wanted, "bold"), (words, style)
        )
