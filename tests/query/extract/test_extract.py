import json

import pyarrow.parquet as pq
import pytest

import emdb
from emdb import InputError
from emdb.cli import main
from emdb.store.sql.saved import checked_name
from emdb.store.upkeep.checks import check_store
from tests.footage import make_video
from tests.scripted_rows import add_talk, scripted

FIELDS = "task, owner, due"
MEETING = [
    "Ana: Good morning, everyone. Let us start with the money.",
    "Ana: Could you send the revised budget?",
    "Raj: Yes, by Friday.",
    "Ana: The fence has to be painted as well.",
    "Raj: And I will order 200 chairs.",
    "Ana: So that is the budget on Friday, Raj. Thank you all for coming.",
]
BUDGET = {"task": "send the revised budget", "owner": "Raj", "due": "by Friday"}
CHATTER = [f"Raj: Remark number {number} is about the weather and nothing else." for number in range(30)]


@pytest.fixture
def script(monkeypatch):
    script = scripted(monkeypatch)
    script.rows["revised budget"] = [BUDGET]
    return script


@pytest.fixture
def talk(db, tmp_path):
    add_talk(db, tmp_path, "monday", MEETING)
    return db


def values(table):
    return [tuple(row.values())[3:-1] for row in table.to_pylist()]


def test_a_row_has_its_video_times_and_quote(talk, script):
    assert talk.extract(fields=FIELDS).to_pylist() == [
        {"video_id": "monday", "start_s": 4, "end_s": 12, **BUDGET, "quote": "\n".join(MEETING[1:3])}
    ]


def test_what_the_video_does_not_give_is_null_or_no_row(talk, script):
    script.doubted = ("start with the money",)
    script.rows["chairs"] = [
        {"task": "order 200 chairs", "owner": "Raj", "due": "next Tuesday"},
        {"task": "order 300 chairs", "owner": "Raj", "due": None},
        {"task": "oil the hinges", "owner": "Raj", "due": "Friday"},
        {"task": "paint the fence", "owner": "Ana", "due": "N/A"},  # she only raised it
        {"task": "money", "owner": None, "due": None},
        {"task": "budget", "owner": "Raj", "due": "Friday"},  # a recap
        {"task": ["chairs"]},
        "chairs",
    ]
    assert values(talk.extract(fields=FIELDS)) == [
        tuple(BUDGET.values()),
        ("paint the fence", None, None),
        ("order 200 chairs", "Raj", None),
    ]


def test_a_table_that_leads_with_speakers_is_asked_for_the_other_way_round(talk, script):
    script.plan = ("tasks", "owner")
    script.rows = {"fence": [{"owner": "Ana", "task": "paint the fence"}]}
    assert values(talk.extract(fields="owner, task")) == [(None, "paint the fence")]
    assert script.windows[-1].startswith("Fields: task, owner")


def test_the_field_that_names_a_row_need_not_come_first(talk, script):
    script.rows = {"chairs": [{"task": "order chairs", "owner": "Raj", "due": None}]}
    assert values(talk.extract(fields="due, owner, task")) == [(None, "Raj", "order chairs")]


def test_a_schema_gives_typed_columns(talk, script):
    script.rows = {"chairs": [{"item": "chairs", "count": "two hundred", "kind": "GOODS", "paid": False}]}
    kinds = {"count": {"type": "integer"}, "kind": {"enum": ["goods", "work"]}, "paid": {"type": "boolean"}}
    rows = talk.extract(schema={"properties": {"item": {}, **kinds}}, save="orders")
    assert values(rows) == [("chairs", 200, "goods", False)]
    assert talk.sql("FROM orders").equals(rows)


def test_lines_that_look_alike_on_a_screen_are_rows_apart(slides, script):
    servers = ["Root DNS Server", "TLD DNS Server", "192.1.1.1", "192.1.1.2"]
    db = slides(red=["Kinds of server", *servers])
    script.plan, script.rows = ("words", "server"), {"Kinds": [{"server": name} for name in servers]}
    rows = db.extract(fields="server")
    assert rows["server"].to_pylist() == rows["quote"].to_pylist() == servers


def test_a_rerun_is_free_and_a_new_video_costs_only_itself(talk, script, fake_models, tmp_path):
    first = talk.extract(fields=FIELDS)
    calls = fake_models.calls.copy()
    assert emdb.open(talk.path).extract(fields=FIELDS).equals(first)
    assert fake_models.calls == calls

    add_talk(talk, tmp_path, "tuesday", ["Kim: Raj will send the revised budget by Friday."])
    talk.tag("tuesday", "new")
    script.windows.clear()
    assert talk.extract(fields=FIELDS)["video_id"].to_pylist() == ["monday", "tuesday"]
    assert len(script.windows) == 1
    assert talk.extract(fields=FIELDS, tag="new")["video_id"].to_pylist() == ["tuesday"]
    assert talk.extract("mon", fields=FIELDS).equals(first)


def test_an_interrupted_run_resumes(db, script, tmp_path, monkeypatch):
    monkeypatch.setattr("emdb.config.extract.WINDOWS_AT_ONCE", 1)
    add_talk(db, tmp_path, "long", [*MEETING, *CHATTER, "Kim: I will book the hall."])
    script.rows["book the hall"] = [{"task": "book the hall", "owner": "Kim", "due": None}]

    def interrupt(prompt):
        if "hall" in prompt:
            raise KeyboardInterrupt

    script.before_reply = interrupt
    with pytest.raises(KeyboardInterrupt):
        db.extract(fields=FIELDS)
    assert values(db.extract(fields=FIELDS, stored_only=True)) == [tuple(BUDGET.values())]
    script.before_reply = None
    assert len(db.extract(fields=FIELDS)) == 2
    assert len(set(script.windows)) == len(script.windows) > 2


