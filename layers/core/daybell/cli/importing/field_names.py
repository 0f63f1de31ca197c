"""Maps the names of columns and JSON keys to Daybell's fields. A nested key's name is its path: `settings.muted`."""

import re
from collections.abc import Iterable, Mapping
from difflib import get_close_matches

from daybell.cli.common import CommandError
from daybell.cli.importing import amounts, values
from daybell.cli.importing.fields import (
    SCOPES,
    TOKEN_FIELDS,
    VAGUE_SWITCHES,
    Field,
    Location,
    Scope,
    normalize_name,
)

_MEMBER = re.compile(r"\s*(categories|vars|today_?vars|tags(?=\.))[._ ](.+?)\s*", re.IGNORECASE)
_DOSE_COLUMN = re.compile(r"\s*(?:dose[._ (-]?\(?(.{1,80}?)\)?|(.{1,80}?)[._ -]?dose)\s*", re.IGNORECASE)
_IGNORED_SILENTLY = {"", "id", "v", "createdat", "activesince", "fingerprint", "next", "etag", "notsending"}
_MAY_AFFECT_SENDING = re.compile(
    "opt(ed)?(in|out)|subscri|abled|activ|valid|status|state$|dead|delet|revok|expir|mute|block|paus|consent|allow"
    "|notif|prefer|quiet|days|repeat|recur|freq|interval|cron|schedul|until|zone|token|remind|devices"
    "|push(es)?(on|off)?$|^(is)?o(n|ff)$|silen|^dnd|dnd$|donot|alert|alarm|stop|cancel|archiv|suspend|banned"
    "|discontinu|snooz|finish|^(is)?(ended|completed?|removed|hidden)(at|on)?$|holiday|vacation|cycle|enable|disable"
    r"|^datetimes\d"
)
_NAME_OF_A_TIME = re.compile("time|hour|slot|due")
_TIME_OF_DAY = re.compile(
    r"\d:\d\d|\d ?[ap]\.?m\b|^(morning|noon|afternoon|evening|night|am|pm)$", re.IGNORECASE
)
_NO_SLIPS = {"datetime", "updatetimes"}
_CATEGORIES = re.compile(r"meals?|mood|activity|hydration|sleep|safety|medications?")
_HARMLESS_WHEN_NESTED = {
    "userId",
    "locale",
    "platform",
    "lastSeenAt",
    "label",
    "title",
    "body",
    "url",
    "data",
    "tags",
}
_NAMES_THAT_DIFFER: dict[Location, str] = {
    ("native", "token"): "nativeToken",
    ("native", "apns"): "apnsToken",
    ("native", "fcm"): "fcmToken",
    ("native", "provider"): "nativeProvider",
    ("native", "sandbox"): "nativeSandbox",
    ("channels",): "deviceChannels",
}
"""The fields whose name in a flat row isn't the last step of their location."""


