"""The OpenAI-compatible adapter against a stand-in server, and once against a real one."""

import json
import os
import socket
import subprocess
import sys
import threading
import time
import traceback
from concurrent.futures import ThreadPoolExecutor

import pytest

import emdb
from emdb.config import models as config
from emdb.config.profiles import PROFILES, Server
from emdb.errors import ModelError
from emdb.models.language.server.served import ServedModel
from emdb.models.roles import Label
from emdb.models.runtime.usage import metered
from tests.footage import make_video
from tests.models.samples import picture, plain, texture
from tests.models.stand_in import KEY, Fail, Say, StandIn, text_of
from tests.models.stand_in import serve as serve

SHOWN = [picture(plain("red")), "What is this?"]


def test_a_request_holds_the_key_and_the_turn_in_order(serve):
    model, server = serve(Say(" Red. "))
    assert model.generate([["At 0:01 ", "it shows ", *SHOWN]], 9) == ["Red."]
    (request,) = server.requests
    before, image, after = request["messages"][0]["content"]
    assert (before["text"], after["text"]) == ("At 0:01 it shows ", "What is this?")
    assert image["image_url"]["url"].startswith("data:image/jpeg;base64,/9j/")
    assert (request["auth"], request["max_tokens"], request["temperature"]) == (f"Bearer {KEY}", 9, 0)


def test_pictures_are_thinned_to_the_cap(serve):
    prompt = [part for index in range(6) for part in (str(index), picture(texture(index)))]
    model, server = serve(max_images=2)
    model.generate([prompt], 9)
    assert [part.get("text") for part in server.requests[0]["messages"][0]["content"]] == [
        "01",
        None,
        "234",
        None,
        "5",
    ]
    model, server = serve(max_images=0)
    model.generate([prompt], 9)
    assert server.requests[0]["messages"][0]["content"] == "012345"


@pytest.mark.parametrize(("cap", "sent"), [(2, "Frames: 1:<img>4:<img>Why?"), (0, "Frames: Why?")])
def test_a_label_goes_with_its_picture(serve, cap, sent):
    frames = [part for index in range(6) for part in (Label(f"{index}:"), picture(texture(index)))]
    model, server = serve(max_images=cap)
    model.generate([["Frames: ", *frames, "Why?"]], 9)
    assert text_of(server.requests[0]["messages"][0]) == sent
    assert (model.sees_pictures, model.can_think) == (cap > 0, True)


def test_each_thread_meters_its_own_requests_though_a_pool_sends_them(serve):
    model, _ = serve(Say(tokens=5, usage={"prompt_tokens": 20}))

    def spend(count):
        with metered() as whole:
            model.choose([SHOWN], "AB")
            with metered() as part:
                model.generate([SHOWN] * count, 9)
        return part.requests, part.tokens, whole.requests

    with ThreadPoolExecutor(2) as pool:
        assert list(pool.map(spend, [3, 6])) == [(3, 75, 4), (6, 150, 7)]


@pytest.mark.parametrize(
    "reply", [Say("12345678", tokens=None), Say("12345678", tokens=0, usage={"prompt_tokens": 0})]
)
def test_tokens_that_a_server_does_not_report_are_estimated(serve, reply):
    with metered() as usage:
        serve(reply)[0].generate([[SHOWN[0], "x" * 400]], 9)
    assert usage.tokens == config.PICTURE_TOKENS + 100 + 2


def test_requests_overlap_up_to_the_cap_across_threads(serve):
    meeting, flying, counts = threading.Barrier(3, timeout=30), [], []

    def echo(request):
        flying.append(request)
        counts.append(len(flying))
        meeting.wait()
        flying.pop()
        return Say(request["messages"][0]["content"])

    model, _ = serve(echo, concurrency=3)
    with ThreadPoolExecutor(2) as pool:
        replies = list(pool.map(lambda texts: model.generate([[text] for text in texts], 9), ["abcdef"] * 2))
    assert replies == [list("abcdef")] * 2 and max(counts) == 3


def test_busy_and_failing_servers_are_tried_again(serve):
    model, server = serve(Fail(429), Fail(500), Fail(503), Say("Fine."))
    assert model.generate([SHOWN], 9) == ["Fine."] and len(server.requests) == 4


