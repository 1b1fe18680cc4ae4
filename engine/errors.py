class InputError(Exception):
    """Invalid user input. The message names the source, the location and the cause."""
