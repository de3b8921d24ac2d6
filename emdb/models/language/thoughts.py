"""Separates a reply from the thinking that comes before it."""

from __future__ import annotations

from collections.abc import Callable

_MARKS = {  # how each family opens a thought, and closes it
    "<think>": "</think>",
    "<thinking>": "</thinking>",
    "<thought>": "</thought>",
    "<seed:think>": "</seed:think>",
    "[THINK]": "[/THINK]",
    "\u25c1think\u25b7": "\u25c1/think\u25b7",
    "<|channel>thought": "<channel|>",
    "<|channel|>analysis": "<|channel|>final<|message|>",
}


def has_thought(text: str) -> bool:
    return any(opening in text or closing in text for opening, closing in _MARKS.items())


def without_thought(text: str) -> str:
    """The text after any thinking. Some templates open the thought themselves, so only its end is seen."""
    for closing in _MARKS.values():
        text = text.rpartition(closing)[2]
    text = text.strip()
    return "" if any(text.startswith(opening) or opening.startswith(text) for opening in _MARKS) else text


def open_thought(prompt: str) -> tuple[str, str]:
    """The marks of the thought that a template leaves open at the end of its prompt; empty if none."""
    return next((marks for marks in _MARKS.items() if prompt.rstrip().endswith(marks[0])), ("", ""))


def visible_pieces(on_text: Callable[[str], None]) -> Callable[[str], None]:
    """A callback that takes the text so far and passes on its new part, without any thinking."""
    shown = ""

    def show(so_far: str) -> None:
        nonlocal shown
        text = without_thought(so_far)
        if shown.startswith(text):  # nothing new, or a second try that has not caught up
            return
        on_text(text[len(shown) :] if text.startswith(shown) else f"\n{text}")
        shown = text

    return show