class FieldNames:
    """Looks up names, applying --column and --ignore, and collects the unknown ones in `unknown`."""

    def __init__(self, renamed: Mapping[str, str], ignored: Iterable[str]) -> None:
        self._renamed = {normalize_name(old): new for old, new in renamed.items()}
        self._unmatched = {normalize_name(old): old for old in renamed}
        self._ignored = set(map(normalize_name, ignored))
        self._found: dict[tuple[str, Scope], Field | None] = {}
        self._category_switches: set[str] = set()
        self.unknown: dict[str, None] = {}
        self._times: set[str] = set()
        self.has_doses = self.has_whole_dates = False
        for new in renamed.values():
            if not self.knows(new):
                raise CommandError(f"--column: Daybell has no field named {new}{_suggestion(new)}")

    def knows(self, name: str) -> bool:
        return self.look_up(name, "row") is not None

    def is_redirected(self, name: str) -> bool:
        """Whether --column or --ignore names it."""
        return self.ignores(name) or normalize_name(name) in self._renamed

    def is_vague(self, name: str) -> bool:
        """Whether it is read as a device's switch, under a name that doesn't say so."""
        return normalize_name(name) in VAGUE_SWITCHES and not self.is_redirected(name)

    def is_a_bare_time(self, name: str) -> bool:
        """Whether it is read as a reminder's times, under a name that a history might use for one dose's."""
        return normalize_name(name) == "time" and not self.is_redirected(name)

    def note_present(self, names: Iterable[str]) -> None:
        for name in names if self._unmatched else ():
            self._unmatched.pop(normalize_name(name), None)

    def refuse_unmatched_columns(self) -> None:
        """A --column with a slip in it would otherwise lose the very opt-out that it was meant to bring."""
        for name in self._unmatched.values():
            close = get_close_matches(name, self.unknown, n=1) or [
                n for n in self.unknown if n.endswith(f".{name}")
            ]
            hint = f" (did you mean {close[0]}?)" if close else ""
            raise CommandError(
                f'--column: the file has no column or key "{name}"{hint}. Nothing was imported.'
            )

    def ignores(self, name: str) -> bool:
        return normalize_name(name) in self._ignored

    def look_up(self, name: str, scope: Scope) -> Field | None:
        if self.ignores(name):
            return None
        name = self._renamed.get(normalize_name(name), name)
        if field := SCOPES[scope].get(normalize_name(name)):
            return field
        if scope in ("row", "reminder") and (field := _dose_column(name)):
            return field
        if scope not in ("row", "user") or not (member := _MEMBER.fullmatch(name)):
            return None
        if (owner := normalize_name(member[1])) != "categories":
            return Field(
                "user",
                (*SCOPES["user"][owner].location, member[2]),
                values.tag_date if owner == "tags" else values.as_is,
            )
        return Field("user", ("categories", member[2].lower()), values.on_off)

    def field(self, name: str, scope: Scope) -> Field | None:
        """Like `look_up`, but also records an unknown name. Used for names that have a value, which would be lost."""
        if (name, scope) not in self._found:
            self._found[name, scope] = field = self.look_up(name, scope)
            if field is None and normalize_name(name) not in self._ignored | _IGNORED_SILENTLY:
                self.unknown[name] = None
        return self._found[name, scope]

    def note_unknown_value(self, name: str, raw: object) -> None:
        """`meal` is a category's switch if it holds `false`, and harmless if it holds `pasta`."""
        if _CATEGORIES.fullmatch(normalize_name(name.rpartition(".")[2])) and values.is_off(raw):
            self._category_switches.add(name)
        if _NAME_OF_A_TIME.search(normalize_name(name)) or (
            isinstance(raw, str) and _TIME_OF_DAY.search(raw)
        ):
            self._times.add(name)

    def refuse_unread_times(self) -> None:
        """Without its time, the morning's Done would answer the whole date, and silence the evening's dose."""
        for name in self.unknown if self.has_whole_dates else ():
            if name in self._times:
                raise CommandError(
                    f'"{name}" may say which dose a row of history is about. Without it, the row answers its whole '
                    "date. Pass --column NAME=slot, --column NAME=answeredAt or --ignore NAME. Nothing was imported."
                )

    def refuse_risky_unknowns(self) -> None:
        """Stops the import if an unknown name may affect what rings.

        Leaving out `email` is harmless. Leaving out `muted` or a misspelt `wekdays` would send pushes that nobody
        wants.
        """
        risky = [name for name in self.unknown if name in self._category_switches or self._is_risky(name)]
        in_rows = {
            field.location: name for (name, scope), field in self._found.items() if field and scope == "row"
        }
        if ("active",) in in_rows and in_rows.keys().isdisjoint(TOKEN_FIELDS):
            risky.append(in_rows["active",])  # with no token, it must mean the user or a reminder
        for name in risky:
            if field := self._renamed.get(normalize_name(name)):
                has_no_token = name == in_rows.get(("active",))
                lacking = "the file has no column for token" if has_no_token else f"{field} isn't read there"
                raise CommandError(
                    f'--column reads "{name}" as {field}, but {lacking}. Nothing was imported.'
                )
        if risky:
            listed = ", ".join(f'"{name}"{_suggestion(name)}' for name in risky)
            raise CommandError(
                f"{listed} may decide what rings, and isn't a field that Daybell reads there. "
                "Pass --column NAME=FIELD to say what it is, or --ignore NAME. Nothing was imported."
            )

    def _is_risky(self, name: str) -> bool:
        if self.is_redirected(name) or _suggestion(name) or self._sure_field(name):
            return True
        if self.has_doses and not self.knows(name) and _DOSE_COLUMN.fullmatch(name):
            return True  # Without `eveningDose`, the evening's push would show the amount in `dose`.
        *parents, key = name.split(".")
        nested = self._sure_field(key) if parents else None
        return bool(nested and nested.location[0] not in _HARMLESS_WHEN_NESTED) or any(
            _MAY_AFFECT_SENDING.search(normalize_name(each)) for each in (name, key)
        )

    def _sure_field(self, name: str) -> Field | None:
        """Returns the field of this name, unless another system may well mean something else by it."""
        field = self.look_up(name, "row")
        return None if not field or field.needs_a_reminder or name.lower() == "count" else field


def _dose_column(name: str) -> Field | None:
    """For a name such as `dose.fri`, `Dose 20:00` or `Weekend dose`."""
    match = _DOSE_COLUMN.fullmatch(name)
    if match and amounts.condition(when := (match[1] or match[2]).replace("_", " ")) is not None:
        return Field("reminder", ("dose", when), amounts.one_amount)
    return None


def _suggestion(name: str) -> str:
    close = get_close_matches(normalize_name(name), SCOPES["row"], n=1, cutoff=0.85)
    if not close or close[0] == normalize_name(name):
        return ""
    location = SCOPES["row"][close[0]].location
    if SCOPES["row"][close[0]].needs_a_reminder or normalize_name(name) in _NO_SLIPS:
        return ""  # `groups` and `lockedAt` are no slips either.
    return f" (did you mean {_NAMES_THAT_DIFFER.get(location, location[-1])}?)"
