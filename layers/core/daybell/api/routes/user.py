"""The user, their categories, and everything that is stored about them."""

from typing import Annotated, Any

from aws_lambda_powertools.event_handler.api_gateway import Router
from aws_lambda_powertools.event_handler.openapi.params import Header, Query
from pydantic import Field, StringConstraints

from daybell.accounts import change_events, erasure, export, locks, users
from daybell.accounts.outlook import read_not_sending
from daybell.accounts.preconditions import Preconditions
from daybell.api.models.user import UserPatch
from daybell.api.request import current, is_from_the_app, set_etag, user_to_edit
from daybell.domain.errors import ForbiddenError
from daybell.domain.time.zones import to_wall
from daybell.domain.users.user import User
from daybell.stages.invocation import Invocation
from daybell.views import CategoryView, UserView, View, user_view

router = Router()

Cursor = Annotated[str, StringConstraints(pattern=export.CURSOR_PATTERN)]
IfMatch = Annotated[str | None, Header(alias="If-Match", description="An ETag; 412 if it is stale")]
CreateUser = Annotated[
    bool,
    Query(alias="createUser", description="With false, a user who doesn't exist gets 404 and isn't created."),
]


class Categories(View):
    items: list[CategoryView]


class Export(View):
    user: dict[str, Any]
    reminders: list[dict[str, Any]]
    devices: list[dict[str, Any]]
    counters: list[dict[str, Any]]
    messages: list[dict[str, Any]]
    notifications: list[dict[str, Any]] = Field([])
    watches: list[dict[str, Any]] = Field([], description="The state of follow-ups and escalations.")
    day_logs: list[dict[str, Any]] = Field([], description="Answers, and the outcomes of past dates.")
    cursor: str | None


@router.get("/", summary="The user, and why nothing is being sent if so")
def get_user() -> UserView:
    invocation, user_id = current(router)
    return _with_etag(view_of(invocation, users.read_user(invocation, user_id)))


@router.patch("/", summary="Merge a patch into the user, who is created if new")
def patch_user(patch: UserPatch, if_match: IfMatch = None, create_user: CreateUser = True) -> UserView:
    invocation, user_id = current(router)

    def edit(user: User) -> User:
        users.check_user(user, Preconditions(if_match))
        edited = patch.applied_to(user, invocation.catalog, now := invocation.clock.now())
        if not is_from_the_app(router):
            return edited
        if edited.tags != user.tags:
            raise ForbiddenError("backend_only", "only the backend can change a user's tags")
        return locks.as_edited_by_the_app(user, edited, to_wall(now, user.timezone or "UTC").date())

    changes = change_events.of_settings if is_from_the_app(router) else None
    read = user_to_edit(router)
    edited = users.edit_user(invocation, user_id, edit, create=create_user, changes=changes, read=read)
    return _with_etag(view_of(invocation, edited))


@router.delete("/", summary="Erase everything of the user's", status_code=204)
def erase_user(if_match: IfMatch = None) -> None:
    erasure.erase_user(*current(router), Preconditions(if_match))


@router.get("/categories", summary="Each category's channel and sound, and whether the user has it on")
def list_categories() -> Categories:
    invocation, user_id = current(router)
    chosen = users.read_user_or_default(invocation, user_id).categories
    return Categories(
        items=[
            CategoryView.of(
                found, id=id_, category_id=id_, channel_id=found.channel, enabled=chosen.get(id_, True)
            )
            for id_, found in invocation.catalog.categories.items()
        ]
    )


@router.get(
    "/export", summary="Everything stored about the user; `cursor` leads to the rest of the long lists"
)
def export_user(cursor: Annotated[Cursor | None, Query()] = None) -> Export:
    return Export(**export.export_user(*current(router), cursor))


def _with_etag(view: UserView) -> UserView:
    set_etag(router, view.etag)
    return view


def view_of(invocation: Invocation, user: User) -> UserView:
    return user_view(user, read_not_sending(invocation, user), invocation.clock.now())
