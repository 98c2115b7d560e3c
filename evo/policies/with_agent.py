"""What the kinds of player share whose moves come from an agent's `decide`."""

import dataclasses
from typing import Any

from evo.policies.base import Head, Mind, Player
from games.contract import Agent, Array, keep_memory
from games.errors import InputError
from games.kernel import Function
from games.settings import Configurable


@dataclasses.dataclass(frozen=True, eq=False, kw_only=True)
class WithAgent(Player):
    """A player that asks an agent for the value of each action."""

    agent: Agent

    @property
    def remembers(self) -> bool:
        return self.agent.start_episode is not keep_memory

    @property
    def cheats(self) -> bool:
        return self.agent.cheats

    @property
    def agent_settings(self) -> dict[str, Any]:
        return {"agent": self.agent.name} | self.agent.settings

    def parts(self) -> dict[str, Configurable]:
        return super().parts() | {"agent": self.agent}

    def functions(self) -> dict[str, Any]:
        names = ("decide", "start_genome", "start_episode")
        return super().functions() | {name: getattr(self.agent, name) for name in names}

    def takes_setting(self, name: str, value: object) -> bool:
        try:
            self.agent.check({name: value})
        except InputError:
            return False
        return True

    def agent_mind(self, think: Function) -> Mind:
        """Return a mind that keeps the agent's constants and memory, and thinks with `think`."""
        start_genome = self._hook(self.agent.start_genome)
        start_episode = self._hook(self.agent.start_episode)

        @self.linked
        def load(head: Head, genome: Array, params: Array) -> None:
            for index in range(len(params)):
                head.params[index] = params[index]
            start_genome(head.memory)

        @self.linked
        def start(head: Head, seed: int) -> None:
            start_episode(head.memory, seed)

        @self.linked
        def remember(head: Head, action: int) -> None:
            pass

        return Mind(load, start, think, remember)

    def _hook(self, hook: Function) -> Function:
        """In Python, skip the kernel that does nothing: it could not take a dict as the memory."""
        return keep_memory.function if self.plain_parts and hook is keep_memory else hook
