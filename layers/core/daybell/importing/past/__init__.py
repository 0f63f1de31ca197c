"""Imports the history of occurrences: another system's answers, or the day logs of Daybell's own export.

- incoming.py has the input and the results.
- other_system.py goes through a reminder's dates. match_answers.py puts one date's answers on its slots.
- own_export.py takes an export's days. merge_day.py merges one of them with what Daybell has.
- Both collect their changes in a draft.py, which batch.py stores.
"""
