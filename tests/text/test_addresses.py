"""Nothing here makes a connection."""

from datetime import timedelta

import pytest

from emdb import InputError
from emdb.text.addresses import Address, without_secrets
from emdb.text.durations import parse_duration


@pytest.mark.parametrize(
    ("typed", "shown"),
    [
        ("rtsp://admin:s3cret@cam.test:554/live", "rtsp://cam.test:554/live"),
        (" RTSP://admin:s3@cret:!@[::1]/a b\n", "rtsp://[::1]/a%20b"),
        ("rtsp://cam.test/m?channel=2&u=admin&p=s3cret", "rtsp://cam.test/m?channel=2&u=***&p=***"),
        (
            "rtsp://cam.test/user=a_password=s3_cret_channel=1.sdp",
            "rtsp://cam.test/user=***_channel=1.sdp",
        ),
        ("https://cam.test/x@2/a.m3u8?s3cret==#s3cret", "https://cam.test/x@2/a.m3u8?***"),
    ],
)
def test_an_address_is_shown_without_its_secrets(typed, shown):
    address = Address.checked(typed)
    assert address.shown == shown and "cret" not in repr(address) + address.words and "cret" in address.url
    assert "cret" not in without_secrets(f"unexpected argument ({typed.strip()})")


def test_a_password_is_escaped_once():
    for password in ("p@ss%2Fw", "p%40ss%2Fw"):
        assert Address.checked(f"rtsp://me:{password}@cam.test/").url == "rtsp://me:p%40ss%2Fw@cam.test/"


@pytest.mark.parametrize(
    "typed",
    [
        "rtsp://admin:123/s3cret@cam.test/live",
        "rtsp://admin:a@b#s3cret@cam.test",
        "rtsp://admin:s3cret",
        "admin:s3cret@cam.test/live",
        "file:///s3cret.m3u8",
        "rtsp://cam.test/s3cret\r\nCSeq: 1",
        "rtsp://cam.test/" + "s3cret" * 2000,
    ],
)
def test_a_bad_address_is_refused_without_being_quoted(typed):
    with pytest.raises(InputError) as refused:
        Address.checked(typed)
    assert "s3cret" not in str(refused.value)


def test_durations():
    typed = ["7d", "1.5H", "1h 30m", " 90 minutes ", "\uff12w", timedelta(seconds=5)]
    assert list(map(parse_duration, typed)) == [604_800, 5400, 5400, 5400, 1_209_600, 5]
    for wrong in ("7", "", "0d", "-1d", "1mo", "1,5h", "d", 7):
        with pytest.raises(InputError):
            parse_duration(wrong)
