"""The ways in which the executor's work ends early."""


class Failure(Exception):
    """Ends a visit, or a call."""

    def __init__(self, cause: str, fix: str = "") -> None:
        super().__init__(f"{cause}; {fix}" if fix else cause)
        self.cause = cause
        self.fix = fix


class Refusal(Failure):
    """Ends the whole job: going on would harm the host or someone else's work."""


class Cancelled(BaseException):
    """The job was told to stop."""
