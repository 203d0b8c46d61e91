from hookcheck.effects.jinja.parsing import environment, parse
from hookcheck.lsp import memory


def test_what_was_typed_long_ago_is_forgotten_and_tables_stay(monkeypatch):
    monkeypatch.setattr(memory, "_MOST_LINTS", 2)
    housekeeper, table, parsed = memory.Housekeeper(), environment(), parse("{{ typed }}", False)
    housekeeper.after_lint()
    assert parse("{{ typed }}", False) is parsed
    housekeeper.after_lint()
    assert parse("{{ typed }}", False) is not parsed
    assert environment() is table