def test_a_time_out_is_tried_again_and_then_named(serve, monkeypatch):
    monkeypatch.setattr(config, "SERVER_RETRIES", 1)
    release = threading.Event()
    model, server = serve(lambda _: release.wait(30) and Say(), timeout_s=0.3)
    with pytest.raises(ModelError, match="timeout_s"):
        model.generate([SHOWN], 9)
    release.set()
    assert len(server.requests) == 2


def test_a_server_that_is_down_is_named(monkeypatch):
    monkeypatch.setattr(config, "SERVER_RETRIES", 0)
    with socket.socket() as ours:
        ours.bind(("127.0.0.1", 0))  # bound, and not listening
        url = f"http://127.0.0.1:{ours.getsockname()[1]}/v1"
        with pytest.raises(ModelError, match=f"{url} cannot be reached"):
            ServedModel(Server(url, "m")).generate([SHOWN], 9)


@pytest.mark.parametrize("streamed", [False, True])
@pytest.mark.parametrize(
    ("fault", "said"),
    [
        (Fail(404, "model 'm' not found"), "has the model m"),
        (Fail(401, f"bad key {KEY}\n\x1b[2J"), "OPENAI_API_KEY"),
        (Fail(400, "m is not a multimodal model"), "max_images"),
        (Fail(400, "maximum context length is 4096"), "longer context"),
        (Fail(429), "lower concurrency"),
        (Fail(500), "500"),
        (Fail(307, headers={"Location": "/elsewhere"}), "307"),
        (Say(" \n"), "empty reply"),
        (Say("<think>hm", "length", 10**6), "empty reply"),
        (Say("A man walks. He", "length", 6), "cut its reply short"),
        (Say("A man walks. He", "length", None), "cut its reply short"),
        (Say("A man", "content_filter"), "content_filter"),
        (Say("A man walks.", "content_filter: RECITATION"), "recitation"),
        (Say("A man walks.", "SAFETY"), "safety"),
        (Say("A man walks.", "a reason of next year"), "stopped its reply"),
        ("<html>a login page</html>", "OpenAI API|broke off"),
        ('{"choices": []}', "OpenAI API|broke off"),
        ('{"choices": [', "OpenAI API|broke off"),
    ],
)
def test_a_fault_is_one_line_that_names_the_server_and_not_the_key(serve, fault, said, streamed):
    model, server = serve(fault)
    with pytest.raises(ModelError, match=said) as caught:
        model.generate([SHOWN], 40, [].append if streamed else None)
    assert server.url in str(caught.value) and str(caught.value).isprintable()
    assert KEY not in "".join(traceback.format_exception(caught.value))
    assert {request["path"] for request in server.requests} == {"/v1/chat/completions"}


@pytest.mark.parametrize("headers", [{}, {"Content-Length": "99999"}])
def test_a_stream_that_breaks_off_is_no_reply(serve, headers):
    model, server = serve(Say("A man walks. He", finish=None, stream_headers=headers))
    with pytest.raises(ModelError, match=server.url):
        model.generate([SHOWN], 40, [].append)


def test_a_reply_that_used_all_its_tokens_keeps_whole_sentences(serve):
    model, _ = serve(Say("A man walks. He", "length", 6))
    assert model.generate([SHOWN], 6) == ["A man walks."]


@pytest.mark.parametrize(
    "first",
    [
        Say("<think>Well", "length", 9),
        Say("", "length", 9, reasoning="Well"),
        Say("", "length", 0),  # Gemini, which may not report its thought
        Say("The", "length", 1),
        Say("The", "length", 1, usage={"prompt_tokens": 10, "total_tokens": 26}),
        Fail(400, "Could not finish the message because max_tokens or model output limit was reached."),
    ],
)
def test_a_thinking_model_is_given_room_and_its_thoughts_are_dropped(serve, first):
    model, server = serve(first, Say("<think>Well, A?</think>\n\nB it is."))
    assert model.choose([SHOWN], "AB")[0].argmax() == 1
    pieces = []
    assert model.generate([SHOWN], 9, pieces.append) == ["".join(pieces)] == ["B it is."]
    assert [request["max_tokens"] > 1000 for request in server.requests] == [False, True, True]


