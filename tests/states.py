from daybell.domain.occurrences.answers import AnswerState
from daybell.domain.occurrences.reminder_state import ReminderState
from daybell.importing.incoming import as_answers


def state_with(done, since):
    """A reminder's state with these marks, named as the API shows them."""
    marks = as_answers(dict.fromkeys(done, AnswerState.DONE), offset="")
    return ReminderState(since=since).with_imported_marks(marks)
