"""Putting the state of a review into the panel's form."""

from __future__ import annotations

from ...processing_provider.plugin_info import tr
from ..layer_edits import unfiltered
from . import captions, keeping
from .form import DOUBLES, LEFT_OUT, ReviewForm
from .session import Session


def show_nothing(form: ReviewForm) -> None:
    form.show_progress(0, 0, "")
    form.offer({"reopen"} if keeping.last_folder() else set(), comparing=False, has_frames=False)
    _clear(form)
    form.entries.show_tree(None, None)
    form.photo.show_words(tr("Load the trees of a count, or of “Compare two surveys”."))


def show(form: ReviewForm, session: Session) -> None:
    review, tree, candidate = session.review, session.tree, session.candidate
    verdicts = review.verdicts()
    done = sum(map(bool, verdicts.values()))
    form.show_progress(done, len(verdicts), captions.caution(review))
    form.offer(session.commands(), session.count is None, session.drive is not None)
    form.queue.setCurrentIndex(form.queue.findData(session.queue))
    form.entries.show_tree(review, tree)
    _clear(form)
    _show_frame(form, session)
    if tree is not None:
        _show_tree(form, session, tree)
    elif candidate is not None and review.companion is not None:
        title, details = captions.left_out(review.companion.getFeature(candidate))
        form.title.setText(title)
        form.details.setText(details)
        form.photo.show_photo(review.photo(candidate, review.companion))
    elif session.queue == DOUBLES:
        form.photo.show_words(tr("No likely double is left."))
    elif session.queue == LEFT_OUT:
        form.photo.show_words(tr("Nothing is left out, or the count's left-out layer is not open."))
    elif done == len(verdicts):
        form.photo.show_words(tr("Every tree has been reviewed."))
    else:
        form.photo.show_words(tr("Select one tree, or go to the next."))


def _clear(form: ReviewForm) -> None:
    form.title.clear()
    form.details.clear()
    form.double.hide()


def _show_tree(form: ReviewForm, session: Session, tree: int) -> None:
    review = session.review
    form.photo.show_photo(review.photo(tree))
    details = captions.details(review, tree)
    if (double := session.double) is not None:
        with unfiltered(review.trees):
            form.double.show_photo(review.photo(double))
            details += f"\n{captions.double(review, tree, double)}"
        form.double.show()
    form.title.setText(captions.title(review, tree))
    form.details.setText(details)


def _show_frame(form: ReviewForm, session: Session) -> None:
    drive = session.drive
    form.frame.marks = drive.marks(session.tree, session.candidate) if drive else []
    if drive is None or drive.frame is None:
        form.frame.show_words(tr("No frame shows this place."))
        form.moment.clear()
    else:
        form.frame.show_photo(drive.frames.path(drive.frame))
        form.moment.setText(captions.frame(drive.frames, drive.frame))
