import pyarrow.compute as pc
import pytest

from emdb.config.speech import SURE_SOUND_LIKENESS
from emdb.text.sounds import Term, terms_in


@pytest.mark.parametrize(
    ("word", "heard"),
    [
        ("heroku", "Hero Q"),
        ("grafana", "graph on a"),
        ("tailscale", "Tails Kale"),
        ("supabase", "super-base"),
    ],
)
def test_a_misheard_term_is_found_and_put_back(word, heard):
    text = f"Please ask about {heard} today."
    [(other, _), (likeness, mended)] = Term(word).heard_in(["Please ask about the weather today.", text])
    assert pc.match_substring_regex(text, Term(word).pattern, ignore_case=True).as_py()
    assert likeness >= SURE_SOUND_LIKENESS and mended == f"Please ask about {word} today."
    assert other < SURE_SOUND_LIKENESS


def test_only_rare_words_are_terms():
    assert terms_in("Who restarted Grafana (.*) on the 田中 server, Zoë?") == [Term("grafana")]
