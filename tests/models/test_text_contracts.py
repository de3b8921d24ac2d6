"""What every text embedder and reranker must do."""

import numpy as np
import pytest
import transformers as hf

from emdb.config.profiles import PROFILES
from emdb.models.text.tokens import Tokens, padded_ids, passage_tokens
from tests.models.samples import real

TEXTS = ["the puppy is barking", "", "taxes are due in april " * 200]


@pytest.mark.parametrize("name", ["bert", real("text_embedder")])
def test_texts_become_unit_rows_that_padding_does_not_change(load, name):
    embedder = load("text_embedder", name)
    rows = embedder.embed(TEXTS)
    assert rows.dtype == np.float32 and np.linalg.norm(rows, axis=1) == pytest.approx([1, 1, 1], abs=1e-4)
    assert embedder.embed(TEXTS[:1])[0] == pytest.approx(rows[0], abs=1e-4)
    assert len(embedder.embed([])) == 0


@pytest.mark.parametrize("name", ["cross_encoder", real("reranker")])
def test_each_text_gets_a_score_that_padding_does_not_change(load, name):
    reranker = load("reranker", name)
    scores = reranker.rerank("a dog", TEXTS)
    assert scores.shape == (3,) and len(set(scores)) == 3
    assert reranker.rerank("a dog", TEXTS[:1])[0] == pytest.approx(scores[0], abs=1e-3)
    assert reranker.rerank("dog " * 1000, TEXTS[2:]).shape == (1,)
    assert reranker.rerank("a dog", []).shape == (0,)


@pytest.mark.parametrize("name", [real("text_embedder")])
def test_a_paraphrase_is_nearest(load, name):
    query, *rows = load("text_embedder", name).embed(["a dog makes noise", *TEXTS])
    assert np.argmax(rows @ query) == 0


@pytest.mark.weights
@pytest.mark.parametrize("query", ["¿Cuándo se pagan los impuestos?", "税金の期限はいつですか"])
def test_another_language_finds_an_english_line(load, query):
    lines = ["The puppy is barking.", "Taxes are due in April.", "Lunch is at noon."]
    asked, *rows = load("text_embedder", PROFILES["cpu"]["text_embedder"]).embed([query, *lines])
    scores = load("reranker", PROFILES["cpu"]["reranker"]).rerank(query, lines)
    assert np.argmax(rows @ asked) == np.argmax(scores) == 1


@pytest.mark.parametrize("name", [real("reranker")])
def test_only_an_answer_has_positive_odds(load, name):
    answer, other = load("reranker", name).rerank("when are taxes due", ["Taxes are due in April.", TEXTS[0]])
    assert answer > 0 > other


def test_tokens_match_the_librarys_but_markers_stay_text(model_name):
    name, pairs = model_name("bert"), [("a dog", "it barks"), ("x", "y")]
    tokens = Tokens(name, 32)
    keys = ("input_ids", "attention_mask", "token_type_ids")
    expected = hf.AutoTokenizer.from_pretrained(name)(pairs, padding=True)
    assert [rows.tolist() for rows in tokens(pairs)] == [expected[key] for key in keys]
    assert tokens(["a [SEP] b"]).ids[0].tolist().count(102) == 1


@pytest.mark.weights
def test_siglips_quick_tokenizer_gives_what_its_slow_one_does():
    name, texts = PROFILES["cpu"]["embedder"], [*TEXTS, " two  spaces\n", "税金 \N{DOG} café 12", "a <eos> b"]
    assert padded_ids(name, 64)(texts).tolist() == Tokens(name, 64, pad_to_max=True)(texts).ids.tolist()


@pytest.mark.weights
@pytest.mark.parametrize("role", ["text_embedder", "reranker"])
def test_xlms_quick_tokenizer_gives_what_its_slow_one_does(role):
    name, texts = PROFILES["cpu"][role], [*TEXTS, " two  spaces\n", "税金 \N{DOG} Café 12 \U00013000 வரி"]
    quick, slow = passage_tokens(name, 32), Tokens(name, 32)
    for batch in (texts, [(query, text) for query in texts for text in texts]):
        assert [rows.tolist() for rows in quick(batch)] == [rows.tolist() for rows in slow(batch)]
    assert quick(["a </s> <pad> b"]).ids[0, 1:-1].min() > 3  # markers stay text
