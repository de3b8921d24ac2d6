import json

import duckdb
import pytest

from emdb import InputError
from emdb.text.serialise import rows_of


def rows(columns):
    table = duckdb.connect().sql(f"SELECT {columns}").to_arrow_table()
    return json.loads(json.dumps(rows_of(table), allow_nan=False))


@pytest.mark.parametrize(
    ("expression", "value"),
    [
        ("'nan'::DOUBLE", None),
        ("'-inf'::FLOAT", None),
        ("0.9::FLOAT", 0.9),
        ("1.50", 1.5),
        ("12345678901234567890123::HUGEINT", 12345678901234567890123),
        ("'ab'::BLOB", "YWI="),
        ("DATE '2020-02-29'", "2020-02-29"),
        ("TIMESTAMP '2020-02-29 01:02:03'", "2020-02-29T01:02:03"),
        ("'2020-02-29 01:02:03.123456789'::TIMESTAMP_NS", "2020-02-29T01:02:03.123456789"),
        ("INTERVAL 90 SECOND", {"months": 0, "days": 0, "seconds": 90}),
        ("{'a': ['inf'::DOUBLE, 1], 'b': MAP {1: 'x'}}", {"a": [None, 1], "b": [[1, "x"]]}),
    ],
)
def test_every_type_becomes_valid_json(expression, value):
    assert rows(f"{expression} AS x") == [{"x": value}]


def test_columns_of_one_name_all_survive():
    assert rows("1 AS a, 2 AS a, 3 AS a_1, 4 AS a") == [{"a": 1, "a_2": 2, "a_1": 3, "a_3": 4}]


def test_a_date_beyond_the_calendar_says_what_to_do():
    with pytest.raises(InputError, match="cast its column to VARCHAR"):
        rows("'infinity'::DATE")
