"""A bare HTTP/2 client that does what it is told, wise or not, and notes what comes back."""

import json
import socket
import ssl
from typing import NamedTuple
from urllib.parse import urlsplit

from h2 import events
from h2.config import H2Configuration
from h2.connection import H2Connection
from h2.settings import Settings
from hyperframe.frame import Frame, GoAwayFrame


class Answer(NamedTuple):
    status: int
    headers: dict
    body: dict | None


class Client:
    def __init__(self, url, ca_file=None, alpn="h2"):
        self._url = urlsplit(url)
        self.socket = socket.create_connection((self._url.hostname, self._url.port), timeout=20)
        self.socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        if self._url.scheme == "https":
            context = ssl.create_default_context(cafile=ca_file)
            context.verify_flags |= ssl.VERIFY_X509_STRICT  # The default from Python 3.13 on.
            context.set_alpn_protocols([alpn])
            self.socket = context.wrap_socket(self.socket, server_hostname=self._url.hostname)
        self._file = self.socket.makefile("rb")
        self.h2 = H2Connection(H2Configuration(header_encoding="utf-8"))
        self.h2.initiate_connection()
        self.limits, self.order, self.ended = [], [], {}
        """Each announced limit on streams; GOAWAY and the streams' ends in order; each stream's answer or reset."""
        self.pongs, self.closed = 0, False
        self._partial = {}
        self.flush()
        self.read_until(lambda: self.limits or self.closed)

    def close(self):
        self._file.close()
        self.socket.close()

    def queue(self, headers, body):
        """Opens a stream, whatever the server's limit is. `flush` sends all that are queued in one write."""
        self.h2.remote_settings = Settings(client=False)
        stream = self.h2.get_next_available_stream_id()
        pseudo = {":method": "POST", ":scheme": self._url.scheme, ":authority": self._url.netloc}
        self.h2.send_headers(stream, [each for each in (pseudo | headers).items() if each[1] is not None])
        self.h2.send_data(
            stream, body if isinstance(body, bytes) else json.dumps(body).encode(), end_stream=True
        )
        return stream

    def flush(self):
        self.socket.sendall(self.h2.data_to_send())

    def send(self, *requests):
        """Returns each request's answer, its RST_STREAM code, or None if the connection closed first."""
        streams = [self.queue(*request) for request in requests]
        self.flush()
        self.read_until(lambda: self.closed or all(each in self.ended for each in streams))
        return [self.ended.get(each) for each in streams]

    def ping(self):
        before = self.pongs
        self.h2.ping(b"12345678")
        self.flush()
        self.read_until(lambda: self.pongs > before)

    def read_until(self, done):
        while not done():
            assert not self.closed
            if not (header := self._file.read(9)):
                self.closed = True
                continue
            frame, length = Frame.parse_frame_header(memoryview(header))
            body = self._file.read(length)
            if isinstance(frame, GoAwayFrame):  # h2 would read nothing after it.
                frame.parse_body(memoryview(body))
                self.order.append(f"goaway {frame.last_stream_id}")
            else:
                for event in self.h2.receive_data(header + body):
                    self._note(event)

    def _note(self, event):
        match event:
            case events.RemoteSettingsChanged():
                self.limits.append(self.h2.remote_settings.max_concurrent_streams)
            case events.PingAckReceived():
                self.pongs += 1
            case events.ResponseReceived():
                self._partial[event.stream_id] = [dict(event.headers), b""]
            case events.DataReceived():
                self._partial[event.stream_id][1] += event.data
            case events.StreamEnded():
                headers, body = self._partial.pop(event.stream_id)
                self.ended[event.stream_id] = Answer(
                    int(headers[":status"]), headers, json.loads(body or "null")
                )
                self.order.append(event.stream_id)
            case events.StreamReset():
                self.ended[event.stream_id] = event.error_code