@pytest.mark.parametrize(
    ("opening", "closing"),
    [
        ("[THINK]", "[/THINK]"),
        ("<thought>", "</thought>"),
        ("<|channel>thought", "<channel|>"),
        ("", "</think>"),
    ],
)
def test_a_thought_is_dropped_whatever_marks_it(serve, opening, closing):
    assert serve(Say(f"{opening}A or B?{closing} B"))[0].generate([SHOWN], 9) == ["B"]


@pytest.mark.parametrize("ending", [[], [{"<|return|>": 1}]])
@pytest.mark.parametrize("reasoning", ["A or B?", None])
def test_the_log_probabilities_of_a_thought_are_passed_over(serve, reasoning, ending):
    thought = [{"A": 0.9, "B": 0.1}, {" or": 1}, {" B": 0.2, " A": 0.8}, {"?": 1}, {"<|end|>": 1}]
    model, _ = serve(Say("B", reasoning=reasoning, steps=[*thought, {"B": 0.7, "A": 0.3}, *ending]))
    assert model.choose([SHOWN], "AB")[0] == pytest.approx([0.3, 0.7])


def test_log_probabilities_of_the_thought_alone_leave_the_text_to_be_read(serve):
    model, _ = serve(Say("B", reasoning="A?", steps=[{"A": 0.9, "B": 0.1}, {"?": 1}]))
    assert model.choose([SHOWN], "AB")[0] == pytest.approx([0.1, 0.9])


def test_log_probabilities_are_read_where_the_answer_is_given(serve):
    steps = [{"C": 0.9, "B": 0.1}, {" is washing dishes, so the answer is": 1}, {" B": 0.8, " A": 0.2}]
    model, _ = serve(Say("C is washing dishes, so the answer is B", steps=steps))
    assert model.choose([SHOWN], "ABC")[0] == pytest.approx([0.2, 0.8, 0])


def test_geminis_refusal_of_log_probabilities_is_understood(serve):
    model, server = serve(Fail(400, "Logprobs is not enabled for models/m"), Say("B"))
    assert model.choose([SHOWN], "AB")[0] == pytest.approx([0.1, 0.9])
    assert "logprobs" not in server.requests[1]


def test_choices_come_from_log_probabilities(serve):
    model, _ = serve(Say("Yes", odds={"Yes": 0.5, " yes": 0.1, "The": 0.2, "No": 0.2}))
    assert model.choose([SHOWN], ["Yes", "No"])[0] == pytest.approx([0.75, 0.25])


@pytest.mark.parametrize(
    ("text", "label"),
    [
        ("B", "B"),
        ("A", "A"),
        ("**(C)** a cat", "C"),
        ("Answer: B", "B"),
        ("A dog, so I pick C.", "C"),
        ("A is right", "A"),
        ("C is washing dishes, so the answer is B.", "B"),
        ("C washes dishes. B", "B"),
        ("C is right, not B.", "C"),
        ("B. The answer is not A.", "B"),
        ("B. The other option is A.", "B"),
        ("I see a cat, so the answer is no.", "No"),
        ("no, it is not", "No"),
        ("With no doubt, Yes", "Yes"),
    ],
)
def test_without_log_probabilities_the_text_is_read(serve, text, label):
    labels = ["A", "B", "C", "I", "Yes", "No"]
    (row,) = serve(Say(text))[0].choose([SHOWN], labels)
    assert row[labels.index(label)] == pytest.approx(config.SERVER_TEXT_CONFIDENCE)


def test_text_that_names_no_label_makes_them_equal_with_one_warning(serve, logged):
    model, server = serve(Say("Hard to say."), concurrency=1)
    assert model.choose([SHOWN, SHOWN], "AB").tolist() == [[0.5, 0.5]] * 2
    assert [server.url in message for message in logged] == [True]


