"""The loops that a generated task can have."""


def loop(draft):
    """A loop's keywords, and for each variable that it binds an expression that reads it."""
    first, second, third = (draft.name("item") for _ in range(3))
    keyword, items, reader = draft.pick(
        ("loop", [first, second], "@"),
        ("loop", [first, first], "@"),
        ("loop", [first, "{{ a | default('unset') }}"], "@"),
        ("loop", [{"key": first}, {"key": second}], "@.key"),
        ("loop", f"{{{{ things | default(['{first}']) }}}}", "@"),
        ("loop", "{{ groups['web'] }}", "@"),
        ("with_items", [[first, second], third], "@"),
        ("with_list", [first, second], "@"),
        ("with_dict", {first: second, third: first}, draft.pick("@.key", "@.value")),
        ("with_together", [[first, second], [third]], "@[0]"),
        ("with_nested", [[first], [second, third]], "@[1]"),
        ("with_indexed_items", [first, second], draft.pick("@[0]", "@[1]")),
        ("with_sequence", "start=1 end=2", "@"),
        ("with_subelements", [[{"parts": [first, second]}], "parts"], "@[1]"),
    )
    control = {}
    if draft.chance(0.4):
        control["loop_var"] = draft.name("each")
    variable = control.get("loop_var", "item")
    bound = {variable: reader.replace("@", variable)}
    if draft.chance(0.25):
        control["index_var"] = bound["position"] = "position"
    if draft.chance(0.25):
        control["extended"] = True
        bound["ansible_loop"] = f"ansible_loop.{draft.pick('index', 'index0', 'first', 'last', 'length', 'revindex')}"
    return {keyword: items, **({"loop_control": control} if control else {})}, bound
