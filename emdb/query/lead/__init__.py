"""Step 2 for a capable model: it calls the tools itself, in a bounded loop, and answers with citations."""

from __future__ import annotations

import json
from dataclasses import dataclass, replace
from typing import cast

from emdb.config import ask as config
from emdb.errors import InputError
from emdb.models.language.conversation import Call, Message, NoToolsError, Result
from emdb.models.runtime.usage import metered
from emdb.query import prompts
from emdb.query.inquiry import Draft, Inquiry
from emdb.query.lead import arguments
from emdb.query.lead.citations import drafted, from_words
from emdb.query.lead.toolbox import Parts, Toolbox
from emdb.query.properties import Form, Reach, Sense
from emdb.text.words import shortened

_EXPLAINED_CHARS = 200


def lead(inquiry: Inquiry) -> Draft | None:
    """None where the model has no tool calls, or cannot make them; the recipes then take over."""
    model, budget = inquiry.library.models.answerer, inquiry.budget
    search = _Search(Toolbox(inquiry, model.sees_pictures))
    offered = arguments.tools(names_videos=inquiry.footage is None)
    messages: list[Message] = [_opening(search.toolbox)]
    wasted = 0
    with metered() as used:
        for spare_rounds in reversed(range(budget.rounds)):
            is_last = not spare_rounds or used.tokens >= budget.tokens
            if is_last:
                messages.append([prompts.ANSWER_NOW])
            try:
                turn = model.converse(
                    prompts.LEAD, messages, offered[-1:] if is_last else offered, budget.reply_tokens
                )
            except NoToolsError as error:
                return _given_up(inquiry, str(error))
            if not turn.calls:
                return _in_words(search.toolbox, turn.text)
            useful = search.useful_calls
            results = [
                Result(call, search.reply(call, place, is_last)) for place, call in enumerate(turn.calls)
            ]
            wasted += useful == search.useful_calls
            if search.draft or is_last or wasted >= config.WASTED_ROUNDS:
                break
            messages += [turn, *results]
    return search.draft or _given_up(inquiry, "the model's calls led to no answer")


@dataclass
class _Search:
    toolbox: Toolbox
    useful_calls: int = 0
    draft: Draft | None = None

    def reply(self, call: Call, place: int, is_last: bool) -> Parts:
        """What goes back to the model: the tool's result, or what was wrong with the call."""
        inquiry = self.toolbox.inquiry
        spelt = f"{call.name}({json.dumps(call.arguments, ensure_ascii=False, sort_keys=True)})"
        inquiry.note("answer" if call.name == "answer" else "retrieve", shortened(spelt, _EXPLAINED_CHARS))
        try:
            if self.draft or place >= config.CALLS_A_ROUND or (is_last and call.name != "answer"):
                raise InputError("there is no room for this call")
            if call.name == "answer" or call.arguments is None:
                self.draft = drafted(
                    self.toolbox, cast(arguments.Answer, arguments.checked(call.name, call.arguments))
                )
                return []
            parts = self.toolbox.call(call.name, call.arguments)
        except InputError as error:
            inquiry.note("reason", f"refused: {error}")
            return [f"Error: {error}."]
        self.useful_calls += 1
        return parts


def _opening(toolbox: Toolbox) -> Parts:
    """The outline and a first search, then the question."""
    inquiry = toolbox.inquiry
    plan, parts = inquiry.plan, Parts()
    if inquiry.footage:
        parts += [*toolbox.outline(arguments.Outline()), "\n\n"]
    subject = " ".join(filter(None, [plan.subject, plan.anchor.subject if plan.anchor else ""]))
    if plan.reach is Reach.EVERY:
        sought = arguments.Occurrences(text=subject, start=plan.span.start_s)
        parts += ["Possible occurrences:\n", *toolbox.occurrences(sought)]
    elif subject and not plan.contest:
        frames = 0 if plan.sense in (Sense.SAID, Sense.TOLD) else config.FIRST_SEARCH_FRAMES
        anywhere = replace(
            inquiry, plan=replace(plan, subject=subject, query=plan.question.text, sense=Sense.ANY)
        )
        parts += ["A first search:\n", *toolbox.search_by(anywhere, frames)]
    elif inquiry.footage and plan.form is not Form.SUMMARY and not plan.contest:
        span = plan.near or plan.span
        parts += toolbox.read(arguments.Read(start=plan.span.start_s, end=plan.span.end_s))
        parts += toolbox.look(arguments.Look(start=span.start_s, end=span.end_s))
    return [*parts, prompts.to_lead(plan.question)]


def _in_words(toolbox: Toolbox, text: str) -> Draft | None:
    try:
        return drafted(toolbox, from_words(text))
    except InputError:
        return _given_up(toolbox.inquiry, "the model replied with no call and no citation")


def _given_up(inquiry: Inquiry, reason: str) -> Draft | None:
    inquiry.note("reason", f"gathering by recipe: {reason}")
    return None
