"""Serves Lambda's runtime API, so that a function runs under AWS's own runtime client."""

import json
import queue
import threading
import uuid
from contextlib import suppress
from datetime import timedelta
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from daybell.local.servers import Child
from daybell.wiring import SystemClock
from stacks.layer import lambda_python
from tests.stacks.templates import Series


class FunctionError(Exception):
    """The function raised. Lambda answers such an invocation with 200 and `FunctionError`."""


class Runtime(ThreadingHTTPServer):
    """One execution environment. Its Python sees the standard library, `path` and `variables`, and no more."""

    def __init__(self, function, *, path, variables, log):
        super().__init__(("127.0.0.1", 0), _RuntimeApi)
        self.timeout_seconds = function["Timeout"]
        self.events, self.results, self.log = queue.SimpleQueue(), queue.SimpleQueue(), log
        variables = variables | {
            "AWS_LAMBDA_RUNTIME_API": f"127.0.0.1:{self.server_port}",
            "AWS_LAMBDA_FUNCTION_NAME": function["FunctionName"],
            "AWS_LAMBDA_FUNCTION_MEMORY_SIZE": str(function["MemorySize"]),
            "PYTHONPATH": ":".join(map(str, path)),
        }
        isolated = ["env", "-i", *(f"{name}={value}" for name, value in variables.items())]
        client = [lambda_python(), "-S", "-P", "-m", "awslambdaric", function["Handler"]]
        threading.Thread(target=self.serve_forever, args=[0.02], daemon=True).start()
        self._child = Child([*isolated, *client], log=log, cwd=path[0])

    def invoke(self, event):
        self.events.put(event)
        while self._child.exit_code is None:
            with suppress(queue.Empty):
                outcome, result = self.results.get(timeout=0.2)
                if outcome == "error":
                    raise FunctionError(result)
                return result
        raise AssertionError(f"the runtime exited:\n{self.log.read_text()}")

    def emitted(self):
        """Returns the series that CloudWatch would extract from the function's log."""
        lines = [json.loads(line) for line in self.log.read_text().splitlines() if '"_aws"' in line]
        return {
            Series(directive["Namespace"], metric["Name"], frozenset((name, line[name]) for name in names))
            for line in lines
            for directive in line["_aws"]["CloudWatchMetrics"]
            for names in directive["Dimensions"]
            for metric in directive["Metrics"]
        }

    def close(self):
        self._child.kill()
        self.events.put(None)
        self.shutdown()
        self.server_close()


class _RuntimeApi(BaseHTTPRequestHandler):
    def do_GET(self):
        if (event := self.server.events.get()) is None:
            return
        deadline = SystemClock().now() + timedelta(seconds=self.server.timeout_seconds)
        self.send_response(200)
        self.send_header("Content-Type", "application/json")
        self.send_header("Lambda-Runtime-Aws-Request-Id", str(uuid.uuid4()))
        self.send_header("Lambda-Runtime-Deadline-Ms", str(round(deadline.timestamp() * 1000)))
        self.end_headers()
        self.wfile.write(json.dumps(event).encode())

    def do_POST(self):
        result = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self.server.results.put((self.path.rpartition("/")[2], result))
        self.send_response(202)
        self.end_headers()

    def log_message(self, *_):
        pass
