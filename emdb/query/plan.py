"""Step 1: read the question once. After this only the models see its wording."""

from __future__ import annotations

from dataclasses import dataclass, replace

from emdb.config import ask as config
from emdb.config.limits import MAX_DURATION_S
from emdb.errors import InputError
from emdb.query import prompts
from emdb.query.english import context, order, properties
from emdb.query.english.borrowed import is_english, read_cue_words
from emdb.query.english.subject import (
    counted_thing,
    described,
    detectable,
    first_phrase,
    plainly,
    quoted_phrase,
    split_subject,
    without_asides,
)
from emdb.query.english.times import named_time
from emdb.query.findings import Span
from emdb.query.properties import Anchor, Contest, Form, Reach, Sense
from emdb.query.question import Question
from emdb.schemas.results import Answer
from emdb.text.timecodes import format_time
from emdb.text.words import shortened


@dataclass(frozen=True)
class Plan:
    question: Question
    query: str  # for finding words: the question without times and anchors
    subject: str  # for finding pictures; empty when any frame of the span will do
    span: Span
    reach: Reach = Reach.ONE
    form: Form = Form.PROSE
    sense: Sense = Sense.ANY
    hints: tuple[str, ...] = ()  # the options, where they describe the moment that is sought
    nth: int = 0  # which occurrence, from 1; -1 for the last, and 0 for the best
    near: Span | None = None  # where to look first, without ruling out the rest
    anchor: Anchor | None = None
    contest: Contest | None = None
    earlier: Answer | None = None  # the answer that this question follows up
    wants_more: bool = False  # than that answer gave
    counted: str = ""  # the thing to count
    over_time: bool = False  # count all that come by, not those in view at once
    about_position: bool = False
    about_cause: bool = False
    is_english: bool = True  # the reader and a small model that judges frames know no other language
    maybe_date: bool = False  # "when" may ask for a date that is said, not for a moment

    @property
    def cues(self) -> tuple[str, str, str]:
        """Eq. 1's question, object and scene."""
        return self.subject, *split_subject(self.subject)

    @property
    def named_object(self) -> str:
        """The object cue's first words, as a label for a detector."""
        return detectable(first_phrase(self.cues[1]))

    @property
    def in_context(self) -> str:
        """The user's own question, after the exchange that it follows up."""
        if not self.earlier or self.anchor:  # beside it, a small model would only repeat that answer
            return self.question.text
        gist = shortened(self.earlier.answer, config.EARLIER_CHARS)
        return prompts.after_exchange(self.question.text, self.earlier.question, gist)

    def __str__(self) -> str:
        end = f"to {format_time(self.span.end_s)}" if self.span.end_s < MAX_DURATION_S else "to the end"
        parts = [
            f"{self.form} from {self.reach}, in {self.sense}, from {format_time(self.span.start_s)} {end}"
        ]
        if sought := "; ".join(self.contest.things) if self.contest else self.subject:
            parts.append(f"seeking {sought}")
        if self.anchor:
            parts.append(f"{'after' if self.anchor.side > 0 else 'before'} {self.anchor.subject or 'that'}")
        if self.near:
            parts.append(f"first near {format_time(self.near.start_s)}")
        return ", ".join(parts)


def make_plan(question: Question, duration_s: float | None) -> Plan:
    """`duration_s` is None for a question about several videos, which share no timeline."""
    text = plainly(question.text)
    is_follow_up = question.after is not None and context.follows_up(text)
    text = context.without_lead_in(text)
    plan = Plan(question, text, "", question.span, is_english=is_english(text))
    if duration_s is not None:
        plan = _with_named_time(replace(plan, span=question.span.within(Span(0, duration_s))), duration_s)
    plan = _with_properties(plan, shares_timeline=duration_s is not None)
    if borrowed := read_cue_words(text):
        form, reach, sense = borrowed
        return replace(
            plan, form=form, reach=reach, sense=sense, subject="" if reach is Reach.WHOLE else text
        )
    if question.at_s is not None and plan.form is not Form.SUMMARY and context.may_point_here(text):
        if plan.form is not Form.TIME and not plan.contest and context.points_here(text, plan.subject):
            return _at_playhead(plan, question.at_s, context.side_of_last_answer(text))
        if plan.span.meets(here := Span(question.at_s, question.at_s)):
            plan = replace(plan, near=plan.near or here)
    if question.after and is_follow_up and plan.form is not Form.SUMMARY:
        return _following_up(plan, question.after, text)
    if question.at_s is not None and not plan.subject and (side := context.side_of_last_answer(text)):
        return _at_playhead(plan, question.at_s, side)
    return plan if not plan.anchor or plan.anchor.subject else replace(plan, anchor=None)


