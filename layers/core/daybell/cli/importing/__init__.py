"""The command's side of `daybell import`. cli/commands/importer.py runs these steps in order.

1. csv_file.py or json_file.py reads the file into rows (row.py), with fields.py,
   field_names.py and amounts.py. Daybell's own exports go through exported.py instead.
2. staging.py keeps the rows on disk and groups them by user. questions.py stops at what is ambiguous.
3. entry.py combines one user's rows into an entry, and upload.py sends the entries in batches.
   doses.py and pauses.py join what several columns or rows say of those.
   unsendable.py finds the values that spoil a request. shared_upload.py sends what belongs to no user.
   history_upload.py sends the history, which history_rows.py and exported.py have set apart from the rows.
4. trace_errors.py maps the API's errors back to rows, which rejects_file.py writes out. summary.py reports.

Only the API decides what is valid. Even a value that can't be parsed here is sent, as one that the API will
refuse.
"""
