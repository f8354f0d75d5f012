"""A line of text that takes keys in the order in which they were typed."""

from textual import events
from textual.widgets import Input


class Field(Input):
    """Textual's own inserts a letter at once, but sends an editing key round by way of the app.

    When keys come in a burst, as over a slow link, Backspace would delete what was typed after it.
    """

    async def on_key(self, event: events.Key) -> None:
        for binding in self._bindings.key_to_bindings.get(event.key, ()):
            if await self.app.run_action(binding.action, self):
                event.stop()
                return
