import pytest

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
    ],
)
def test_forms_of_a_word_match_in_any_language(word, other):
    assert coverage(word, other) == coverage(other, word) == 1


@pytest.mark.parametrize(("word", "other"), [("car", "care"), ("plan", "plant"), ("ipv4", "ipv4s")])
def test_words_that_only_begin_alike_do_not(word, other):
    assert coverage(word, other) == coverage(other, word) == 0
