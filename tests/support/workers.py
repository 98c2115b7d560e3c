"""Workers that a test controls, and a task that needs no game."""

import threading
import time
from concurrent.futures import Future

from evo.backends.task import WorkerLostError
from evo.backends.worker import TaskCache


class Squares:
    """Each batch is a number, and takes `seconds`."""

    def __init__(self, seconds=0):
        self.seconds = seconds

    def prepare(self, context):
        self.power = 2
        return ""

    def run(self, batch, context):
        time.sleep(self.seconds)
        return batch**self.power

    def rest(self):
        pass

    close = rest


class FakeWorker:
    """Acts as another process would. It is lost after `lives` batches, or on a `deadly` one."""

    kind, call_seconds, is_remote = "fake", 0.001, True
    gpu_name = ""

    def __init__(self, cores=1, lives=10**6, deadly=(), node=None):
        self.cores, self.lives, self.deadly = cores, lives, deadly
        self.node = node or str(id(self))
        self.is_lost = self.is_silent = False
        self.calls, self.done = [], []
        self.awake = threading.Event()
        self.awake.set()
        self._tasks = TaskCache(timeout=100)

    def submit(self, task, batch, cores, shared):
        future = Future()
        if batch is not None:
            self.calls.append((batch, cores))
            self.lives -= 1
        self.is_lost |= self.lives < 0 or batch in self.deadly
        if self.is_lost:
            future.set_exception(WorkerLostError("gone"))
        else:
            call = (future, task, batch, cores, shared.value)
            threading.Thread(target=self._answer, args=call, daemon=True).start()
        return future

    def _answer(self, future, task, batch, cores, shared):
        if batch is not None:
            self.awake.wait()
        try:
            result = self._tasks.perform(task, batch, cores, shared)
        except Exception as error:
            future.set_exception(error)
            return
        if batch is not None:
            self.done.append(batch)
        future.set_result(result)


class FakePool:
    """Offers the first `at_once` of its workers that answer."""

    device = "cpu"

    def __init__(self, workers, at_once=None):
        self.all, self.at_once = list(workers), at_once

    def workers(self):
        return [one for one in self.all if not one.is_lost and not one.is_silent][: self.at_once]

    def admit(self, task):
        pass
