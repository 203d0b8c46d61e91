"""The ConfigMaps that kustomize would generate. Lint does not build them, so it knows only their names and labels."""

from collections.abc import Iterable, Iterator

from hookcheck.formats.openfuyao.configmap import ConfigMap
from hookcheck.kubernetes.objects import dig
from hookcheck.model.finding import Problem
from hookcheck.syntax.data import Map, mappings

KUSTOMIZATIONS = ("kustomization.yaml", "kustomization.yml", "Kustomization")


def generated_in(documents: Iterable[object]) -> Iterator[ConfigMap]:
    for document in mappings(list(documents)):
        if document.get("kind") == "ConfigMapGenerator" and isinstance(metadata := document.get("metadata"), Map):
            yield _outline(metadata, [dig(document, "options", "labels")])
        shared = [dig(document, "generatorOptions", "labels"), document.get("commonLabels")]
        shared += (entry.get("pairs") for entry in mappings(document.get("labels")))
        for generator in mappings(document.get("configMapGenerator")):
            yield _outline(generator, [*shared, dig(generator, "options", "labels")])


def not_built(generated: ConfigMap) -> Problem:
    message = f"could not analyse the ConfigMap `{generated.name}`, which kustomize generates"
    remedy = "Lint the output of `kubectl kustomize`."
    topics = ("a ConfigMap that kustomize generates",)
    return Problem("not-analysed", message, generated.span, remedy=remedy, topics=topics)


def _outline(named: Map, label_sets: list[object]) -> ConfigMap:
    document, metadata, labels = (Map(named.source, named.start) for _ in range(3))
    for each in mappings(label_sets):
        labels.update(each)
    metadata.update(name=named.get("name"), labels=labels)
    metadata.places = named.places
    document["metadata"] = metadata
    return ConfigMap(document, "")
