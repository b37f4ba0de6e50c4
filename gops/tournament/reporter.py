"""How a run tells its caller what is happening."""

from collections.abc import Mapping
from contextlib import AbstractContextManager, nullcontext


class Reporter:
    """This base class ignores everything."""

    def warn(self, text: str) -> None:
        pass

    def note(self, text: str) -> None:
        """Receive news that needs no action."""

    def playing(self, contests: int, done: int) -> AbstractContextManager[object]:
        """Return a context that is held while contests are played."""
        return nullcontext()

    def advance(self, contests: int) -> None:
        pass

    def printed(self, texts: Mapping[str, str]) -> None:
        """Receive what each bot printed in one batch."""

    def should_stop(self) -> bool:
        return False
