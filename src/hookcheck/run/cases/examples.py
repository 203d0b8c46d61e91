"""Small values that a JSON Schema may accept, made only of what the schema itself spells out.

This proposes and the validator decides, so keywords that only forbid (`not`, `maximum`) need no code here.
"""

from collections.abc import Iterator
from itertools import chain, islice, product
from typing import Any

from hookcheck.run.cases import patterns, switches
from hookcheck.syntax.references import pointed_at

_MAX_DEPTH = 16
_MAX_CHOICES = 8  # For each key.
_MAX_STEPS = 20_000  # A schema that refers to itself can branch without end.
_PLACEHOLDERS = {"integer": 0, "number": 0}

_Shape = dict[str, Any]  # A schema whose references and combinators have been resolved.


class Candidates:
    """With `placeholders`, what the schema does not spell out is filled in for the author to replace."""

    def __init__(self, document: object, *, placeholders: bool = False) -> None:
        self._document = document
        self._placeholders = placeholders
        self._steps = 0

    def __iter__(self) -> Iterator[object]:
        return self._values(self._document, 0)

    def _values(self, schema: object, depth: int) -> Iterator[object]:
        for shape in self._shapes(schema, depth):
            if "const" in shape:
                yield shape["const"]
                continue
            if "default" in shape:
                yield shape["default"]
            yield from shape.get("examples", ())
            yield from shape.get("enum", ())
            yield from patterns.spelt_out(shape.get("pattern"))
            implied = "object" if depth == 0 or "properties" in shape or "required" in shape else "string"
            types = shape.get("type", implied)
            for type_ in types if isinstance(types, list) else [types]:
                yield from self._of_type(type_, shape, depth + 1)

    def _of_type(self, type_: str, shape: _Shape, depth: int) -> Iterator[object]:
        if type_ == "object":
            yield from self._objects(shape, depth)
        elif type_ == "array":
            count = min(shape.get("minItems", 0), _MAX_CHOICES)
            if not count:  # A list that is required is seldom meant to be empty.
                shapes = self._shapes(shape.get("items", {}), depth)
                yield from ([example] for each in shapes for example in each.get("examples", ()))
            items = self._choices(shape.get("items", {}), depth) if count else []
            yield from ([item] * count for item in items) if count else [[]]
            if 1 < count <= len(items):
                yield items[:count]
        elif type_ == "boolean":
            yield from (True, False)  # A required switch usually turns the work on.
        elif type_ in ("integer", "number") and "minimum" in shape:
            yield shape["minimum"]
        elif self._placeholders:
            yield _PLACEHOLDERS.get(type_, "...")

    def _objects(self, shape: _Shape, depth: int) -> Iterator[object]:
        properties = shape.get("properties", {})
        required = list(dict.fromkeys(shape.get("required", ())))
        dependencies = {**shape.get("dependencies", {}), **shape.get("dependentRequired", {})}
        for key in required:  # Grows as it goes.
            if isinstance(dependencies.get(key), list):
                required += [other for other in dependencies[key] if other not in required]
        optional = [key for key in properties if key not in required]
        missing = shape.get("minProperties", 0) - len(required)
        for start in range(len(optional) if missing > 0 else 1):
            keys = required + optional[start : start + max(missing, 0)]
            for chosen in product(*(self._choices(properties.get(key, {}), depth) for key in keys)):
                yield dict(zip(keys, chosen, strict=True))

    def _choices(self, schema: object, depth: int) -> list[object]:
        return list(islice(self._values(schema, depth), _MAX_CHOICES))

    def _shapes(self, schema: object, depth: int) -> Iterator[_Shape]:
        """One shape for each way through the schema's alternatives."""
        self._steps += 1
        if depth > _MAX_DEPTH or self._steps > _MAX_STEPS or schema is False:
            return
        own = dict(schema) if isinstance(schema, dict) else {}
        alternatives = [[part] for part in own.pop("allOf", ())]
        alternatives += [own.pop(keyword) for keyword in ("oneOf", "anyOf") if keyword in own]
        if "$ref" in own:
            target = pointed_at(own.pop("$ref"), self._document)
            alternatives.append([False if target is None else target])
        if "if" in own:
            alternatives.append([{}, own.pop("then", {}), own.pop("else", {})])
        options = [[shape for part in parts for shape in self._shapes(part, depth + 1)] for parts in alternatives]
        for parts in islice(product(*options), _MAX_CHOICES**2):
            yield _merge(own, *parts)


def _merge(*shapes: _Shape) -> _Shape:
    merged: _Shape = {"properties": {}, "required": []}
    for shape in shapes:
        for key, schema in shape.get("properties", {}).items():
            known = merged["properties"].get(key)
            merged["properties"][key] = schema if known is None else {"allOf": [known, schema]}
        merged["required"] += shape.get("required", ())
        merged.update({key: value for key, value in shape.items() if key not in ("properties", "required")})
    return {key: value for key, value in merged.items() if value or key not in ("properties", "required")}


class Suggestions(Candidates):
    """What a schema suggests for its optional keys too, apart from what switches the work off or undoes it.

    That is its examples and defaults. With `sparing`, it is instead one value that a `const`, an `enum`, a `minimum` or
    a `pattern` spells out.
    """

    def __init__(self, document: object, *, sparing: bool = False) -> None:
        super().__init__(document)
        self._sparing = sparing

    def additions(self) -> Iterator[dict[str, Any]]:
        """Keys to lay over the least values. The fuller come first."""
        return (each for each in self._suggested(self._document, "", 0) if isinstance(each, dict))

    def _suggested(self, schema: object, key: str, depth: int) -> Iterator[object]:
        for shape in self._shapes(schema, depth):
            for value in chain(self._spelt_out(shape, key), self._composed(shape, depth + 1)):
                if value not in (None, "", [], {}) and value is not False and not switches.is_off(value, key):
                    yield value

    def _spelt_out(self, shape: _Shape, key: str) -> Iterator[object]:
        if self._sparing:
            spelt = (shape.get("const"), *shape.get("enum", ()), shape.get("minimum"))
            spelt += patterns.spelt_out(shape.get("pattern"))
            yield from (value for value in spelt if not isinstance(value, bool))
            return
        yield from shape.get("examples", ())
        yield shape.get("default")
        if shape.get("type") == "boolean" and switches.is_switch(key):
            yield True

    def _composed(self, shape: _Shape, depth: int) -> Iterator[object]:
        if "items" in shape:
            yield from ([item] for item in islice(self._suggested(shape["items"], "", depth), _MAX_CHOICES))
        choices = {
            key: values
            for key, schema in shape.get("properties", {}).items()
            if (values := list(islice(self._suggested(schema, key, depth), _MAX_CHOICES)))
        }
        if not choices:
            return
        is_top = depth == 1  # There the least values have the required keys.
        candidates = () if is_top else islice(self._objects(shape, depth), _MAX_CHOICES)
        required = next((each for each in candidates if isinstance(each, dict) and not switches.is_off(each)), {})
        if not self._sparing:
            yield {**required, **{key: values[0] for key, values in choices.items()}}
        yield from ({**required, key: value} for key, values in choices.items() for value in values)
