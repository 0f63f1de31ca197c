"""Routes each request of `daybell dev`: to the page's files, to the clock and the reset, or to the pipeline."""

import threading
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager
from datetime import datetime
from http import HTTPStatus
from importlib.resources import files
from pathlib import PurePath

from daybell.domain.errors import ConflictError
from daybell.local.dev.exchange import Response, parse_body
from daybell.local.dev.folder_time import instant_text
from daybell.local.dev.moves import Move
from daybell.local.dev.pipeline import Pipeline, not_ready
from daybell.local.dev.stopped_clock import StoppedClockPipeline
from daybell.local.http_server import Request
from daybell.wiring import SystemClock

_SECONDS_TO_FINISH = 3
_CONTENT_TYPES = {
    ".html": "text/html; charset=utf-8",
    ".css": "text/css; charset=utf-8",
    ".js": "text/javascript; charset=utf-8",
    ".svg": "image/svg+xml",
}


class Site:
    """Serves the page at all times, so that it can say "Starting". All else is a 503 unless it is `open`.

    Requests and the steps of a move take turns. Events are posted between turns, as their handlers may make requests.
    """

    def __init__(self) -> None:
        self._page = _read_page()
        self._pipeline: Pipeline | None = None
        self._refusal: str | None = "Daybell is starting"
        self._running = ExitStack()
        self._is_half_reset = False
        self._moving, self._resetting = threading.Lock(), threading.Lock()
        self._next_in_line, self._has_the_turn = threading.Lock(), threading.Lock()

    @contextmanager
    def open(
        self, pipeline: Callable[[], AbstractContextManager[Pipeline]], wipe: Callable[[], object]
    ) -> Iterator[None]:
        """A reset leaves the pipeline, calls `wipe`, and enters a new one."""
        self._new_pipeline, self._wipe = pipeline, wipe
        with self._running:
            self._pipeline, self._refusal = self._running.enter_context(pipeline()), None
            try:
                yield
            finally:
                self._refusal = "Daybell is stopping"
                if self._has_the_turn.acquire(timeout=_SECONDS_TO_FINISH):
                    self._has_the_turn.release()

    def now(self) -> datetime:
        return self._pipeline.now() if self._pipeline else SystemClock().now()

    def respond(self, request: Request) -> Response:
        match request.method, request.path:
            case "GET" | "HEAD", path if path in self._page:
                return self._page[path]
            case "POST", "/dev/clock":
                return self._move(parse_body(Move, request))
            case "POST", "/dev/reset":
                return self._reset()
        with self._turn():
            pipeline = self._open_pipeline()
            if (request.method, request.path) == ("GET", "/dev/clock"):
                return self._time(stopped=isinstance(pipeline, StoppedClockPipeline))
            return pipeline.respond(request)

    def _move(self, move: Move) -> Response:
        with self._turn():
            pipeline = self._open_pipeline()
        if not isinstance(pipeline, StoppedClockPipeline):
            detail = "time is passing by itself; start `daybell dev` with --clock to move it"
            raise ConflictError("real_time", detail)
        with self._moving:
            with self._turn_of(pipeline):
                end = move.end(pipeline.now())
            unposted, has_more = pipeline.bus.post(retry=True), True
            while has_more:
                with self._turn_of(pipeline):
                    has_more = pipeline.step_towards(end)
                unposted = pipeline.bus.post(retry=False)
            with self._turn_of(pipeline):
                return self._time(unpostedEvents=unposted) if unposted else self._time()

    def _reset(self) -> Response:
        """It doesn't wait for a move, because the backend's handlers can keep one going for ever."""
        with self._resetting:
            if self._pipeline:
                self._pipeline.bus.stop_posting()
            with self._turn():
                self._is_half_reset = True
                self._running.close()
                self._wipe()
                self._pipeline = self._running.enter_context(self._new_pipeline())
                self._is_half_reset = False
                return self._time()

    def _time(self, **more: object) -> Response:
        return Response.of_json({"now": instant_text(self.now())} | more)

    @contextmanager
    def _turn(self) -> Iterator[None]:
        """The second lock lets a waiting request in between two steps of a move, which would otherwise starve it."""
        with self._next_in_line:
            self._has_the_turn.acquire()
        try:
            if self._refusal:
                raise not_ready(self._refusal)
            yield
        finally:
            self._has_the_turn.release()

    @contextmanager
    def _turn_of(self, pipeline: Pipeline) -> Iterator[None]:
        """A turn for a move, unless a reset has begun since that was asked for."""
        with self._turn():
            if pipeline.bus.is_stopped:
                raise ConflictError("reset", "POST /dev/reset has ended this move")
            yield

    def _open_pipeline(self) -> Pipeline:
        if self._is_half_reset or not self._pipeline:
            raise not_ready("a reset has failed; send POST /dev/reset again")
        return self._pipeline


def _read_page() -> dict[str, Response]:
    """Loads the page's files into memory by URL path, so that a request's path never reaches the file system."""
    served = {}
    for file in files("daybell.local.dev").joinpath("page").iterdir():
        if content_type := _CONTENT_TYPES.get(PurePath(file.name).suffix):
            path = "/" if file.name == "index.html" else f"/dev/page/{file.name}"
            served[path] = Response(HTTPStatus.OK, {"Content-Type": content_type}, file.read_bytes())
    return served
