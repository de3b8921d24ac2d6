import pytest

from emdb.config.ask import AskSettings
from emdb.errors import InputError
from emdb.query.kinds import Kind
from emdb.query.phrasing import (
    asks_what_is_said,
    counted_thing,
    number_of,
    singular,
    split_subject,
    subject_of,
)
from emdb.query.plan import decompose
from emdb.query.question import Question

THINGS = ["A boat", "A tent"]


def plan(text, options=(), start_s=None, end_s=None):
    return decompose(None, Question.checked(text, options, start_s, end_s), 600, AskSettings())


@pytest.mark.parametrize(
    ("text", "options", "kind"),
    [
        ("What colour is the kettle?", (), Kind.MOMENT),
        ("When does the chef taste the soup?", (), Kind.WHEN),
        ("When the door opens, who comes in?", (), Kind.MOMENT),
        ("How many plates are on the shelf?", (), Kind.COUNT),
        ("Summarise the video.", (), Kind.OVERVIEW),
        ("What is this video mainly about?", (), Kind.OVERVIEW),
        ("What happens at 2:00?", (), Kind.OVERVIEW),
        ("What is shown just after the harbour?", (), Kind.SCENE_BESIDE),
        ("Before the campfire, what do we see?", (), Kind.SCENE_BESIDE),
        ("What does the chef do after the soup is shown?", THINGS, Kind.MOMENT),
        ("What colour is the last car shown?", THINGS, Kind.MOMENT),
        ("Which of the following is seen first?", THINGS, Kind.FIRST),
        ("Which one appears last in the video?", THINGS, Kind.LAST),
        ("Which of these is never shown?", THINGS, Kind.ABSENT),
        ("Which object doesn't appear in the video?", THINGS, Kind.ABSENT),
        ("Which of these can be seen in the video?", THINGS, Kind.PRESENT),
        ("Which is on screen the longest?", THINGS, Kind.LONGEST),
        ("What is the right order?", ["boat, then tent", "tent -> boat"], Kind.ORDER),
        ("What does the guest order?", ["Soup, bread", "Fish, rice"], Kind.MOMENT),
        ("What happens after the bell rings?", (), Kind.ACTION_BESIDE),
        ("Which car is following the truck?", THINGS, Kind.MOMENT),
        ("Is there a giraffe?", (), Kind.WHETHER),
        ("When the man opens the door what does he hold?", (), Kind.MOMENT),
        ("What happens in the video?", THINGS, Kind.OVERVIEW),
        ("Tell me about this video.", (), Kind.OVERVIEW),
        ("Where does the video take place?", (), Kind.OVERVIEW),
        ("What does the video say about the overall budget?", (), Kind.MOMENT),
        ("What does the summary slide say?", (), Kind.MOMENT),
        ("What is the longest river according to the speaker?", THINGS, Kind.MOMENT),
        ("Which of these does not appear in the first 5 minutes?", THINGS, Kind.ABSENT),
        ("Of these, which turns up latest?", THINGS, Kind.LAST),
        ("Which of these is the first to appear?", THINGS, Kind.FIRST),
        ("Which of these is shown before all the others?", THINGS, Kind.FIRST),
        ("Which of these dishes does he cook first?", THINGS, Kind.FIRST),
        ("Which team scores first?", THINGS, Kind.MOMENT),
        ("Which sport does nobody do?", THINGS, Kind.ABSENT),
        ("Which of these gets the least screen time?", THINGS, Kind.SHORTEST),
        ("What does she do after the bell rings?", THINGS, Kind.MOMENT),
        ("What is he holding before the race?", THINGS, Kind.MOMENT),
        ("What is the total number of boats?", (), Kind.COUNT),
        ("How does the video begin and end?", (), Kind.BOTH_ENDS),
        ("What best describes the video as a whole?", THINGS, Kind.OVERVIEW),
        ("Which of these isn\u2019t shown?", THINGS, Kind.ABSENT),
        ("Describe the video in detail", (), Kind.OVERVIEW),
        ("What are the key points?", (), Kind.OVERVIEW),
        ("What is the movie about?", (), Kind.OVERVIEW),
        ("What is the woman worried about?", (), Kind.MOMENT),
        ("Can you see what is on the wall?", (), Kind.MOMENT),
        ("Is there a dog? If so, what colour is it?", (), Kind.MOMENT),
        ("Is there a man who sings?", (), Kind.WHETHER),
        ("Show me what happens after the bell", (), Kind.ACTION_BESIDE),
        ("What is between the boat and the tent?", (), Kind.MOMENT),
        ("Who follows the dog?", (), Kind.MOMENT),
        ("What year is shown?", ["1990", "2004"], Kind.MOMENT),
        ("What did the man order in the cafe?", ["tea, cake", "coffee, toast"], Kind.MOMENT),
        ("Which colour appears first?", ["red", "blue"], Kind.FIRST),
        ("what is " + "the clip " * 800 + "x", THINGS, Kind.MOMENT),
        ("which " + "is in the video " * 400 + "x", THINGS, Kind.MOMENT),
        ("\u72ac\u306f\u4f55\u8272\u3067\u3059\u304b", (), Kind.MOMENT),
    ],
    ids=lambda value: str(value)[:60],
)
def test_tells_kinds_apart(text, options, kind):
    assert plan(text, options).kind is kind


