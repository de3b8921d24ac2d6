import json

import pytest

from emdb import InputError
from emdb.query.extract.fields import Field, Table, read_table
from emdb.query.extract.rows import typed

ROW = {
    "type": "object",
    "properties": {
        "item": {"type": "string", "description": "what is sold"},
        "price": {"anyOf": [{"type": "number"}, {"type": "null"}]},
        "size": {"$ref": "#/$defs/size"},
        "sold": {"type": ["boolean", "null"]},
    },
}
DEFINITIONS = {"$defs": {"size": {"enum": ["small", "large", None]}, "row": ROW}}
LIST = {"type": "array", "items": {"$ref": "#/$defs/row"}}
FIELDS = (
    Field("item", "what is sold"),
    Field("price", type="number"),
    Field("size", choices=("small", "large")),
    Field("sold", type="boolean"),
)


@pytest.mark.parametrize(
    "fields", ["task, owner, due date", " task;owner ;due  date,", '"task"\r\n"owner"\r\n"due date"']
)
def test_fields_are_read_however_they_are_parted(fields):
    assert read_table(fields, None) == read_table(["task", "owner", "due date"], None)


def test_a_field_may_have_a_description_or_a_type():
    table = read_table("item: what is sold, price: number, shop (its name, or its street)", None)
    assert table.fields == (*FIELDS[:2], Field("shop", "its name, or its street"))
    assert read_table(None, {"item": "what is sold", "price": "number"}).fields == FIELDS[:2]


@pytest.mark.parametrize("schema", [ROW, LIST, {"type": "object", "properties": {"rows": LIST}}])
@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_schema_is_of_a_row_or_of_a_list_of_rows(schema, encoding, tmp_path):
    (file := tmp_path / "schema.json").write_text(json.dumps(schema | DEFINITIONS), encoding)
    assert read_table(None, file) == Table(FIELDS)


@pytest.mark.parametrize(
    ("fields", "schema", "cause"),
    [
        (None, None, "either fields"),
        ("task", ROW, "either fields"),
        (" , ", None, "1 to 30 fields"),
        (",".join(map(str, range(31))), None, "1 to 30 fields"),
        ("task, Task", None, "named twice"),
        ("task, Quote", None, "has the column quote"),
        ("ta\x1bsk", None, "not a field's name"),
        ("task: " + "long " * 200, None, "shorten"),
        (None, {"type": "object"}, "no .properties"),
        (None, {"properties": {"tags": {"type": "array"}}}, "'tags' has the type"),
        (None, {"properties": {"a": {"$ref": "other.json#/a"}}}, "same file"),
        (None, {"properties": {"a": {"$ref": "#/properties/a"}}}, "same file"),
        (None, __file__, "is not JSON .line 1"),
        (None, "absent.json", "cannot be read"),
    ],
)
def test_a_bad_table_is_refused_with_its_cause(fields, schema, cause):
    with pytest.raises(InputError, match=cause):
        read_table(fields, schema)


@pytest.mark.parametrize(
    ("text", "language", "number"),
    [
        ("forty thousand euros", "en", 40_000),
        ("$1,250.50", "en", 1250.5),
        ("3.141", "en", 3.141),
        ("2.500 Euro", "de", 2500),
        ("4,5 Prozent", "de", 4.5),
        ("1.5 million", "en", 1_500_000),
        ("40k", "en", 40_000),
        ("-12GB", "en", -12),
        ("$1.2M", "en", 1_200_000),
        ("3 bn", "en", 3e9),
        ("$.99", "en", 0.99),
        ("about -$5", "en", -5),
        ("minus five degrees", "en", -5),
        ("half a million", "en", None),
        ("5 to 10", "en", None),
        ("10:30", "en", None),
        ("lots", "en", None),
    ],
)
def test_a_number_is_read_from_the_videos_words(text, language, number):
    assert typed(Field("amount", type="number"), text, language) == number
