import pytest

from emdb.errors import InputError
from emdb.query.english.subject import counted_thing, described, split_subject
from emdb.query.plan import make_plan
from emdb.query.properties import Form, Reach, Sense
from emdb.query.question import Question
from emdb.schemas.results import Answer, Evidence
from emdb.text.words import number_of

THINGS = ["A boat", "A tent"]
EARLIER = Answer("What do the lodges offer?", "Meals.", None, 0.9, True, (Evidence("v", 100, 110, ""),), None)


def plan(text, options=(), start_s=None, end_s=None, **context):
    return make_plan(Question.checked(text, options, start_s, end_s, **context), 600)


PLAIN = (Form.PROSE, Reach.ONE)
SUMMARY = (Form.SUMMARY, Reach.WHOLE)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("What colour is the kettle?", PLAIN),
        ("When the door opens, who comes in?", PLAIN),
        ("When the man opens the door what does he hold?", PLAIN),
        ("What does the video say about the overall budget?", PLAIN),
        ("What does the summary slide say?", PLAIN),
        ("What is the woman worried about?", PLAIN),
        ("Can you see what is on the wall?", PLAIN),
        ("Is there a dog? If so, what colour is it?", PLAIN),
        ("Which branch of physics does it belong to?", PLAIN),
        ("Where does she put the keys?", PLAIN),
        ("\u72ac\u306f\u4f55\u8272\u3067\u3059\u304b", PLAIN),
        ("what is " + "the clip " * 800 + "x", PLAIN),
        ("When does the chef taste the soup?", (Form.TIME, Reach.ONE)),
        ("skip to the part where they taste the soup", (Form.TIME, Reach.ONE)),
        ("\u00bfCu\u00e1ndo aparece el perro?", (Form.TIME, Reach.ONE)),
        ("Is there a man who sings?", (Form.WHETHER, Reach.ONE)),
        ("What is the total number of boats?", (Form.NUMBER, Reach.ONE)),
        ("Show me every time a kite appears.", (Form.TIME, Reach.EVERY)),
        ("When does she sneeze? List each time.", (Form.TIME, Reach.EVERY)),
        ("How many times does the bell ring?", (Form.NUMBER, Reach.EVERY)),
        ("Wie oft klingelt es?", (Form.NUMBER, Reach.EVERY)),
        ("List all the kinds of rock she mentions.", (Form.PROSE, Reach.SEVERAL)),
        ("Which tools does he use?", (Form.PROSE, Reach.SEVERAL)),
        ("Summarize what was decided about the budget", (Form.SUMMARY, Reach.SEVERAL)),
        ("Summarise the video.", SUMMARY),
        ("What is this video mainly about?", SUMMARY),
        ("Tell me about this video.", SUMMARY),
        ("Describe the video in detail", SUMMARY),
        ("What are the key points?", SUMMARY),
        ("What is the movie about?", SUMMARY),
        ("What's the plot?", SUMMARY),
        ("I missed the class. What does this lesson cover?", SUMMARY),
        ("De quoi parle cette vid\u00e9o ?", SUMMARY),
        ("What happens at 2:00?", (Form.PROSE, Reach.WHOLE)),
        ("Where does the video take place?", (Form.PROSE, Reach.WHOLE)),
        ("How does the video begin and end?", (Form.PROSE, Reach.ENDS)),
    ],
    ids=lambda value: str(value)[:60],
)
def test_reads_the_form_and_reach(text, expected):
    planned = plan(text)
    assert ((planned.form, planned.reach), planned.anchor, planned.contest) == (expected, None, None)


@pytest.mark.parametrize(
    ("text", "by"),
    [
        ("Which of the following is seen first?", "first"),
        ("Which of these is the first to appear?", "first"),
        ("Which of these is shown before all the others?", "first"),
        ("Which of these dishes does he cook first?", "first"),
        ("Which colour appears first?", "first"),
        ("Which one appears last in the video?", "last"),
        ("Of these, which turns up latest?", "last"),
        ("Which of these is never shown?", "absent"),
        ("Which object doesn't appear in the video?", "absent"),
        ("Which of these does not appear in the first 5 minutes?", "absent"),
        ("Which sport does nobody do?", "absent"),
        ("Which of these isn\u2019t shown?", "absent"),
        ("Which of these can be seen in the video?", "present"),
        ("Which is on screen the longest?", "longest"),
        ("Which of these gets the least screen time?", "shortest"),
        ("Which of these rivers is the longest?", None),
        ("What is the longest river according to the speaker?", None),
        ("Which team scores first?", None),
        ("What colour is the last car shown?", None),
        ("Which car is following the truck?", None),
        ("What does the guest order?", None),
        ("which " + "is in the video " * 400 + "x", None),
    ],
    ids=lambda value: str(value)[:60],
)
def test_the_timeline_decides_only_what_it_can(text, by):
    contest = plan(text, THINGS).contest
    assert (contest and contest.by) == by


@pytest.mark.parametrize(
    ("text", "by"),
    [
        ("Which happens first, the toast or the dance?", "first"),
        ("What comes later: the toast or the dance?", "last"),
        ("Does the toast happen before or after the dance?", "first"),
    ],
)
def test_rivals_can_be_named_in_the_question(text, by):
    contest = plan(text).contest
    assert (contest.by, contest.things) == (by, ["the toast", "the dance"])


