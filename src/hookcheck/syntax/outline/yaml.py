"""The outline of YAML, from the parser's events: they cost nothing for an alias."""

import re
from collections.abc import Iterator
from typing import Any

import yaml

from hookcheck.model.source import Text
from hookcheck.syntax.outline.blocks import Embedded, Extent, Section, Structure
from hookcheck.syntax.scalar import Scalar

_TASK_LISTS = frozenset({"tasks", "handlers", "pre_tasks", "post_tasks", "block", "rescue", "always"})
_COMMENT = re.compile(r"(?<!\S)#[^\r\n]*")
_BLOCK_HEADER = re.compile(r"(?:[&!]\S*\s+)*[|>][^\r\n]*")


def outline(text: Text) -> Structure | None:
    reader = _Reader(text)
    try:
        blocks = reader.documents()
    except (yaml.YAMLError, RecursionError):
        return None
    return Structure(text, blocks, list(reader.comments()), is_data=True)


class _Reader:
    def __init__(self, text: Text) -> None:
        self._text = text
        self._events: Iterator[Any] = yaml.parse(text.encode(errors="replace"), Loader=yaml.CSafeLoader)
        self._strings: list[Extent] = []

    def documents(self) -> list[Section]:
        starts = (event for event in self._events if isinstance(event, yaml.DocumentStartEvent))
        return [block for _ in starts for block in self._node(next(self._events), holds_tasks=True).children]

    def comments(self) -> Iterator[Extent]:
        position = 0
        for start, end in [*self._strings, (len(self._text), 0)]:
            yield from (Extent(*found.span()) for found in _COMMENT.finditer(self._text, position, start))
            position = end

    def _node(self, event: Any, holds_tasks: bool = False) -> Section:
        block = Section(event.start_mark.index, event.end_mark.index)
        if isinstance(event, yaml.ScalarEvent):
            self._scalar(event, block)
        elif isinstance(event, yaml.CollectionStartEvent):
            while not _closes(inner := next(self._events)):
                is_key = isinstance(event, yaml.MappingStartEvent)
                block.children.append(self._pair(inner) if is_key else self._item(inner, holds_tasks))
            block.end = inner.end_mark.index if event.flow_style else block.children[-1].end
        return block

    def _scalar(self, event: Any, block: Section) -> None:
        start, end = block.start, block.end
        if event.style in ("|", ">") and (header := _BLOCK_HEADER.match(self._text, start)):
            value = Scalar(event.value, self._text, start, end)
            start, block.end = header.end(), start + len(self._text[start:end].rstrip())
            block.embedded.append(Embedded(Extent(start, max(start, block.end)), value))
        if end > start:
            self._strings.append(Extent(start, end))

    def _pair(self, event: Any) -> Section:
        key, name = self._node(event), getattr(event, "value", "")
        value = self._node(next(self._events), name in _TASK_LISTS)
        return Section(
            key.start, value.end if value.end > value.start else key.end, value.children, value.embedded, name
        )

    def _item(self, event: Any, is_task: bool) -> Section:
        item = self._node(event)
        if is_task and not any(key.head in _TASK_LISTS or key.head == "hosts" for key in item.children):
            item.embedded, item.children = list(_embedded_in(item)), []
        before = item.start
        while before and self._text[before - 1].isspace():
            before -= 1
        if self._text[before - 1 : before] == "-":
            item.start = before - 1
        return item


def _closes(event: Any) -> bool:
    return isinstance(event, yaml.CollectionEndEvent)


def _embedded_in(block: Section) -> Iterator[Embedded]:
    yield from block.embedded
    for child in block.children:
        yield from _embedded_in(child)
