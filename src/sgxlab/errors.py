"""The failures that users see as a message instead of a traceback."""


class SgxlabError(Exception):
    """Something failed; `fix` says what to do about it."""

    exit_status = 1

    def __init__(self, cause: str, fix: str = "") -> None:
        super().__init__(f"{cause}\n{fix}" if fix else cause)
        self.cause = cause
        self.fix = fix


class BadInput(SgxlabError):
    """A file, flag or folder that the user gave is wrong."""

    exit_status = 2