@pytest.mark.parametrize(
    ("text", "side"),
    [
        ("What's on screen just before the harbour?", -1),
        ("Before the harbour, what do we see?", -1),
        ("Which clip precedes the harbour?", -1),
        ("What is the next scene after the harbour?", 1),
        ("Once the harbour scene is over, what do we see?", 1),
        ("the harbour is followed by what?", 1),
        ("the harbour shot finishes, and it switches to what?", 1),
        ("What comes between the harbour and the tent?", 1),
    ],
)
def test_reads_which_neighbour_of_which_scene_is_meant(text, side):
    anchor = plan(text).anchor
    assert (anchor.subject, anchor.side, anchor.past_cut) == ("the harbour", side, True)


def test_an_action_follows_the_counted_anchor_without_a_cut():
    planned = plan("What happens after the second goal?")
    assert (planned.anchor.subject, planned.anchor.nth, planned.anchor.past_cut) == ("the goal", 2, False)
    assert planned.in_context == "What happens after the second goal?"


@pytest.mark.parametrize("text", ["What is between the boat and the tent?", "Who follows the dog?"])
def test_a_place_is_no_anchor(text):
    assert plan(text).anchor is None


def test_the_end_is_a_leaning_for_a_thing_and_a_bound_without_one():
    assert (plan("What does the dog do at the end?").near, plan("What does the dog do at the end?").span) == (
        (590, 600),
        (350, 600),
    )
    assert plan("What happens at the end?").span == (590, 600)


@pytest.mark.parametrize("text", ["What else do they provide?", "and the price?", "Why?", "Who runs it?"])
def test_a_follow_up_takes_the_earlier_subject_and_place(text):
    planned = plan(text, after=EARLIER)
    assert ("lodges" in planned.subject, planned.near) == (True, (100, 110))
    assert planned.in_context.endswith(f"A: Meals.\nQ: {text}")


@pytest.mark.parametrize("text", ["What colour is the kettle?", "Summarise it", "Is there a giraffe?"])
def test_a_question_that_stands_alone_ignores_the_one_before(text):
    assert plan(text, after=EARLIER).earlier is None


def test_this_and_now_mean_the_playhead_and_other_questions_ignore_it():
    assert plan("What is happening here?", at_s=200).near == (200, 200)
    assert plan("What did she just say?", at_s=200).span == (180, 201)
    assert plan("What happens next?", at_s=200).span == (200, 225)
    for text in (
        "What colour is the kettle?",
        "What is this video about?",
        "Who wrote the music for this film?",
    ):
        assert plan(text, at_s=200).span == (0, 600)


def test_an_order_can_refer_to_a_list_in_the_question():
    planned = plan("In which order? (a) Rowing. (b) Camping. (c) Fishing.", ["(b)(a)(c)", "(c)(b)(a)"])
    assert planned.contest.entries == (("Camping", "Rowing", "Fishing"), ("Fishing", "Camping", "Rowing"))


def test_a_named_time_narrows_the_given_span_and_never_leaves_it():
    planned = plan("Who sings between 1:00 and 3:00?", start_s=90)
    assert planned.span == (90, 180)
    planned = plan("Who sings at 0:10?", start_s=90, end_s=100)
    assert planned.span == (90, 100)


def test_the_subject_is_the_question_without_its_asking():
    assert described("When does the video show a dog on a beach?") == "a dog on a beach"
    assert described("What kind of hat is on the peg?") == "hat is on the peg"
    assert described("Show me every time a kite appears.") == "a kite"
    assert split_subject("a dog on a beach") == ("a dog", "a beach")


@pytest.mark.parametrize(
    ("text", "sense"),
    [
        ("What does the guide say about bees?", Sense.SAID),
        ("Which risk does the narrator point out?", Sense.SAID),
        ("What is the speaker wearing?", Sense.SEEN),
        ("Can you tell me the colour?", Sense.SEEN),
        ("What does the sign say?", Sense.WRITTEN),
        ("What is the dog called?", Sense.TOLD),
        ("When is the dog shown?", Sense.SHOWN),
    ],
)
def test_reads_where_the_answer_can_lie(text, sense):
    assert plan(text).sense is sense


def test_reads_what_is_counted():
    assert counted_thing("How many wine glasses stand there?") == "wine glass"
    assert counted_thing("How many people enter?") == "person"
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
        (("What happens at 15:00?",), "after the video ends"),
    ],
)
def test_bad_questions_are_refused_by_cause(arguments, cause):
    with pytest.raises(InputError, match=cause):
        plan(*arguments)


def test_the_last_seconds_are_those_of_the_given_span():
    planned = plan("Who sings in the last 10 seconds?", end_s=100)
    assert planned.span == (90, 100)


def test_first_and_last_time_are_no_part_of_the_subject():
    first, last = plan("When does the dog first appear?"), plan("When is the dog seen for the last time?")
    assert (first.nth, first.subject, last.nth) == (1, "the dog", -1)
    assert plan("When was the last time I saw my keys?").nth == -1
    assert plan("When does the dog first bark?").nth == 1
    assert plan("When is the second goal?").nth == 2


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
    assert plan(text).span == span_s
