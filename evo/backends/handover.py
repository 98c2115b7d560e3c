"""Plays on threads while another pool starts, and hands over to that once it is ready."""

import threading
from collections.abc import Callable, Sequence

from evo.backends.task import Pool, Shared, Task, Worker


class Handover:
    """A pool whose workers are those of `stand_in` at first, and those of `successor` later.

    Args:
        stand_in: Works at once. It goes on for good if the successor fails.
        successor: Takes over when its workers have prepared the latest task.
        start: Starts the successor. It is called in a thread of its own, and may take long.
        on_failure: Is told why the successor will not take over.
    """

    def __init__(
        self,
        stand_in: Pool,
        successor: Pool,
        start: Callable[[], None],
        on_failure: Callable[[Exception], None],
    ) -> None:
        self.device = successor.device
        self._current = stand_in
        self._successor: Pool | None = successor
        self._latest_task: Task | None = None
        self._is_closed = False
        arguments = (successor, start, on_failure)
        threading.Thread(target=self._hand_over, args=arguments, daemon=True).start()

    def workers(self) -> Sequence[Worker]:
        """Return the workers whose turn it is."""
        return self._current.workers()

    def admit(self, task: Task) -> None:
        """Raise InputError now if the successor could not take a task later."""
        if successor := self._successor:
            successor.admit(task)
        self._latest_task = task

    def close(self) -> None:
        """Report no failure from here on, for the successor is about to be ended."""
        self._is_closed = True

    def _hand_over(
        self, successor: Pool, start: Callable[[], None], on_failure: Callable[[Exception], None]
    ) -> None:
        try:
            start()
            if task := self._latest_task:
                workers = successor.workers()
                for warm_up in [worker.submit(task, None, 1, Shared()) for worker in workers]:
                    warm_up.exception()  # The dispatcher warms them up again, and sees any error.
            self._current = successor
        except Exception as error:
            self._successor = None
            if not self._is_closed:
                on_failure(error)
