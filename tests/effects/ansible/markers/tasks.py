"""Generates lists of tasks. None of them does anything outside Ansible's own state, but for a marker's line."""

from .draft import HOSTS, PICKS
from .loops import loop

HANDLERS = ("restart one", "restart two", "restart three")
DEEPEST = 2
PICKED = "{{ pick | default('one') }}"


class Tasks:
    def __init__(self, draft):
        self.draft = draft

    def some(self, place, most=3):
        """Each step is likely to be followed by a marker, which shows what it did."""
        draft, tasks = self.draft, []
        for _ in range(draft.dice.randint(1, most)):
            steps, weights = zip(*self._steps(place), strict=True)
            tasks += draft.dice.choices(steps, weights)[0](place)
        return tasks if place.marker in tasks[-1] else [*tasks, self.marker(place)]

    def marker(self, place, **arguments):
        return {place.marker: {"id": self.draft.name("m"), "value": self.draft.template(place), **arguments}}

    def handlers(self, place, prefixes=()):
        draft, handlers = self.draft, []
        for index in sorted(draft.dice.sample(range(len(HANDLERS)), draft.pick(1, 2))):
            handler = {"name": HANDLERS[index], **self.marker(place)}
            draft.topics += [HANDLERS[index], *(f"{prefix} : {HANDLERS[index]}" for prefix in prefixes)]
            if draft.chance(0.35):
                handler["listen"] = draft.pick("news", ["news", "gossip"])
                draft.topics.append("news")
            if HANDLERS[index + 1 :] and draft.chance(0.35):
                handler |= {"changed_when": True, "notify": draft.pick(*HANDLERS[index + 1 :])}
            if draft.chance(0.2, "conditions"):
                handler["when"] = draft.condition()
            handlers.append(handler)
        if draft.chance(0.3, "set-fact"):
            handlers.insert(0, {"name": draft.name("note "), "listen": "news", "set_fact": draft.variables("fact")})
        if draft.chance(0.3, "task-includes"):
            file = self._task_file(place, [self.marker(place)])
            handlers.append({"name": draft.name("more "), "listen": "news", "include_tasks": file})
        return handlers

    def defaults(self, place):
        defaults = {place.marker: {"extra": self.draft.name("module_defaults_")}}
        return {"module_defaults": self.draft.pick(defaults, [defaults])}

    def _steps(self, place):
        may_nest = place.depth < DEEPEST
        table = (
            ("loops", self._looped, 2),
            ("set-fact", self._set_fact, 4),
            ("register", self._register, 2),
            ("include-vars", self._include_vars, 2),
            ("handlers", self._notify, 4),
            ("handlers", self._flush, 1),
            ("failures", self._ignored_failure, 1),
            ("endings", self._ending, 0.7),
            ("new-hosts", self._new_hosts, 1.5),
            ("blocks", self._block, 3 * may_nest),
            ("failures", self._rescued, 2 * may_nest),
            ("task-includes", self._include_tasks, 2 * may_nest),
            ("task-includes", self._import_tasks, 1.5 * may_nest),
            ("role-includes", self._role, 3 * may_nest * bool(place.roles)),
        )
        return [(self._plain, 2), *((step, weight) for name, step, weight in table if name in self.draft.features)]

    def _once(self):
        return {"run_once": True} if self.draft.chance(0.3, "run-once") else {}

    def _maybe_loop(self, share):
        return loop(self.draft) if self.draft.chance(share, "loops") else ({}, {})

    def _plain(self, place):
        task = self.marker(place) | self.draft.keywords("task") | self._once()
        if self.draft.chance(0.2, "hostvars"):
            task["delegate_to"] = self.draft.pick(*HOSTS, "localhost")
        if self.draft.chance(0.2, "module-defaults"):
            task |= self.defaults(place)
        return [task]

    def _looped(self, place):
        keywords, bound = loop(self.draft)
        return [self.marker(place.deeper(bound)) | keywords | self.draft.keywords("task")]

    def _set_fact(self, place):
        draft = self.draft
        keywords, bound = self._maybe_loop(0.3)
        name = draft.pick("a", "b")
        facts = draft.pick(
            draft.variables("fact"),
            draft.variables("fact"),
            {name: f"{draft.name('fact_')}+{{{{ {draft.expression(place.deeper(bound))} }}}}"},
            {name: f"{{{{ {name} | default('unset') }}}}+{draft.name('fact_')}"},
            {"{{ 'a' if flag | default(true) else 'b' }}": draft.name("fact_")},
        )
        task = {"set_fact": facts} | keywords | draft.keywords("task") | self._once()
        if draft.chance(0.35, "hostvars"):
            task |= {"delegate_to": draft.pick(*HOSTS, "localhost"), "delegate_facts": draft.chance(0.75)}
        return [task, self.marker(place)]

    def _register(self, place):
        draft = self.draft
        result = draft.pick(draft.name("r"), *draft.results[-1:])
        keywords, bound = self._maybe_loop(0.25)
        fails = draft.chance(0.3)
        task = self.marker(place.deeper(bound), changes=draft.chance(0.5), fails=fails) | keywords | self._once()
        task["register"] = result
        if draft.chance(0.4):
            task["when"] = draft.condition()
        if draft.chance(0.3):
            task["changed_when"] = draft.chance(0.5)
        if fails:
            task |= draft.pick({"ignore_errors": True}, {"ignore_errors": True}, {"failed_when": False})
        draft.results.append(result)
        return [task, *(self.marker(place) | {"when": draft.test_of(result)} for _ in range(2))]

    def _include_vars(self, place):
        draft = self.draft
        stem = draft.name("loaded")
        for pick in PICKS:
            draft.files[f"{place.home}vars/{stem}/{pick}.yml"] = draft.variables("include_vars")
        task = draft.pick(
            {"include_vars": f"{stem}/one.yml"},
            {"include_vars": {"file": f"{stem}/{PICKED}.yml"}},
            {"include_vars": {"dir": stem if place.label != "play" else f"vars/{stem}"}},
            {"include_vars": "{{ item }}", "with_first_found": [f"vars/{stem}/none.yml", f"vars/{stem}/two.yml"]},
        )
        return [task | draft.keywords("task") | self._once(), self.marker(place)]

    def _notify(self, place):
        draft = self.draft
        topics = [draft.pick(*draft.topics, *HANDLERS[:1]) for _ in range(draft.pick(1, 1, 2))]
        task = self.marker(place, changes=draft.chance(0.85)) | {"notify": topics} | draft.keywords("task", 0.15)
        if draft.chance(0.4):
            task["changed_when"] = draft.chance(0.8)
        return [task]

    def _flush(self, place):
        return [*self._notify(place), {"meta": "flush_handlers"}]

    def _failure(self, place):
        draft = self.draft
        return draft.pick(
            self.marker(place, fails=True),
            self.marker(place, fails=True) | {"when": draft.host_condition()},
            self.marker(place, fails=False),
            self.marker(place) | {"failed_when": draft.condition()},
            {"fail": {"msg": "on purpose"}},
            {"fail": {"msg": "on purpose"}, "when": draft.condition()},
            {"assert": {"that": draft.condition()}},
        )

    def _ignored_failure(self, place):
        failure, ignored = self._failure(place), {"ignore_errors": True}
        return [self.draft.pick(failure | ignored, {"block": [failure, self.marker(place)]} | ignored)]

    def _ending(self, _place):
        draft = self.draft
        condition = draft.pick(draft.condition(), draft.host_condition())
        return [{"meta": draft.pick("end_host", "end_host", "end_play"), "when": condition}]

    def _new_hosts(self, _place):
        draft = self.draft
        if draft.chance(0.5):
            return [{"group_by": {"key": draft.pick("added", f"by_{PICKED}")}, "when": draft.host_condition()}]
        return [{"add_host": {"name": draft.pick("h4", "h3"), "groups": "added", **draft.variables("add_host")}}]

    def _block(self, place):
        draft = self.draft
        block = {"block": self.some(place.deeper(), 2)} | draft.keywords("block", 0.6)
        if draft.chance(0.3):
            block["always"] = self.some(place.deeper(), 1)
        if draft.chance(0.4, "module-defaults"):
            block |= self.defaults(place)
        return [block]

    def _rescued(self, place):
        draft, inside = self.draft, place.deeper()
        steps = [self._failure(place), {"set_fact": draft.variables("fact")}]
        draft.dice.shuffle(steps)
        block = {"block": steps + (self.some(inside, 1) if draft.chance(0.5) else []), "rescue": self.some(inside, 1)}
        if draft.chance(0.4):
            block["always"] = self.some(inside, 1)
        return [block | draft.keywords("block"), self.marker(place)]

    def _task_file(self, place, tasks, name=None):
        name = name or f"{self.draft.name('part')}.yml"
        self.draft.files[f"{place.home}tasks/{name}"] = tasks
        return f"tasks/{name}" if place.label == "play" else name

    def _variants(self, place, inside, template):
        """Two task files, and the templated name that means one of them."""
        stem = self.draft.name("part")
        names = [self._task_file(place, self.some(inside, 1), f"{stem}_{pick}.yml") for pick in PICKS]
        return names[0].replace(PICKS[0], template)

    def _applied(self):
        return {"apply": self.draft.keywords("apply", 0.7) or {"tags": "setup"}} if self.draft.chance(0.3) else {}

    def _include_tasks(self, place):
        draft = self.draft
        keywords, bound = self._maybe_loop(0.3)
        inside = place.deeper(bound)
        if draft.chance(0.35):
            file = self._variants(place, inside, PICKED)
        else:
            file = self._task_file(place, self.some(inside, 2))
        arguments = {"file": file, **self._applied()}
        return [{"include_tasks": draft.pick(file, arguments)} | keywords | draft.keywords("include", 0.5)]

    def _import_tasks(self, place):
        if self.draft.chance(0.25):
            file = self._variants(place, place.deeper(), "{{ flavour | default('one') }}")
        else:
            file = self._task_file(place, self.some(place.deeper(), 2))
        return [{"import_tasks": file} | self.draft.keywords("import", 0.5)]

    def _role(self, place):
        draft = self.draft
        role = draft.pick(*place.roles)
        arguments = {"name": role.name}
        for part in role.others:
            if draft.chance(0.4):
                arguments[f"{part}_from"] = draft.pick("two", "two.yml")
        if draft.chance(0.15):
            arguments["allow_duplicates"] = False
        if draft.chance(0.4):
            return [{"import_role": arguments} | draft.keywords("import_role", 0.5), self.marker(place)]
        if draft.chance(0.4):
            arguments["public"] = draft.chance(0.8)
        if "tasks_from" in arguments and draft.chance(0.4):
            arguments["tasks_from"] = "{{ 'main' if flag | default(false) else 'two' }}"
        task = {"include_role": arguments | self._applied()} | self._maybe_loop(0.15)[0]
        return [task | draft.keywords("include_role", 0.5), self.marker(place)]
