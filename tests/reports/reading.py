"""Words for reading the reports in a story."""

from tests.loop import TODAY

LAST = "2027-02-28"
COUNTS = ("due", "done", "late", "skipped", "unanswered", "silenced", "paused", "extra")


def count_at(world, when):
    """Runs until then, and has the receipts function archive and count."""
    world.run_until(when)
    world.simulation.run("receipts")


def adherence(world, query="", first=TODAY, last=LAST, user="u1"):
    return world.ok("GET", f"/adherence?from={first}&to={last}{query}", user=user)


def nonzero(counts):
    return {name: counts[name] for name in COUNTS if counts[name]}


def report(world, by="reminder", first=TODAY, last=LAST):
    return world.admin("GET", f"/report?from={first}&to={last}&by={by}")


def rows(world, by="reminder", **dates):
    """By key, with any source before it. A row has its reasons among its counts, and no zeros."""
    return {
        " ".join(filter(None, (row["source"], row["key"]))): {
            name: value for name, value in (row | row["notRung"]).items() if isinstance(value, int) and value
        }
        for row in report(world, by, **dates)["items"]
    }
