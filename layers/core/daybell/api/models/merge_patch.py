"""JSON Merge Patch (RFC 7396): what is left out stays, null removes, and an object is merged in turn."""

from typing import Any


def merged(current: Any, patch: Any) -> Any:
    if not isinstance(patch, dict):
        return patch
    members = current if isinstance(current, dict) else {}
    patched = {name: merged(members.get(name), value) for name, value in patch.items()}
    return {name: value for name, value in (members | patched).items() if patch.get(name, True) is not None}
