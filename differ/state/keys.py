"""The keys of records in a job with several imports, where two imports may have the same key."""

from typing import Self


class QualifiedKey(str):
    """As text it is `rooms:FASS 1075`, which is how people read it and type it. JSON has the two parts apart."""

    import_name: str
    own: str

    def __new__(cls, import_name: str, own: str) -> Self:
        key = super().__new__(cls, f"{import_name}:{own}")
        key.import_name, key.own = import_name, own
        return key

    def __getnewargs__(self) -> tuple[str, str]:  # type: ignore[override]
        return self.import_name, self.own


def qualified(import_name: str | None, key: str) -> str:
    """A key with its import's name before it. In a job with one import the name is None, and the key is unchanged."""
    return key if import_name is None else QualifiedKey(import_name, key)


def parts_of(key: str) -> tuple[str | None, str]:
    return (key.import_name, key.own) if isinstance(key, QualifiedKey) else (None, key)


def key_json(key: str) -> dict[str, str]:
    return {"key": key.own, "import": key.import_name} if isinstance(key, QualifiedKey) else {"key": key}
