"""Logging a browser in."""

from fastapi import APIRouter, Request
from pydantic import BaseModel
from starlette.responses import Response

from emdb.serve.login import Login


class Credentials(BaseModel, extra="forbid"):
    token: str


def login_routes(login: Login) -> APIRouter:
    routes = APIRouter()

    # Async, so that it runs on the event loop and two requests cannot both use one link.
    @routes.post("/login")
    async def log_in(body: Credentials, request: Request) -> Response:
        """Trade a token for the page's cookie and `key`. Scripts send `Authorization: Bearer` instead."""
        return login.log_in(request, body.token)

    return routes
