import pytest

from tests.world import at

WATER = {"en": {"vars": {"glasses": 0}, "wordings": [{"title": "$glasses so far"}]}}


@pytest.fixture
def world(make_world):
    """It is 23:50 on the 15th for u1, in Tokyo."""
    world = make_world(start="14:50")
    world.register(zone="Asia/Tokyo")
    return world


def today(world, user="u1"):
    view = world.ok("GET", "", user=user)
    return view["todayVars"], view["todayDate"]


def pass_midnight(world):
    world.clock.sleep_until(at("15:01"))


def import_user(world, user_id, **settings):
    batch = {"users": [{"userId": user_id, "user": {"timezone": "Asia/Tokyo"} | settings}]}
    [result] = world.call("POST", "/v1/admin/import", batch).body["items"]
    assert result["errors"] == []
    return result["user"]


def test_they_override_the_users_vars_but_not_a_reminders_until_the_users_date_ends(world):
    world.call("PUT", "/v1/admin/templates/water", WATER)
    world.patch(vars={"glasses": 1}, todayVars={"glasses": 8})
    world.remind("14:55", "15:05", template="water", timezone="UTC")  # Both are on the 15th there.
    world.remind("23:56", label="own", template="water", vars={"glasses": 3})

    world.run_until("15:06")

    assert [push["title"] for push in world.pushes()] == ["8 so far", "3 so far", "1 so far"]


def test_a_patch_merges_into_todays_and_not_into_yesterdays(world):
    world.patch(todayVars={"glasses": 8, "steps": 900, "mood": "fine"})
    world.patch(todayVars={"steps": 1000, "mood": None})
    assert today(world) == ({"glasses": 8, "steps": 1000}, "2027-01-15")

    pass_midnight(world)
    assert today(world) == ({}, None)
    world.patch(todayVars={"steps": 5})
    assert today(world) == ({"steps": 5}, "2027-01-16")
    world.patch(todayVars=None)
    assert today(world) == ({}, None)


def test_sending_back_a_get_renews_nothing_and_only_a_write_changes_the_etag(world):
    before = world.ok("GET", "")
    view = world.patch(todayVars={"glasses": 8})
    pass_midnight(world)

    after = world.patch(**view)

    assert after["todayVars"] == {}
    assert before["etag"] != view["etag"] == after["etag"] == world.patch(**after)["etag"]


def test_their_date_is_that_of_the_zone_in_the_same_patch(world):
    assert world.patch(timezone="Pacific/Auckland", todayVars={"glasses": 1})["todayDate"] == "2027-01-16"


@pytest.mark.parametrize(("values", "pointer"), [({"on": True}, "/on"), ({"long": "x" * 8192}, "")])
def test_a_bad_value_names_its_field(world, values, pointer):
    status, problem = world.call("PATCH", "/v1/users/u1", {"todayVars": values})
    assert (status, problem["errors"][0]["pointer"]) == (422, f"/todayVars{pointer}")


def test_both_exports_carry_their_date_and_an_import_takes_them_only_on_that_date(world):
    world.patch(todayVars={"glasses": 8})
    exports = [world.ok("GET", "/export")["user"], *world.call("GET", "/v1/admin/users").body["items"]]
    own, operators = ({name: each[name] for name in ("todayVars", "todayDate")} for each in exports)
    assert own == operators

    import_user(world, "early", **own)
    assert today(world, "early") == ({"glasses": 8}, "2027-01-15")
    pass_midnight(world)
    import_user(world, "late", **own)
    assert today(world, "early") == today(world, "late") == ({}, None)


def test_an_import_updates_its_own_values_but_neither_renews_them_nor_undoes_a_patch(world):
    outcomes = [import_user(world, "u1", todayVars={"glasses": glasses}) for glasses in (7, 8, 8)]
    assert (outcomes, today(world)[0]) == (["updated", "updated", "unchanged"], {"glasses": 8})

    pass_midnight(world)
    import_user(world, "u1", todayVars={"glasses": 8})
    assert today(world)[0] == {}
    world.patch(todayVars={"glasses": 1})
    assert (import_user(world, "u1", todayVars={"glasses": 2}), today(world)[0]) == ("kept", {"glasses": 1})
