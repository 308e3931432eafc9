"""The one failure of a tool that is the model's to mend."""


class BadCall(Exception):
    """The model's call cannot be carried out. The message, which says what to change, becomes the observation."""

    def __str__(self) -> str:
        return f"Error: {self.args[0]}"
