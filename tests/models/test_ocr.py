import numpy as np
import pytest
from PIL import Image, ImageDraw, ImageFont

from emdb.ingest.stages.screenfuls import in_reading_order

pytestmark = pytest.mark.weights


@pytest.fixture(scope="module")
def reader():
    from emdb.models.vision.ocr import RapidOcr

    return RapidOcr()


def page(size, *lines, font_size=24):
    image = Image.new("RGB", size, "white")
    for place, words in lines:
        ImageDraw.Draw(image).text(place, words, "black", font_size=font_size)
    return np.asarray(image)


def slide(last_line):
    return page((640, 360), ((20, 20), "Train times"), ((500, 22), "Page 12"), ((20, 210), last_line))


def test_only_what_changed_is_searched_and_read_again(reader, monkeypatch):
    seen = []

    def read(last_line):
        return in_reading_order(reader.read(slide(last_line), seen))

    assert read("Leaves at 10:45") == ["Train times Page 12", "Leaves at 10:45"]
    recognise, crops = reader._recognise, []
    detect, regions = reader._detect, []
    monkeypatch.setattr(reader, "_recognise", lambda crop: crops.append(crop) or recognise(crop))
    monkeypatch.setattr(reader, "_detect", lambda *args: regions.append(args[1]) or detect(*args))
    assert read("Leaves at 10:46") == ["Train times Page 12", "Leaves at 10:46"]
    assert len(crops) == 1 and sum(region.area for region in regions) < 640 * 360 / 4
    assert read("Leaves at 10:46 on Sunday")[1] == "Leaves at 10:46 on Sunday"
    assert read("") == ["Train times Page 12"]
    assert read("Leaves at 10:45")[1] == "Leaves at 10:45"


@pytest.mark.parametrize(
    ("size", "font_size"), [((3840, 2160), 14), ((1080, 1920), 12), ((176, 144), 11), ((1280, 720), 150)]
)
def test_text_is_read_at_any_size_in_a_frame_of_any_size(reader, size, font_size):
    image = page(size, ((size[0] // 9, size[1] // 2), "Invoice 4471"), font_size=font_size)
    assert in_reading_order(reader.read(image)) == ["Invoice 4471"]


def test_text_that_moves_is_read(reader):
    [line] = reader.read(
        page((640, 360), ((90, 90), "Directed by")), [], [np.full((360, 640), 255, np.uint8)]
    )
    assert (line.text, line.is_still) == ("Directed by", False)


def in_dejavu(words):
    try:
        font = ImageFont.truetype("DejaVuSans.ttf", 30)
    except OSError:
        pytest.skip("needs the DejaVu fonts")
    image = Image.new("RGB", (640, 120), "navy")
    ImageDraw.Draw(image).text((30, 40), words, "white", font)
    return np.asarray(image)


@pytest.mark.parametrize(
    ("language", "words"), [("rus", "Версия Python вышла"), ("ell", "Καλημέρα σε όλους")]
)
def test_another_script_is_read_by_tesseract_or_else_reported(reader, monkeypatch, language, words):
    image = in_dejavu(words)
    with monkeypatch.context() as patch:
        patch.setattr(reader._tesseract, "languages", [])
        assert "" in [line.text for line in reader.read(image)]
    if language not in reader._tesseract.languages:
        pytest.skip(f"needs Tesseract with {language}")
    assert [line.text for line in reader.read(image)] == [words]


@pytest.mark.parametrize("shape", [(180, 320), (2, 2), (8, 1280)])
def test_noise_of_any_shape_holds_no_text(reader, shape):
    assert reader.read(np.random.default_rng(0).integers(0, 255, (*shape, 3), np.uint8)) == []


def test_a_place_that_stays_unsure_gets_no_more_second_looks(reader, monkeypatch):
    looks, seen = [], []
    monkeypatch.setattr(reader, "_recognise", lambda *crops: (0.9, "a scrawl"))
    monkeypatch.setattr(reader, "_retry_readings", lambda crop, first: looks.append(first) or [])
    for minute in range(4):
        assert reader.read(page((640, 360), ((20, 210), f"Leaves at 10:4{minute}")), seen)
    assert len(looks) == 2


def test_a_formula_gets_no_second_look_and_a_word_does(reader):
    crop = page((120, 48), ((4, 8), "Invoice"))
    assert [len(list(reader._retry_readings(crop, first))) for first in ("(1-x)=y", "Invoce")] == [0, 2]


def test_two_lines_in_one_box_are_read_apart(reader):
    crop = page((130, 60), ((4, 0), "Platform"), ((4, 29), "Number 9"))
    assert "Platform Number 9" in [text for _, text in reader._retry_readings(crop, "PIatnber")]


def test_a_known_line_that_the_margin_cuts_widens_no_search(reader, monkeypatch):
    def board(word):
        return page(
            (640, 360), ((20, 170), "The line above runs right across the whole board"), ((20, 210), word)
        )

    seen, detect, regions = [], reader._detect, []
    reader.read(board("Monday"), seen)
    monkeypatch.setattr(reader, "_detect", lambda *args: regions.append(args[1]) or detect(*args))
    assert in_reading_order(reader.read(board("Friday"), seen))[1] == "Friday"
    assert sum(region.area for region in regions) < 640 * 360 / 3


def test_the_detector_has_no_weight_whose_products_would_be_subnormal():
    from onnx.numpy_helper import to_array

    from emdb.models.vision.ocr_engine import _detector

    sizes = np.abs(np.concatenate([to_array(tensor).ravel() for tensor in _detector().graph.initializer]))
    assert sizes[sizes > 0].min() ** 2 > np.finfo(np.float32).tiny
    assert sizes[sizes > 0].min() < 1e-12  # small weights that matter are kept
