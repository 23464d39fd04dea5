"""One speed target and how it turned out."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Target:
    name: str
    ratio: float
    limit: float
    detail: str
    at_least: bool = False

    @property
    def holds(self) -> bool:
        return self.ratio >= self.limit if self.at_least else self.ratio <= self.limit

    def __str__(self) -> str:
        bound = f"{'at least' if self.at_least else 'at most'} {self.limit:g}"
        return f"{'ok  ' if self.holds else 'MISS'} {self.name}: {self.ratio:.3f} ({bound}); {self.detail}"
