import pytest

from emdb.errors import InputError
from emdb.text.files import read_text


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        ("ÀÉÎÕÜ ñ ß Ω ж 中 ع ☃", "utf-8"),
        ("\x1b[31mred\x1b]0;title\x07 é", "utf-8"),
        ("a+b-c +AGE- ~{ab~}", "utf-8"),
        ("What is in the café?", "utf-8-sig"),
        ("What is in the café?", "utf-16"),
        ("Où est passé le garçon à côté ?", "cp1252"),
        ("Привет, как дела? Всё хорошо.", "cp1251"),
        ("こんにちは、元気ですか", "shift_jis"),
    ],
)
@pytest.mark.parametrize("line_end", ["\r\n", "\r"])
def test_text_reads_the_same_however_it_was_saved(tmp_path, text, encoding, line_end):
    (tmp_path / "a.txt").write_text(f"{text}\nend\n", encoding, newline=line_end)
    assert read_text(tmp_path / "a.txt", 1000) == f"{text}\nend\n"


def test_bad_files_are_refused_by_name_and_cause(tmp_path):
    (tmp_path / "big").write_text("x" * 301)
    (tmp_path / "binary").write_bytes(bytes(range(256)))
    for name, cause in {"big": "limit of 300", "binary": "not a text file", "none": "No such file"}.items():
        with pytest.raises(InputError, match=f"{name}.*{cause}"):
            read_text(tmp_path / name, 300)
