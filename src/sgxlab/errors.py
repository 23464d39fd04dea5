"""The failures that users see as a message instead of a traceback."""

import errno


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


def from_os_error(error: OSError, folder: object = None) -> SgxlabError:
    if error.errno in (errno.ENOSPC, errno.EDQUOT):
        where = error.filename or folder
        return SgxlabError(f"the disk is full{f' at {where}' if where else ''}", "free some space there")
    return SgxlabError(str(error))
