"""The rounds in which a model calls more tools, until it calls `answer` or its budget is spent."""

from __future__ import annotations

import json
import re
from dataclasses import dataclass
from typing import cast

from emdb.config import ask as config
from emdb.errors import InputError
from emdb.models.language.conversation import Call, Message, NoToolsError, Prompt, Result
from emdb.models.runtime.usage import metered
from emdb.query.ask import arguments, prompts
from emdb.query.ask.citations import backed
from emdb.query.ask.context import Notes, QueryContext, Verdict
from emdb.query.ask.tools import Toolbox
from emdb.query.ask.writing import as_prompt
from emdb.query.findings import Span
from emdb.query.memory.notes import save_notes
from emdb.query.odds import logit, sigmoid
from emdb.query.question import LETTERS
from emdb.text.words import letters, shortened

_EXPLAINED_CHARS = 200


def call_tools(context: QueryContext, first: Notes) -> Verdict | None:
    """None where the model gives no answer through its tools. It then writes one from the first notes."""
    model, budget = context.library.models.answerer, context.budget
    calls = _Calls(Toolbox(context, model.sees_pictures, shown=[*first.entries, *first.moments]))
    offered = arguments.tools(names_videos=context.footage is None)
    overview = calls.toolbox.outline(arguments.Outline()) if context.footage else []
    evidence = ["\n\nA first search, unchecked:", *as_prompt(context, first, with_ends=True)]
    messages: list[Message] = [[*overview, *evidence, prompts.with_choices(context.question)]]
    wasted_rounds = 0
    with metered() as used:
        for spare_rounds in reversed(range(budget.rounds)):
            is_last = not spare_rounds or used.tokens >= budget.tokens
            if is_last:
                messages.append([prompts.ANSWER_NOW])
            try:
                turn = model.converse(
                    prompts.TOOL_RULES, messages, offered[-1:] if is_last else offered, budget.reply_tokens
                )
            except NoToolsError as error:
                context.note("reason", str(error))
                return None
            useful = calls.useful
            results = [
                Result(call, calls.reply(call, place, is_last)) for place, call in enumerate(turn.calls)
            ]
            wasted_rounds += useful == calls.useful
            if calls.verdict or is_last or wasted_rounds >= config.WASTED_ROUNDS:
                break
            messages += [turn, *results] if results else [turn, [prompts.USE_A_TOOL]]
    if not calls.verdict:
        context.note("reason", "the model's calls led to no answer")
    return calls.verdict


@dataclass
class _Calls:
    toolbox: Toolbox
    useful: int = 0
    verdict: Verdict | None = None

    def reply(self, call: Call, place: int, is_last: bool) -> Prompt:
        """What goes back to the model: the tool's result, or what was wrong with the call."""
        context = self.toolbox.context
        spelt = f"{call.name}({json.dumps(call.arguments, ensure_ascii=False, sort_keys=True)})"
        context.note("answer" if call.name == "answer" else "retrieve", shortened(spelt, _EXPLAINED_CHARS))
        try:
            if self.verdict or place >= config.CALLS_A_ROUND or (is_last and call.name != "answer"):
                raise InputError("there is no room for this call")
            if call.name == "answer" or call.arguments is None:
                self.verdict = _verdict(
                    self.toolbox, cast(arguments.Answer, arguments.checked(call.name, call.arguments))
                )
                return []
            parts = self.toolbox.call(call.name, call.arguments)
        except InputError as error:
            context.note("reason", f"refused: {error}")
            return [f"Error: {error}."]
        self.useful += 1
        return parts


def _verdict(toolbox: Toolbox, given: arguments.Answer) -> Verdict:
    """Raises InputError, for the model to read, where the answer cannot stand."""
    context, citations = toolbox.context, given.citations[: config.MAX_OCCURRENCES]
    noted = []
    for citation in citations:
        shown = [
            entry
            for entry in toolbox.shown
            if context.footage or entry.footage.video.video_id == citation.video
        ]
        if moment := backed(Span(*sorted((citation.start, citation.end))), citation.quote, shown):
            noted.append((moment.over(moment.span.within(context.question.span)), citation.shows))
    if given.found and not noted:
        raise InputError("cite a moment that a tool returned, or set found to false")
    text, choice = given.text.strip(), None
    if options := context.question.options:
        choice = _letter(text, options)
        text = options[LETTERS.index(choice)]
    elif given.found and not text:
        raise InputError("the answer's text is empty")
    if given.found and context.memories:
        save_notes(context.library, [(moment, shows) for moment, shows in noted if shows.strip()])
    bias, of_citations, of_stated = config.CALIBRATION["cited"]
    backed_share = len(noted) / len(citations) if given.found else 1.0
    confidence = sigmoid(bias + of_citations * backed_share + of_stated * logit(given.confidence))
    cited = [moment for moment, _ in noted] or toolbox.shown[:2]
    return Verdict(text or prompts.NOT_COVERED, given.found, confidence, tuple(cited), choice)


def _letter(text: str, options: tuple[str, ...]) -> str:
    lettered = dict(zip(LETTERS, options, strict=False))
    spelt = next((letter for letter, option in lettered.items() if letters(option) == letters(text)), None)
    named = re.match(r"\W*([A-Z])(?:\W*$|[.):])", text)
    if named and named[1] in lettered:
        return named[1]
    if spelt is None:
        raise InputError("give the letter of one choice as the text, even if it is a guess")
    return spelt
