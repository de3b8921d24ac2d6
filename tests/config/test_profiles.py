import subprocess
import sys
import traceback

import pytest

from emdb.config.choices import read_choices
from emdb.config.profiles import LANGUAGE_ROLES, PROFILES, ROLES, Choices, Server
from emdb.errors import InputError

URL = "http://localhost:11434/v1"


@pytest.fixture
def read(tmp_path):
    def read(text, encoding="utf-8", **arguments):
        (tmp_path / "emdb.toml").write_bytes(text.encode(encoding))
        return read_choices(tmp_path, **arguments)

    return read


def test_every_profile_covers_every_role_and_a_server_built_database_opens_on_a_laptop():
    assert all(tuple(profile) == ROLES for profile in PROFILES.values())
    assert all(PROFILES["cpu"][role] == PROFILES["gpu"][role] for role in ("embedder", "text_embedder"))


def test_no_file_means_no_choices(tmp_path):
    assert read_choices(tmp_path / "new") == Choices()


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_roles_are_chosen_one_at_a_time(read, encoding):
    lines = ['profile = "gpu"', f'server = "{URL}"', 'model = "big"', "max_images = 4", "[roles]"]
    lines += ['narrator = "org/eyes"', 'reasoner = { model = "small" }']
    assert read("\r\n".join(lines), encoding) == Choices(
        "gpu",
        {
            "narrator": "org/eyes",
            "reasoner": Server(URL, "small", max_images=4),
            "answerer": Server(URL, "big", max_images=4),
        },
    )


def test_arguments_win_and_a_saved_key_goes_only_to_its_own_server(read):
    saved = f'profile = "gpu"\nserver = "{URL}"\nmodel = "big"\nkey_variable = "MINE"'
    assert read(saved, profile="cpu").profile == "cpu"
    assert read(saved, model="new").roles["answerer"] == Server(URL, "new", "MINE")
    other = read(saved, server="http://other/v1", model="new")
    assert other.roles == dict.fromkeys(LANGUAGE_ROLES, Server("http://other/v1", "new"))
    assert read(saved, roles={"narrator": "org/eyes"}).roles["narrator"] == "org/eyes"


def test_a_folder_in_the_file_is_relative_to_the_database(read, tmp_path):
    assert read('roles.embedder = "./mine"').roles["embedder"] == str(tmp_path / "mine")


def test_a_profile_that_names_a_reader_is_told_what_to_do(read, tmp_path):
    with pytest.raises(InputError, match=r"no reader role.*Remove it.*answerer") as caught:
        read('roles.reader = "google/flan-t5-large"')
    assert "emdb.toml" in str(caught.value)
    with pytest.raises(InputError, match="no reader role"):
        read_choices(tmp_path / "new", roles={"reader": "google/flan-t5-large"})


def test_only_rounds_and_checks_may_be_none(read):
    assert read("rounds = 0\nchecks = 0").budget == {"rounds": 0, "checks": 0}
    with pytest.raises(InputError, match="frames must be a whole number, 1 or more"):
        read("frames = 0")


def test_a_bare_host_gets_the_usual_path():
    assert Server("http://localhost:11434/", "m").address == URL


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ('profil = "cpu"', "Unknown key 'profil'"),
        ('api_key = "sk-secret"', "Unknown key 'api_key'"),
        ('profile = "fast"', "cpu, gpu, paper"),
        ("profile = [1]", "Unknown profile"),
        ('device = "sk-secret"', "Unknown device. Choose from: auto"),
        ('effort = "sk-secret"', "low, medium, high"),
        ('frames = "sk-secret"', "frames must be a whole number"),
        ("frames = true", "frames must be a whole number"),
        ("[roles]\nframes = 3", r"frames must come before \[roles\]"),
        ('roles.answerer = { max_images = "sk-secret" }', "roles.answerer.max_images must be a whole"),
        ('roles.answerer = ["sk-secret"]', "roles.answerer must be a hub name or a folder, or a table"),
        ("profile = cpu", "line 1"),
        ("roles = 3", "must be a table"),
        ('roles.narator = "x"', "Unknown role 'narator'"),
        ('roles.embedder = ""', "hub name or a folder"),
        ('roles.embedder = "a\\u0000"', "hub name or a folder"),
        (f'roles.embedder = {{ server = "{URL}", model = "m" }}', "hub name or a folder"),
        ('roles.narrator = { model = "m" }', "needs both"),
        ('roles.narrator = { url = "u" }', "Unknown server setting 'url'"),
        ('server = "ann:sk-secret@localhost:1"\nmodel = "m"', "server must be a URL"),
        ('server = "http://localhost:port"\nmodel = "m"', "server must be a URL"),
        (f'server = "{URL}"\nmodel = "m"\nkey_variable = "sk-secret"', "key_variable must be"),
        (f'server = "{URL}"\nmodel = "m"\nconcurrency = 0', "concurrency must be"),
        (f'server = "{URL}"\nmodel = "m"\ntimeout_s = nan', "timeout_s must be"),
    ],
)
def test_a_mistake_is_named_with_its_file(read, text, said):
    with pytest.raises(InputError, match=said) as caught:
        read(text)
    assert "emdb.toml" in str(caught.value)
    assert "sk-secret" not in "".join(traceback.format_exception(caught.value))


@pytest.mark.parametrize(
    "arguments",
    [{"server": URL}, {"model": "m"}, {"profile": ""}, {"roles": {"x": "y"}}, {"roles": {1: "y"}}],
)
def test_wrong_arguments_are_refused(tmp_path, arguments):
    with pytest.raises(InputError):
        read_choices(tmp_path, **arguments)


def test_a_role_may_be_given_as_a_path(tmp_path):
    assert read_choices(tmp_path, roles={"embedder": tmp_path}).roles == {"embedder": str(tmp_path)}


def test_pydantic_is_not_imported_when_nothing_is_chosen(tmp_path):
    code = "import sys, emdb; emdb.open(sys.argv[1], roles={}); print('pydantic' in sys.modules)"
    assert subprocess.check_output([sys.executable, "-c", code, tmp_path], text=True) == "False\n"
