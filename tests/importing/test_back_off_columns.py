"""Importing `backOff`."""


def test_it_has_its_own_columns_and_is_rejected_in_an_urgent_category(world, run_import):
    ran = run_import(
        "userId,timezone,label,category,title,times,backOff.afterDays,backOff.everyDays\n"
        "u1,UTC,water,meal,Drink,08:00,7,3\n"
        "u2,UTC,pill,safety,Pill,08:00,7,3\n"
    )

    assert world.ok("GET", "/reminders/water")["backOff"] == {"afterDays": 7, "everyDays": 3}
    assert list(ran.causes) == [3]
    assert "can't back off" in ran.causes[3]


def test_an_exported_reminder_whose_category_has_become_urgent_comes_back_without_it(
    world, run_command, run_import, tmp_path
):
    world.register()
    world.remind("12:00", backOff={"afterDays": 7, "everyDays": 3})
    world.collection("User").update_one({}, {"$set": {"reminders.0.category": "safety"}})
    assert run_command("export", tmp_path / "export.jsonl").code == 0
    world.collection("User").delete_many({})

    assert run_import(tmp_path / "export.jsonl", "--send-from", "2099-01-01T00:00Z").code == 0
    assert world.ok("GET", "/reminders/lunch")["backOff"] is None
