"""The API's JSON replies."""

import json
from typing import Any

from starlette.responses import JSONResponse

from emdb.text.serialise import plain


class JsonResponse(JSONResponse):
    """Any result, in ASCII: a file name need not be UTF-8."""

    def render(self, content: Any) -> bytes:
        return json.dumps(plain(content), allow_nan=False, separators=(",", ":")).encode()


def error_response(status: int, message: str) -> JsonResponse:
    return JsonResponse({"error": message}, status)