def test_options_that_a_server_refuses_are_left_out_from_then_on(serve):
    refusals = ["logprobs is not supported", "Use max_completion_tokens instead", "Unsupported: temperature"]
    model, server = serve(*(Fail(400, refusal) for refusal in refusals), Say("B"))
    for _ in range(2):
        assert model.choose([SHOWN], "AB")[0].argmax() == 1
    assert len(server.requests) == 5
    assert server.requests[-1].keys() == {"model", "messages", "max_completion_tokens", "path", "auth"}


def test_credentials_in_a_url_are_sent_and_never_shown():
    with StandIn(Fail(401, "ann:hunter2 and token77 are wrong")) as server:
        choice = Server(server.url.replace("//", "//ann:hunter2@") + "?key=token77", "m")
        with pytest.raises(ModelError) as caught:
            ServedModel(choice).generate([SHOWN], 9)
    assert server.requests[0]["auth"] == "Basic YW5uOmh1bnRlcjI="
    assert server.requests[0]["path"].endswith("?key=token77")
    assert not any(secret in f"{caught.value} {choice!r}" for secret in ("hunter2", "token77"))


def test_a_failed_reply_is_not_remembered_and_each_model_keeps_its_own_memories(ingested, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", KEY)

    def ask(model):
        db = emdb.open(ingested.path, server=server.url, model=model)
        return db.ask("colours", "When is it green?", preset="no-reasoning")

    def cut_narratives_short(request):
        return Say("It is", "length", 2) if "<img>" in text_of(request["messages"][0]) else Say("green")

    with StandIn(cut_narratives_short) as server:
        with pytest.raises(ModelError, match="cut its reply short"):
            ask("one")
        assert ingested.sql("SELECT * FROM memories").num_rows == 0
        server.script = [Say("Yes, green.")]
        built = [ask(model).stats.memories_built for model in ("one", "two", "one")]
    assert built[0] == built[1] > 0 == built[2]
    assert not any(KEY.encode() in file.read_bytes() for file in ingested.path.rglob("*") if file.is_file())


@pytest.fixture
def real_server(tmp_path):
    from emdb.models.runtime import hub, tensors

    with socket.socket() as spare:
        spare.bind(("127.0.0.1", 0))
        port = spare.getsockname()[1]
    # The model's default of 13 large tiles a frame would take a CPU minutes.
    changes = {
        "preprocessor_config.json": {"do_image_splitting": False, "max_image_size": {"longest_edge": 256}},
        "processor_config.json": {"image_seq_len": 16},
        "config.json": {"use_cache": True},
    }
    folder = tmp_path / "smolvlm"
    folder.mkdir()
    for file in hub.fetch(PROFILES["cpu"]["narrator"]).iterdir():
        if file.name in changes:
            (folder / file.name).write_text(json.dumps(json.loads(file.read_text()) | changes[file.name]))
        else:
            (folder / file.name).symlink_to(file)
    command = [sys.executable, "-m", "transformers.cli.transformers", "serve", str(folder)]
    command += ["--host", "127.0.0.1", "--port", str(port), "--dtype", str(tensors.dtype()).split(".")[1]]
    offline = {**os.environ, "HF_HUB_DISABLE_UPDATE_CHECK": "1", "HF_HUB_OFFLINE": "1"}
    deadline_s = time.monotonic() + 180
    with subprocess.Popen(command, env=offline) as process:
        try:
            while True:
                assert process.poll() is None
                assert time.monotonic() < deadline_s, "the server did not start"
                with socket.socket() as knock:
                    if knock.connect_ex(("127.0.0.1", port)) == 0:
                        break
                time.sleep(0.2)
            yield f"http://127.0.0.1:{port}/v1", str(folder)
        finally:
            process.kill()


@pytest.mark.weights
def test_a_real_server_narrates_reasons_and_answers(real_server, db, tmp_path):
    url, model = real_server
    db.ingest(make_video(tmp_path / "red.mp4", [("red", 1)]))
    served = emdb.open(db.path, server=url, model=model)
    answer = served.ask("red", "Is the background red or blue?", ["blue", "red"])
    assert answer.choice == "B"
    served.remember("red")
    (memory,) = db.sql("SELECT narrative, model FROM memories").to_pylist()
    assert "red" in memory["narrative"].lower() and memory["model"] == f"{model} at {url}"
