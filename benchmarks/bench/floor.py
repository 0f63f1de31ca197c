"""The bare database work of a peak: claim, read and settle in groups, with no rules, broker or Expo."""

import os
import secrets
import sys
from datetime import datetime, timedelta
from typing import Any

from pymongo import MongoClient, UpdateOne
from pymongo.database import Database

from benchmarks.bench.setting import Figures, after_setting_up, crowd, fresh_lab
from benchmarks.lab import clock
from benchmarks.population import store
from benchmarks.worker import MEASURED
from daybell.domain.batching import batched
from daybell.domain.messages.frame import GROUP_SIZE
from daybell.settings import CONSUMER_CONCURRENCY


def floor(size: int) -> Figures:
    """On the documents and indexes that the real creator wrote, in as many processes as there are consumers."""
    with fresh_lab() as lab:
        store(lab.services, crowd(size, clock.now() + timedelta(minutes=20)))
        lab.invoke("creator")
        start = after_setting_up(0)
        workers = [lab.spawn(__name__, part, start.isoformat()) for part in range(CONSUMER_CONCURRENCY)]
        seconds = max(float(worker.line(MEASURED, timeout=600)) for worker in workers)
        settled = lab.services.db.collection("NotificationMessage").count_documents({"status": "success"})
        return {"messages": settled, "seconds": seconds, "per_second": settled / seconds}


def _work(part: int, start: datetime) -> None:
    uri = os.environ["DAYBELL_MONGO_URI"]
    db: Database[Any] = MongoClient(uri, w="majority", readConcernLevel="majority").daybell
    ids = [found["_id"] for found in db.NotificationMessage.find({}, {"_id": 1}).sort("_id")]
    clock.sleep_until(start)
    for group in batched(ids[part::CONSUMER_CONCURRENCY], GROUP_SIZE):
        _claim_read_settle(db, group)
    print(f"{MEASURED}{(clock.now() - start).total_seconds()}")


def _claim_read_settle(db: Database[Any], ids: list[str]) -> None:
    messages, claim, now = db.NotificationMessage, secrets.token_hex(8), clock.now()
    claimed = {"$set": {"status": "sending", "claim": claim, "wakeAt": now, "attempts": 1}}
    messages.bulk_write([UpdateOne({"_id": id_, "status": "pending"}, claimed) for id_ in ids], ordered=False)
    won = list(messages.find({"_id": {"$in": ids}, "claim": claim}))
    list(db.NotificationUser.find({"_id": {"$in": [message["userId"] for message in won]}}))
    list(db.NotificationToken.find({"_id": {"$in": [f"{m['userId']}/{m['deviceId']}" for m in won]}}))
    settled = {
        "$set": {"status": "success", "sentAt": now, "checkAt": now},
        "$unset": {"claim": None, "wakeAt": None},
    }
    messages.bulk_write([UpdateOne({"_id": m["_id"], "claim": claim}, settled) for m in won], ordered=False)


if __name__ == "__main__":
    _work(int(sys.argv[1]), datetime.fromisoformat(sys.argv[2]))
