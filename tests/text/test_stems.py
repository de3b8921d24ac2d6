import pytest

from emdb.query.memory.objects import is_named
from emdb.text.words import coverage


@pytest.mark.parametrize(
    ("word", "other"),
    [
        ("dog", "dogs"),
        ("city", "cities"),
        ("run", "running"),
        ("children", "child"),
        ("Zeitung", "Zeitungen"),
        ("hablamos", "hablar"),
        ("книга", "книги"),
        ("informação", "informações"),
        ("βιβλία", "βιβλίο"),
        ("україні", "україна"),
        ("talossa", "talon"),
        ("könyvek", "könyvet"),
        ("학교에서는", "학교에서"),
        ("ספרים", "ספרי"),
    ],
)
def test_forms_of_a_word_match_in_any_language(word, other):
    assert coverage(word, other) == coverage(other, word) == 1


@pytest.mark.parametrize(
    ("word", "other"),
    [
        ("car", "care"),
        ("plan", "plant"),
        ("ipv4", "ipv4s"),
        ("organs", "organization"),
        ("animals", "animation"),
    ],
)
def test_words_that_only_begin_alike_do_not(word, other):
    assert coverage(word, other) == coverage(other, word) == 0


def test_a_label_is_named_by_its_noun_or_plural_alone():
    named = [
        ("bus", "two buses"),
        ("knife", "sharp knives"),
        ("person", "some women"),
        ("teddy bear", "bears"),
    ]
    unnamed = [("train", "training"), ("person", "a personal computer"), ("bowl", "bowling")]
    assert [is_named(*pair) for pair in named + unnamed] == [True] * 4 + [False] * 3
