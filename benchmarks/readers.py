"""Which kind of model best answers from a passage, and at what cost.

    python benchmarks/readers.py [--only NAME...]

A line of data/passages.jsonl has `passage`, `question`, and a `pattern` that a right answer matches. Where
the pattern is null the passage holds no answer, and the model must say so.
"""

import argparse
import json
import re
import time
from pathlib import Path

import torch
from transformers import AutoModelForQuestionAnswering, AutoTokenizer

from emdb.config.profiles import PROFILES, Choices
from emdb.models.registry import Models
from emdb.models.runtime import hub, tensors
from emdb.query.prompts import YES_NO

LONGEST_SPAN_TOKENS = 30


def emdb_reader(name):
    reader = Models(Choices("cpu", {"reader": name})).reader
    return lambda passage, question: reader.read(question, [passage])[0].text


def chat_model(name):
    model = Models(Choices("cpu", {"answerer": name})).answerer

    def answer(passage, question):
        # Offered a way out, such a model takes it every time. So whether there is an answer is asked apart.
        context = f"Passage: {passage}\nQuestion: {question}\n"
        [[yes, _]] = model.choose([[context, "Does the passage give the answer? Answer yes or no."]], YES_NO)
        return model.generate([[context, "Answer briefly, from the passage."]], 32)[0] if yes > 0.5 else ""

    return answer


def span_model(name):
    model = tensors.load_model(AutoModelForQuestionAnswering, name)
    tokenizer = AutoTokenizer.from_pretrained(hub.fetch(name))

    @torch.inference_mode()
    def answer(passage, question):
        inputs = tokenizer(question, passage, return_tensors="pt")
        output = model(**inputs)
        scores = (output.start_logits[0, :, None] + output.end_logits[0]).float()
        allowed = torch.ones_like(scores, dtype=torch.bool).triu().tril(LONGEST_SPAN_TOKENS)
        first, last = divmod(int(scores.masked_fill(~allowed, -torch.inf).argmax()), len(scores))
        return tokenizer.decode(inputs.input_ids[0, first : last + 1]) if first else ""  # 0 means none

    return answer


MODELS = {
    PROFILES["cpu"]["reader"]: emdb_reader,
    "google/flan-t5-base": emdb_reader,
    "deepset/roberta-base-squad2": span_model,
    PROFILES["cpu"]["answerer"]: chat_model,
    "HuggingFaceTB/SmolLM2-1.7B-Instruct": chat_model,
}


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--only", nargs="+", choices=MODELS, default=MODELS)
    lines = (Path(__file__).parent / "data/passages.jsonl").read_text(encoding="utf-8").splitlines()
    items = list(map(json.loads, lines))
    stated = [item for item in items if item["pattern"]]
    print("| model | answered | refused rightly | CPU-seconds a passage |\n|---|---|---|---|")
    for name in parser.parse_args().only:
        answer = MODELS[name](name)
        answer("It is warm.", "What is it?")  # loads the weights
        began_s = time.process_time()
        replies = [(item["pattern"], answer(item["passage"], item["question"])) for item in items]
        each_s = (time.process_time() - began_s) / len(items)
        right = sum(bool(re.search(pattern, reply, re.IGNORECASE)) for pattern, reply in replies if pattern)
        refused = sum(not reply for pattern, reply in replies if not pattern)
        print(
            f"| {name} | {right}/{len(stated)} | {refused}/{len(items) - len(stated)} | {each_s:.2f} |",
            flush=True,
        )


if __name__ == "__main__":
    main()
