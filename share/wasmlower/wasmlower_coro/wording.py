"""Phrases that all commands use."""


def noted(notes: list[str]) -> list[str]:
    return [f"note: {note}" for note in dict.fromkeys(notes)]


def count_of(number: int, noun: str) -> str:
    return f"{number} {noun}{'' if number == 1 else 's'}"
