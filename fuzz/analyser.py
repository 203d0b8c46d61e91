"""Fuzzes the analysis of shell, commands, Ansible, Jinja and Kubernetes objects, through the rules and the reports."""

import re
from functools import cache
from random import Random

from fuzz import material, mutations, programs
from fuzz.tree import Tree

_METADATA = b"name: demo\nversion: 1.0.0\nplaybook: main.yaml\n"
_PLAY = "- hosts: all\n  vars: {x: [a, 1], y: {a: b}}\n  tasks:\n  - ansible.builtin.ping:\n"
_ANALYSED = re.compile(rb"(?m)^#!|^apiVersion:|ansible\.builtin|kubernetes\.core")


@cache
def seeds() -> list[Tree]:
    return [files for files in material.samples() if any(map(_ANALYSED.search, files.values()))]


def mutate(files: Tree, random: Random) -> Tree:
    if random.random() < 0.5:
        return fresh(random)
    analysed = {name: content for name, content in files.items() if _ANALYSED.search(content)}
    edits = (_add_step, _swap_in_code, _add_keyword, mutations.swap_node, mutations.swap_word, mutations.swap_number)
    return files | mutations.edit(analysed or files, random, random.choice(edits))


def fresh(random: Random) -> Tree:
    """A script or a playbook, of many steps: that costs little more than one."""
    if random.random() < 0.5:
        steps = (programs.script(random, depth) for depth in (*[0] * 10, 1, 1, 1, 2))
        name, text = "hook.sh", "\n".join((f"#!/bin/{random.choice(('bash', 'sh'))}", *steps))
    else:
        name, text = "main.yaml", _PLAY + "".join(f"  - {programs.task(random)}\n" for _ in range(8))
    module = {"metadata.yaml": _METADATA} if name == "main.yaml" and random.random() < 0.2 else {}
    return {name: text.replace("\x85", "").encode(errors="replace"), **module}


def _add_step(text: str, random: Random) -> str:
    is_script = text.startswith("#!")
    if not (places := list(re.finditer(r"(?m)^ *" if is_script else r"(?m)^ *- (?=name:|ansible|\{)", text))):
        return mutations.swap_node(text, random)
    place = random.choice(places)
    step = programs.script(random, 1) if is_script else programs.task(random)
    return f"{text[: place.end()]}{step}\n{text[place.start() :]}"


def _swap_in_code(text: str, random: Random) -> str:
    make = random.choice((programs.template, programs.template, programs.expression, programs.script))
    return mutations.swap_node(text, random, lambda random: mutations.quoted(make(random)))


def _add_keyword(text: str, random: Random) -> str:
    return mutations.add_key(text, random, random.choice((programs.ANSIBLE, "src/hookcheck/kubernetes/*.py")))


if __name__ == "__main__":
    from fuzz.engine import main

    main(seeds, mutate)
