"""Ids that look like UUIDs, so that their order says nothing about the order in which the users were stored.

Run as a program in an earlier release's folder, it runs that release's benchmarks on the same ids. That is why it
imports nothing of Daybell's.
"""

import hashlib
import importlib
import runpy
import sys
import uuid


def random_id(number: int) -> str:
    return str(uuid.UUID(bytes=hashlib.sha256(str(number).encode()).digest()[:16], version=4))


if __name__ == "__main__":
    sys.path[0] = ""
    importlib.import_module("benchmarks.population").Person.id = property(lambda each: random_id(each.number))
    runpy.run_module("benchmarks.bench", run_name="__main__", alter_sys=True)
