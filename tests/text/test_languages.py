import pytest

from emdb.text.languages import language_of

ENGLISH = [
    f"In part {n} of this lecture we will see how a name is turned into an address." for n in range(12)
]
SPANISH = [f"En la parte {n} vamos a hablar de la historia de la ciudad y de su gente." for n in range(12)]


@pytest.mark.parametrize(
    ("lines", "language"),
    [
        (ENGLISH, "en"),
        ([*SPANISH, ENGLISH[0], *["Thanks for watching, and see you next time!"] * 50], "es"),
        (["今天我们来讨论一下计算机网络的问题。"], "zh"),
        ([], None),
        (["Okay."], None),
        (["♪ ♪ ♪"] * 30, None),
        (ENGLISH + SPANISH, None),
        (["Thank you.", "Merci.", "Gracias.", "ご視聴", "Спасибо", "you", "Bye."], None),
        (["asdf qwer zxcv hjkl uiop vbnm rtyu fghj"], None),
    ],
)
def test_a_language_is_named_only_when_it_is_clear(lines, language):
    assert language_of(lines) == language
