"""Keep MCP results small enough for an assistant's context, and for clients that refuse large messages."""

import io
import json
from collections.abc import Sequence
from typing import Any

from mcp.server.mcpserver import Image
from PIL import Image as PillowImage

from emdb.config.serve import MCP_IMAGE_SIDE_PX, MCP_JPEG_QUALITIES, MCP_RESULT_BYTES, MCP_RESULT_CHARS
from emdb.schemas.footage import Picture

Content = list[str | Image]

_BLOCK_BYTES = 100  # allowance for the JSON keys around each text or image
_SHRINK_FACTOR = 0.8
_TRUNCATED = "\n[Truncated; narrow the request to see the rest.]"


def fit_rows(rows: Sequence[Any], row_count: int) -> list[str]:
    """The leading rows that fit, as a JSON list, then a note if any were left out."""
    kept = _leading(rows, MCP_RESULT_CHARS)
    if len(kept) == row_count:
        return [_json(kept)]
    note = f"Only the first {len(kept)} of {row_count} rows fit; narrow the request, or page with sql."
    return [_json(kept), note]


def fit_answer(answer: dict[str, Any]) -> list[str]:
    """The answer as JSON with as much of its evidence as fits, then a note if any was left out."""
    evidence = answer["evidence"]
    kept = _leading(evidence, MCP_RESULT_CHARS - len(_json({**answer, "evidence": []})))
    text = fit_text(_json({**answer, "evidence": kept}))
    if len(kept) == len(evidence):
        return [text]
    return [text, f"Only the first {len(kept)} of {len(evidence)} pieces of evidence fit."]


def fit_text(text: str, max_chars: int = MCP_RESULT_CHARS) -> str:
    return text if len(text) <= max_chars else text[:max_chars] + _TRUNCATED


def fit_content(parts: Sequence[str | Picture]) -> Content:
    """Text is truncated, and the pictures share equally the bytes that it leaves."""
    texts: dict[int, str] = {}
    spare_chars = MCP_RESULT_CHARS
    for index, part in enumerate(parts):
        if isinstance(part, str) and spare_chars >= 0:
            texts[index] = fit_text(part.strip(), spare_chars)
            spare_chars -= len(texts[index])
    pictures = {index: part for index, part in enumerate(parts) if not isinstance(part, str)}
    text_bytes = len(json.dumps(list(texts.values())))  # with \u escapes, the longest way to send it
    spare_bytes = MCP_RESULT_BYTES - text_bytes - _BLOCK_BYTES * (len(texts) + len(pictures))
    jpeg_bytes = spare_bytes * 3 // 4 // max(len(pictures), 1)  # base64 turns 3 bytes into 4
    blocks: dict[int, str | Image] = {**texts}
    for index, picture in pictures.items():
        blocks[index] = Image(data=_fit_jpeg(picture.jpeg, jpeg_bytes), format="jpeg")
    return [blocks[index] for index in sorted(blocks)]


def _fit_jpeg(jpeg: bytes, max_bytes: int) -> bytes:
    """Lower the quality first and the resolution last, since small print needs the pixels."""
    image = PillowImage.open(io.BytesIO(jpeg))
    if len(jpeg) <= max_bytes and max(image.size) <= MCP_IMAGE_SIDE_PX:
        return jpeg
    side_px = min(max(image.size), MCP_IMAGE_SIDE_PX)
    while side_px:
        scaled = image.copy()
        scaled.thumbnail((side_px, side_px))
        for quality in MCP_JPEG_QUALITIES:
            scaled.save(file := io.BytesIO(), "JPEG", quality=quality, optimize=True)
            if file.tell() <= max_bytes:
                return file.getvalue()
        side_px = int(side_px * _SHRINK_FACTOR)
    raise ValueError(f"no JPEG fits in {max_bytes} bytes")


def _leading(rows: Sequence[Any], max_chars: int) -> Sequence[Any]:
    for count, row in enumerate(rows):
        max_chars -= len(_json(row)) + 1  # with its comma
        if max_chars < 0:
            return rows[:count]
    return rows


def _json(value: Any) -> str:
    return json.dumps(value, ensure_ascii=False, separators=(",", ":"))