@pytest.mark.parametrize(
    ("text", "side"),
    [
        ("What's on screen just before the harbour?", -1),
        ("Which clip precedes the harbour?", -1),
        ("What is the next scene after the harbour?", 1),
        ("Once the harbour scene is over, what do we see?", 1),
        ("the harbour is followed by what?", 1),
        ("the harbour shot finishes, and it switches to what?", 1),
        ("What comes between the harbour and the tent?", 1),
    ],
)
def test_reads_which_neighbour_of_which_scene_is_meant(text, side):
    planned = plan(text)
    assert (planned.kind, planned.subject, planned.side) == (Kind.SCENE_BESIDE, "the harbour", side)


def test_an_order_can_refer_to_a_list_in_the_question():
    planned = plan("In which order? (a) Rowing. (b) Camping. (c) Fishing.", ["(b)(a)(c)", "(c)(b)(a)"])
    assert planned.sequences == (("Camping", "Rowing", "Fishing"), ("Fishing", "Camping", "Rowing"))


def test_a_named_time_narrows_the_given_span_and_never_leaves_it():
    planned = plan("Who sings between 1:00 and 3:00?", start_s=90)
    assert (planned.start_s, planned.end_s) == (90, 180)
    planned = plan("Who sings at 0:10?", start_s=90, end_s=100)
    assert (planned.start_s, planned.end_s) == (90, 100)


def test_the_subject_is_the_question_without_its_asking():
    assert subject_of("When does the video show a dog on a beach?") == "a dog on a beach"
    assert subject_of("What kind of hat is on the peg?") == "hat is on the peg"
    assert split_subject("a dog on a beach") == ("a dog", "a beach")


def test_tells_what_is_said_from_who_says_it_and_from_writing():
    said = ["What does the guide say about bees?", "Which risk does the narrator point out?"]
    other = ["What is the speaker wearing?", "What does the sign say?", "Can you tell me the colour?"]
    assert [text for text in said + other if asks_what_is_said(text)] == said


def test_reads_what_is_counted():
    assert singular(counted_thing("How many wine glasses stand there?")) == "wine glass"
    assert singular(counted_thing("How many people enter?")) == "person"
    assert [number_of(text) for text in ("Twenty-one", "About 7", "None", "someone")] == [21, 7, 0, None]


def test_letters_that_the_user_typed_are_dropped():
    assert Question.checked("q", ["A. yes", "(b) no"], None, None).options == ("yes", "no")
    assert Question.checked("q", ["A. Lincoln", "G. Washington"], None, None).options[0] == "A. Lincoln"


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ((" ",), "empty"),
        (("q" * 9000,), "limit"),
        (("q", ["one"]), "two options"),
        (("q", ["x"] * 27), "limit"),
        (("q", ["x", ""]), "empty"),
        (("q", (), 20, 10), "span"),
        (("q", (), float("nan")), "span"),
        (("q", (), 700), "after the video ends"),
        (("What happens at 15:00?",), "after the video ends"),
    ],
)
def test_bad_questions_are_refused_by_cause(arguments, cause):
    with pytest.raises(InputError, match=cause):
        plan(*arguments)


def test_the_last_seconds_are_those_of_the_given_span():
    planned = plan("Who sings in the last 10 seconds?", end_s=100)
    assert (planned.start_s, planned.end_s) == (90, 100)


def test_first_and_last_time_are_no_part_of_the_subject():
    first, last = plan("When does the dog first appear?"), plan("When is the dog seen for the last time?")
    assert (first.side, first.subject, last.side) == (-1, "the dog", 1)
    assert plan("When was the last time I saw my keys?").side == 1
    assert plan("When does the dog first bark?").side == -1
    assert plan("When does the last runner finish?").side == 0


@pytest.mark.parametrize(
    ("text", "span_s"),
    [
        ("Who sings after 0:08 and before 0:16?", (8, 16)),
        ("who sings 8 seconds in", (7, 10)),
        ("Who sings two and a half minutes in?", (149, 152)),
        ("Who sings halfway through?", (295, 305)),
    ],
)
def test_reads_times_as_people_type_them(text, span_s):
    assert (plan(text).start_s, plan(text).end_s) == span_s


def test_a_neighbour_question_keeps_what_it_asks_for():
    assert plan("What text is shown after the logo?").text == "What text is shown here?"
    assert plan("What comes after the logo?").text == "What is shown here?"
