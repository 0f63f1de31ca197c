"""The user, their categories, and everything that is stored about them."""

from typing import Annotated, Any

from aws_lambda_powertools.event_handler.api_gateway import Router
from aws_lambda_powertools.event_handler.openapi.params import Query

from daybell.accounts.users import edit_user, erase, read_user
from daybell.api.models.user import UserPatch
from daybell.api.models.views import CategoryView, UserView, View, user_view
from daybell.api.paging import Cursor, page_of
from daybell.api.request import current
from daybell.domain.record import Record
from daybell.domain.sending.not_sending import why_not_sending
from daybell.domain.users.user import User
from daybell.stages.invocation import Invocation

router = Router()

_MESSAGES_PER_EXPORT = 4000  # at under 1.5 KB each, within Lambda's 6 MB for an answer


class Categories(View):
    items: list[CategoryView]


class Export(View):
    user: dict[str, Any]
    reminders: list[dict[str, Any]]
    devices: list[dict[str, Any]]
    counters: list[dict[str, Any]]
    messages: list[dict[str, Any]]
    cursor: str | None


@router.get("/", summary="The user, and why nothing is being sent if so")
def get_user() -> UserView:
    invocation, user_id = current(router)
    return view_of(invocation, read_user(invocation, user_id))


@router.patch("/", summary="Merge a patch into the user, who is created if new")
def patch_user(patch: UserPatch) -> UserView:
    invocation, user_id = current(router)
    now = invocation.clock.now()
    return view_of(
        invocation,
        edit_user(invocation, user_id, lambda u: patch.applied_to(u, invocation.catalog, now), create=True),
    )


@router.delete("/", summary="Erase everything of the user's", status_code=204)
def erase_user() -> None:
    erase(*current(router))


@router.get("/categories", summary="Each category's channel and sound, and whether the user has it on")
def list_categories() -> Categories:
    invocation, user_id = current(router)
    chosen = (invocation.db.users.get(user_id) or User(id=user_id)).categories
    return Categories(
        items=[
            CategoryView.of(
                found, id=id_, category_id=id_, channel_id=found.channel, enabled=chosen.get(id_, True)
            )
            for id_, found in invocation.catalog.categories.items()
        ]
    )


@router.get("/export", summary="Everything stored about the user; `cursor` leads to further messages")
def export_user(cursor: Annotated[Cursor | None, Query()] = None) -> Export:
    invocation, user_id = current(router)
    user = read_user(invocation, user_id)
    messages, next_cursor = page_of(invocation, user_id, {}, cursor, _MESSAGES_PER_EXPORT)
    return Export(
        user=_exported(user, "userId", exclude={"reminders"}) | {"vars": user.variables},
        reminders=[_exported(reminder) | {"data": reminder.attachment} for reminder in user.reminders],
        devices=[_exported(device) for device in invocation.db.devices.of_user(user_id)],
        counters=[
            _exported(counter, "fingerprint") for counter in invocation.db.failure_counts.of_user(user_id)
        ],
        messages=[_exported(message) for message in messages],
        cursor=next_cursor,
    )


def view_of(invocation: Invocation, user: User) -> UserView:
    devices, switches = invocation.db.devices.of_user(user.id), invocation.db.control.switches()
    return user_view(user, why_not_sending(user, devices, switches, invocation.clock.now()))


def _exported(record: Record, id_name: str = "id", exclude: set[str] | None = None) -> dict[str, Any]:
    stored = record.model_dump(mode="json", exclude=exclude)
    return {id_name if name == "_id" else name: value for name, value in stored.items()}
