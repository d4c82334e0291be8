"""What the four `power` classes share."""

from __future__ import annotations

from collections.abc import Iterable

from joules._result import Channel


class Method:
    """One of jpwr's methods, and the source that stands for it."""

    name: str
    source: str
    named_by_label = False
    has_counter_table = False

    def columns_of(self, channels: Iterable[Channel]) -> dict[str, Channel]:
        """Its own channels by column name, less the modules around devices."""
        own = [each for each in channels if each.id.startswith(f"{self.source}:")]
        if self.named_by_label:
            return {f"{self.name}:{each.name}": each for each in own}
        numbered = {
            int(tail): each for each in own if (tail := each.id.partition(":")[2]).isdigit()
        }
        return {f"{self.name}:{number}": numbered[number] for number in sorted(numbered)}
