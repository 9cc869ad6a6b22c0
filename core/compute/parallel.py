"""Work on many files, here or on the workers of the user's own Dask scheduler."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from typing import Any, TypeVar

from ..errors import UserError
from ..progress import SILENT, Progress

T = TypeVar("T")


def parallel_map(
    function: Callable[..., T],
    items: Sequence[Any],
    scheduler: str | None = None,
    progress: Progress = SILENT,
) -> Iterator[T]:
    """Yield `function(item, progress=...)` for each item, in order.

    With a scheduler's address its workers make the calls, and repeat those of a lost worker.
    """
    if not scheduler:
        for done, item in enumerate(items):
            share = progress.part(done / len(items), (done + 1) / len(items))
            share(0)
            yield function(item, progress=share)
        return

    from distributed import Client, KilledWorker

    try:
        client = Client(scheduler, timeout=10, set_as_default=False)
    except (OSError, ValueError) as error:
        raise UserError(
            f"No Dask scheduler answers at {scheduler}. Check the address, or leave it empty."
        ) from error
    with client:
        if not client.nthreads():
            progress.warn("The scheduler has no workers yet. Waiting for one.")
        pending = client.map(function, items, progress=SILENT, pure=False)[::-1]
        while pending:
            progress(1 - len(pending) / len(items))
            try:
                yield pending.pop().result()  # popping lets the workers free the result
            except KilledWorker as error:
                raise UserError(f"One file ended every worker that tried it: {error}") from error
