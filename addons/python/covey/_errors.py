"""The exceptions that stand for the library's result codes."""

WARNING = 13  # CVY_WARNING


class Error(Exception):
    """Something that Covey refused or failed to do. The message names the culprit."""

    __module__ = "covey"


class ArgumentError(Error, ValueError):
    """An argument is malformed, past a limit, or contradicts what the world knows."""

    __module__ = "covey"


class DeadError(Error, LookupError):
    """An entity, a batch or a world no longer exists."""

    __module__ = "covey"


class BusyError(Error, RuntimeError):
    """The call is not allowed at this time or from this thread."""

    __module__ = "covey"


class ViewError(Error, BufferError):
    """The call would leave a view stale, so every view must be dropped first."""

    __module__ = "covey"


class FileError(Error, OSError):
    """A file could not be read or written, or does not hold what it should."""

    __module__ = "covey"


class CoveyWarning(UserWarning):
    """The library ignored something, such as a saved field that no longer exists."""

    __module__ = "covey"


_BY_RESULT: dict[int, type[Exception]] = {
    1: ArgumentError,  # CVY_ERROR_ARGUMENT
    2: MemoryError,  # CVY_ERROR_MEMORY
    3: ArgumentError,  # CVY_ERROR_LIMIT
    4: DeadError,  # CVY_ERROR_DEAD
    5: DeadError,  # CVY_ERROR_STALE
    6: ArgumentError,  # CVY_ERROR_TYPE
    8: BusyError,  # CVY_ERROR_BUSY
    9: ArgumentError,  # CVY_ERROR_CYCLE
    11: FileError,  # CVY_ERROR_FILE
    12: FileError,  # CVY_ERROR_FORMAT
}


def error_of(code: int, message: bytes) -> Exception:
    return _BY_RESULT.get(code, Error)(message.decode(errors="replace"))
