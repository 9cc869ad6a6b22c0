"""Polite, patient requests that go only where they should."""

from __future__ import annotations

import ipaddress
import json
import socket
import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from http import HTTPStatus
from typing import Any, NamedTuple
from urllib.parse import urljoin, urlsplit

from ..errors import UserError
from ..progress import SILENT, Progress
from .picture import plain

WAITS_S = (1, 4, 15, 60)  # between tries
LONGEST_WAIT_S = 300  # that a server may ask for
MOST_REDIRECTS = 5
NO_ANSWER = 0  # in place of a status


class Answer(NamedTuple):
    status: int
    body: bytes = b""  # with NO_ANSWER, the reason
    location: str = ""
    retry_after: str = ""

    def json(self) -> Any:
        try:
            return json.loads(self.body)
        except (ValueError, RecursionError):
            return None


class Unavailable(UserError):
    def __init__(self, url: str, answer: Answer) -> None:
        self.answer = answer
        host = plain(urlsplit(url).hostname)
        if answer.status == NO_ANSWER:
            reason = plain(answer.body.decode(errors="replace"))
            message = f"{host} could not be reached ({reason}). Check the connection and the proxy."
        else:
            message = f"{host} answered with status {answer.status}."
        super().__init__(message)


def is_passing_trouble(answer: Answer) -> bool:
    return answer.status in (NO_ANSWER, HTTPStatus.TOO_MANY_REQUESTS) or answer.status >= 500


@dataclass
class Web:
    """`send` makes one GET, and follows no redirect. `secret` headers go to `home` alone."""

    send: Callable[[str, Mapping[str, str]], Answer]
    home: str
    secret: Mapping[str, str] = field(default_factory=dict, repr=False)
    progress: Progress = SILENT
    _last_request: float = 0

    def get(
        self, url: str, pause_s: float, retry_if: Callable[[Answer], bool] = is_passing_trouble
    ) -> Answer:
        """The successful answer, asked for at least `pause_s` after the last request began."""
        for wait_s in (*WAITS_S, None):
            answer = self._follow(url, 0 if _is_local(self.home) else pause_s)
            if answer.status == HTTPStatus.OK:
                return answer
            if wait_s is None or not retry_if(answer):
                break
            asked_s = int(answer.retry_after) if answer.retry_after.isdecimal() else 0
            self._sleep(min(max(wait_s, asked_s), LONGEST_WAIT_S))
        raise Unavailable(url, answer)

    def allows(self, url: str) -> bool:
        """An answer may not send us to a file, into the user's own network, or off HTTPS."""
        try:
            scheme, host, _ = _origin(url)
        except ValueError:
            return False
        home_scheme, home_host, _ = _origin(self.home)
        is_reachable = bool(host) and (host == home_host or not _is_local(url))
        return scheme in ("https", home_scheme) and is_reachable and "\\" not in url

    def _follow(self, url: str, pause_s: float) -> Answer:
        for _ in range(MOST_REDIRECTS):
            if not self.allows(url):
                raise UserError("The catalogue gave an address that is not safe to follow.")
            self._sleep(self._last_request + pause_s - time.monotonic())
            self._last_request = time.monotonic()
            answer = self.send(url, self.secret if _origin(url) == _origin(self.home) else {})
            if not (300 <= answer.status < 400 and answer.location):
                break
            url, pause_s = urljoin(url, answer.location), 0
        return answer

    def _sleep(self, seconds: float) -> None:
        end = time.monotonic() + seconds
        while (left_s := end - time.monotonic()) > 0:
            self.progress(0)
            time.sleep(min(left_s, 0.1))


def _origin(url: str) -> tuple[str, str, int | None]:
    parts = urlsplit(url)
    return parts.scheme, (parts.hostname or "").rstrip("."), parts.port


def _is_local(url: str) -> bool:
    """By the host's spelling: behind a proxy, names cannot be looked up here."""
    host = _origin(url)[1]
    try:
        return not ipaddress.ip_address(host if ":" in host else socket.inet_aton(host)).is_global
    except (OSError, ValueError):
        return "." not in host or host.endswith((".localhost", ".local", ".internal", ".lan"))
