"""For annotations that hold a list with commas."""

from hookcheck.api import Fix, edit_text, make_fix


def with_entry(value: object, entry: str) -> tuple[Fix, ...]:
    if not isinstance(value, str):
        return ()
    end = len(value.rstrip(", \n"))
    return make_fix(f"Add `{entry}`", edit_text(value, end, end, f",{entry}"))
