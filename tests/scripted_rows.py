"""A fake model's part in `extract`: it replies with the rows that a test scripts for each line."""

import json
import wave
from dataclasses import dataclass, field

from emdb.query.extract import prompts
from tests.fakes import FakeLanguageModel, text_of


@dataclass
class Script:
    rows: dict = field(default_factory=dict)  # by words of a line, the rows that it gives
    plan: tuple = ("tasks", "task")
    attributes: dict = field(default_factory=dict)  # by field
    doubted: tuple = ()  # words of the lines that it says no to
    windows: list = field(default_factory=list)  # every prompt for rows
    before_reply: object = None  # called with each of those; what it returns is the reply

    def reply(self, prompt, primer):
        if primer is prompts.SOURCE:
            return json.dumps(self.plan)
        if primer is prompts.ATTRIBUTE:
            return json.dumps(self.attributes[prompt.partition(": ")[2].partition(" (")[0]])
        if self.before_reply and (reply := self.before_reply(prompt)):
            return reply
        self.windows.append(prompt)
        return json.dumps([row for words, rows in self.rows.items() if words in prompt for row in rows])


def scripted(monkeypatch):
    script, generate, choose = Script(), FakeLanguageModel.generate, FakeLanguageModel.choose

    def scripted_generate(self, asked, *arguments, primer=None, **options):
        if not any(primer is own for own in (prompts.SOURCE, prompts.ATTRIBUTE, prompts.ROWS)):
            return generate(self, asked, *arguments, primer=primer, **options)
        return [script.reply(text_of(prompt), primer) for prompt in self._count(asked)]

    def scripted_choose(self, asked, labels):
        if "Does this give" not in text_of(asked[0]):
            return choose(self, asked, labels)
        doubts = (any(words in text_of(prompt) for words in script.doubted) for prompt in self._count(asked))
        return [(0.3, 0.7) if is_doubted else (0.99, 0.01) for is_doubted in doubts]

    monkeypatch.setattr(FakeLanguageModel, "generate", scripted_generate)
    monkeypatch.setattr(FakeLanguageModel, "choose", scripted_choose)
    return script


def add_talk(db, folder, name, lines):
    """Ingest silence with a line of subtitles every four seconds. Each name gives another file."""
    path = folder / f"{name}.wav"
    with wave.open(str(path), "wb") as sound:
        sound.setparams((1, 2, 8000, 0, "NONE", ""))
        sound.writeframes(bytes(2 * 8000 * 4 * len(lines)) + name.encode() * 2)
    clocks = [f"00:{at_s // 60:02}:{at_s % 60:02},000" for at_s in range(0, 4 * len(lines) + 1, 4)]
    cues = (f"{clocks[place]} --> {clocks[place + 1]}\n{line}\n" for place, line in enumerate(lines))
    path.with_suffix(".srt").write_text("\n".join(cues), encoding="utf-8")
    db.ingest(path, only="speech")
    return path
