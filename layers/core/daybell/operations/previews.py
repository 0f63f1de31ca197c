"""What putting or deleting a default, a broadcast or a template would do, for one page of users. Stores nothing."""

from datetime import date, datetime
from typing import NamedTuple

from daybell.domain.errors import NotFoundError
from daybell.domain.templates import MAX_STORED_TEMPLATES, StoredTemplate
from daybell.domain.users.broadcast import Timing
from daybell.domain.users.broadcast_edits import MAX_BROADCASTS_TO_COME
from daybell.domain.users.content import Content
from daybell.domain.users.default import MAX_DEFAULTS
from daybell.domain.users.default_edits import check_is_not_over, with_default
from daybell.domain.users.reminder import ReminderDefinition
from daybell.operations import templates
from daybell.operations.broadcasts import draft_broadcast, read_broadcast
from daybell.operations.defaults import read_default
from daybell.operations.forecast.audience import Audience
from daybell.operations.forecast.count_pushes import count_page, count_sample
from daybell.operations.responses.previews import Change, Draft, PreviewPage
from daybell.operations.text_samples import TextSample, samples_of
from daybell.stages.invocation import Invocation


class Paging(NamedTuple):
    now: datetime
    """That of the first page, so that all pages see the same draft."""
    cursor: str
    limit: int
    is_sample: bool


def preview_default(
    invocation: Invocation,
    paging: Paging,
    definition: ReminderDefinition,
    tag: str | None,
    from_: date | None,
) -> PreviewPage:
    old = invocation.db.shared.get()
    check_is_not_over(old, definition, paging.now)
    new = with_default(old, definition, tag, from_, paging.now)
    default = new.present_defaults[definition.label]
    draft = Draft(
        change=_change(existed=default.label in old.present_defaults, is_same=new is old),
        room=MAX_DEFAULTS - len(old.present_defaults),
        schedule_from=default.schedule_from,
        texts=_texts(invocation, definition),
    )
    return _page(invocation, paging, draft, Audience(new, default, paging.now))


def preview_broadcast(
    invocation: Invocation, paging: Paging, id_: str, content: Content, timing: Timing
) -> PreviewPage:
    old = invocation.db.shared.get()
    new, broadcast = draft_broadcast(invocation, old, id_, content, timing, paging.now)
    before = old.broadcasts_by_id.get(id_)
    draft = Draft(
        change=_change(existed=bool(before and not before.cancelled_at), is_same=new is old),
        room=MAX_BROADCASTS_TO_COME - sum(each.is_to_come(paging.now) for each in old.broadcasts),
        texts=_texts(invocation, content),
    )
    return _page(invocation, paging, draft, Audience(new, broadcast, paging.now))


def preview_template(
    invocation: Invocation, paging: Paging, name: str, template: StoredTemplate
) -> PreviewPage:
    templates.check_put(invocation, name, template)
    store = invocation.db.templates
    stored = store.get_many([name])
    draft = Draft(
        change=_change(existed=not stored.lacks(name), is_same=stored.by_id.get(name) == template),
        room=MAX_STORED_TEMPLATES - len(store.names()),
        texts=samples_of(template.root, {}),
    )
    return _page(invocation, paging, draft, Audience(invocation.db.shared.get(), name, paging.now))


def preview_without_default(invocation: Invocation, paging: Paging, label: str) -> PreviewPage:
    audience = Audience(invocation.db.shared.get(), read_default(invocation, label), paging.now)
    return _page(invocation, paging, Draft(change="deleted"), audience)


def preview_without_broadcast(invocation: Invocation, paging: Paging, id_: str) -> PreviewPage:
    broadcast = read_broadcast(invocation, id_)
    draft = Draft(change="unchanged" if broadcast.cancelled_at else "deleted")
    return _page(invocation, paging, draft, Audience(invocation.db.shared.get(), broadcast, paging.now))


def preview_without_template(invocation: Invocation, paging: Paging, name: str) -> PreviewPage:
    """Its texts are those of daybell.toml, which apply again."""
    if not invocation.db.templates.has(name):
        raise NotFoundError("no template with this name is stored")
    templates.check_delete(invocation, name)
    draft = Draft(change="deleted", texts=samples_of(invocation.catalog.templates.get(name, {}), {}))
    return _page(invocation, paging, draft, Audience(invocation.db.shared.get(), name, paging.now))


def _change(*, existed: bool, is_same: bool) -> Change:
    return "unchanged" if is_same else "changed" if existed else "created"


def _texts(invocation: Invocation, content: Content) -> list[TextSample]:
    if content.template is None:
        return [TextSample(title=content.title, body=content.body)]
    return samples_of(templates.read_template(invocation, content.template).root, content.variables)


def _page(invocation: Invocation, paging: Paging, draft: Draft, audience: Audience) -> PreviewPage:
    if paging.is_sample:
        page = count_sample(invocation, audience.start, paging.limit, audience)
    else:
        page = count_page(invocation, audience.start, paging.cursor, paging.limit, audience)
    return PreviewPage(
        **dict(page) | {"start": paging.now},
        draft=draft,
        reach=audience.users,
        overridden=audience.overridden,
        own_loads=audience.counts.loads(),
    )
