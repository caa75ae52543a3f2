"""The user-facing exception type."""


class InputError(ValueError):
    """Invalid input data or parameter value.

    The message is plain text that states the cause and the fix. The dashboard and the command
    line show it without a traceback.

    Examples
    --------
    >>> import kinfold
    >>> try:
    ...     kinfold.Network.from_edges(["a", "b"], [0], [1], [-2.0])
    ... except kinfold.InputError as error:
    ...     print(error)
    Edge weights must not be negative, got -2.
    """