def _with_named_time(plan: Plan, duration_s: float) -> Plan:
    named = named_time(plan.query, *plan.span)
    if not named:
        # Beside a description, a time past the end may be a time of day. Alone it is a mistake.
        late = named_time(plan.query, 0, MAX_DURATION_S)
        if late and late.start_s >= duration_s and not described(late.rest):
            raise InputError(f"the question names a time after the video ends, at {format_time(duration_s)}")
        return plan
    span = Span(named.start_s, named.end_s)
    if named.is_loose and described(named.rest):
        reach = span.widened(config.EDGE_SHARE * plan.span.length_s).within(plan.span)
        return replace(plan, query=named.rest, near=span, span=plan.span if plan.question.options else reach)
    return replace(plan, query=named.rest, span=span)


def _with_properties(plan: Plan, *, shares_timeline: bool) -> Plan:
    text, options = plan.query, plan.question.options
    form = properties.form_of(text)
    sense = properties.sense_of(text, form)
    may_rank = shares_timeline and not (options and (sense.is_verbal or plan.span.length_s <= config.EDGE_S))
    contest = order.contest_of(text, plan.question.text, options) if may_rank else None
    if contest:
        return replace(plan, reach=Reach.SEVERAL, sense=sense, contest=contest)
    anchor, nth = None, 0
    if beside := order.anchor_of(text):
        anchor, text = beside
    if form is Form.TIME:
        nth, text = order.nth_of(text)
    subject = properties.topic_of(text) if form is Form.SUMMARY else described(text)
    if form in (Form.TIME, Form.NUMBER) and sense.is_verbal:  # the user's own quote is what to look for
        subject = quoted_phrase(text) or subject
    is_plain = form is Form.PROSE
    if options and form in (Form.TIME, Form.SUMMARY):
        form = Form.PROSE
    if not subject and not shares_timeline:
        subject = " ".join(options)
    reach = Reach.ONE if anchor and not subject else properties.reach_of(text, form, subject)
    return replace(
        plan,
        query=without_asides(text),
        subject="" if reach in (Reach.WHOLE, Reach.ENDS) else subject,
        reach=reach,
        form=form,
        sense=sense,
        hints=options if is_plain and subject else (),
        nth=nth,
        anchor=anchor,
        counted=counted_thing(text) if form is Form.NUMBER and reach is not Reach.EVERY else "",
        over_time=properties.counts_over_time(text),
        about_position=properties.asks_about_position(text),
        about_cause=properties.asks_why(text),
        maybe_date=form is Form.TIME and properties.may_ask_for_a_date(text),
    )


def _at_playhead(plan: Plan, at_s: float, side: int) -> Plan:
    """Words lead up to the playhead, where a picture is at it."""
    if plan.reach is Reach.EVERY:
        return plan
    if side:
        span = Span(*sorted((at_s, at_s + side * config.BESIDE_S)))
    else:
        span = Span(
            at_s - (config.JUST_SAID_S if plan.sense is not Sense.SEEN else 0), at_s + config.INSTANT_S
        )
    here = Span(at_s, at_s).within(plan.span)
    return replace(
        plan, span=span.within(plan.span), near=None if side else here, anchor=None, reach=Reach.WHOLE
    )


def _following_up(plan: Plan, earlier: Answer, text: str) -> Plan:
    """Look near the earlier answer, for this question's words and that one's."""
    before = make_plan(Question(earlier.question), None)
    cited = earlier.evidence[0] if earlier.found and earlier.evidence else None
    near = Span(cited.start_s, cited.end_s) if cited else None
    near = near if near and near.meets(plan.span) else None
    plan = replace(plan, earlier=earlier, near=plan.near or near, wants_more=context.wants_more(text))
    if near and (side := context.side_of_last_answer(text)):
        return replace(plan, reach=Reach.ONE, near=near, anchor=Anchor("", side))
    return replace(
        plan,
        subject=" ".join(filter(None, [plan.subject, before.subject])),
        reach=before.reach if plan.reach is Reach.WHOLE else plan.reach,
        sense=before.sense if plan.sense is Sense.ANY and before.sense.is_verbal else plan.sense,
        anchor=plan.anchor if plan.anchor and plan.anchor.subject else None,
    )