def test_a_reply_that_is_cut_off_is_asked_for_in_halves(talk, script, logged):
    script.before_reply = lambda prompt: (prompt.count("said:") > 3 or "chairs" in prompt) and '[{"task": "se'
    assert values(talk.extract(fields=FIELDS)) == [tuple(BUDGET.values())]
    assert ["monday at 0:16" in message for message in logged] == [True]


def test_a_saved_view_is_replaced_exported_and_dropped(talk, script, tmp_path):
    talk.extract(fields="decision", save="Actions")
    assert talk.sql("FROM actions").num_rows == 0
    rows = talk.extract(fields=FIELDS, save="actions")
    joined = "SELECT a.owner, duration_s > 0 AS ok FROM actions a JOIN videos USING (video_id), actions b"
    assert emdb.open(talk.path).sql(joined).to_pylist() == [{"owner": "Raj", "ok": True}]
    assert pq.read_table(talk.export(tmp_path / "views")[-1]).equals(rows)
    with pytest.raises(emdb.InputError, match=r"the views are .*actions"):
        talk.sql("FROM action")
    talk.drop_view("actions")
    with pytest.raises(emdb.InputError, match="no saved view"):
        talk.drop_view("actions")


@pytest.mark.parametrize("name", ["speech", "order", "action items", "x; SELECT 1", "../x", ""])
def test_a_bad_name_for_a_view_is_refused_before_any_work(db, name):
    with pytest.raises(emdb.InputError, match="view"):
        db.extract(fields=FIELDS, save=name)
    assert not db.path.exists()


def test_forgetting_a_video_erases_its_rows(talk, script):
    talk.extract(fields=FIELDS, save="actions")
    assert all(check.ok for check in check_store(talk._store))
    talk.forget("monday")
    talk.compact()
    assert talk.sql("FROM actions").num_rows == talk._store.tables.count("extractions") == 0
    assert not any(b"budget" in file.read_bytes() for file in talk.path.rglob("*") if file.is_file())


def test_a_camera_gives_a_row_for_each_object(db, script, fake_models, tmp_path):
    db.ingest(make_video(tmp_path / "camera.mp4", [("red", 6)]))
    script.plan = ("camera", "square")
    script.attributes = {
        "shape": ["kind"],
        "colour": ["look", "What colour is it?"],
        "seconds": ["duration"],
        "maker": ["unknown"],
    }
    fields = "shape, colour, seconds: number, maker"
    rows = db.extract(fields=fields)
    [(shape, colour, seconds, maker)] = values(rows)
    assert (shape, seconds, maker) == ("square", 6, None)
    [(_, question)] = db._models.narrator.shown
    assert question.startswith("What colour is it?") and colour.startswith("the scene is")
    assert rows["quote"].to_pylist() == [None]
    calls = fake_models.calls.copy()
    assert emdb.open(db.path).extract(fields=fields).equals(rows)
    assert fake_models.calls == calls


def test_what_tracks_cannot_tell_is_read_from_narratives(ingested, script):
    script.plan, script.rows = ("camera", "backdrop"), {"green": [{"backdrop": "green"}]}
    [row] = ingested.extract(fields="backdrop").to_pylist()
    assert (row["backdrop"], row["start_s"], row["quote"]) == ("green", 6, None)


def test_the_command_prints_a_table_csv_or_json(db, script, tmp_path, capsys):
    def cli(*args, code=0):
        with pytest.raises(SystemExit) as stop:
            main(["--db", str(db.path), "extract", *args])
        assert stop.value.code == code
        return capsys.readouterr()

    add_talk(db, tmp_path, "sheet", ["=SUM(B2:B9) adds up the column"])
    script.rows = {"SUM": [{"formula": "=SUM(B2:B9)"}]}
    assert cli("--fields", "formula").out.splitlines()[1].split()[:3] == ["sheet", "0:00-0:04", "=SUM(B2:B9)"]
    assert "sheet,0.0,4.0,'=SUM(B2:B9),,'=SUM" in cli("--fields", "formula, use", "--format", "csv").out
    assert json.loads(cli("sheet", "--fields", "formula", "--json").out)[0]["formula"] == "=SUM(B2:B9)"
    assert cli("--fields", "name", "--format", "csv").out == "video_id,start_s,end_s,name,quote\n"
    assert "Saved 1 row" in cli("--fields", "formula", "--save", "formulas").err
    assert "Dropped" in cli("--drop-view", "formulas").err
    assert "Give one of" in cli(code=2).err


@pytest.mark.weights
def test_the_real_model_fills_in_a_schema(tmp_path):
    db = emdb.open(tmp_path / "db", profile="cpu")
    lines = ["Welcome to the market.", "These pears cost three euros.", "We also sell fresh cod today."]
    add_talk(db, tmp_path, "market", lines)
    kinds = {"price": {"type": "number"}, "kind": {"enum": ["fruit", "fish"]}, "edible": {"type": "boolean"}}
    pears, cod = values(db.extract(schema={"properties": {"product": {}, **kinds}}))
    assert "pears" in pears[0] and pears[1:3] == (3, "fruit")
    assert "cod" in cod[0] and cod[1:3] == (None, "fish")


def test_a_view_name_is_judged_in_lower_case():
    with pytest.raises(InputError, match="cannot name a view"):
        checked_name("\u0130\u015fler")
