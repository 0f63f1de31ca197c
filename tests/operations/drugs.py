"""A patient's drugs in one group."""

DRUGS = {"aspirin": "75 mg", "ramipril": "10 mg", "warfarin": "3 mg"}


def take_together(world, *times, user="u1", **fields):
    for label, dose in DRUGS.items():
        own = {"title": f"{label.title()} tablets", "category": "safety", "group": "pills", "dose": dose}
        world.remind(*times, user=user, label=label, **own | fields)
