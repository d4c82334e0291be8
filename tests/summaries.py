"""Reads the notes in what --json writes."""


def codes(holder):
    """Of a run's, a sweep's or a channel's own notes."""
    return {note["code"] for note in holder["notes"]}


def notes_of(summary):
    """The run's notes by code. It has one of each."""
    notes = {note["code"]: note["text"] for note in summary["notes"]}
    assert len(notes) == len(summary["notes"])
    return notes
