"""Runs the steps of fixups.yaml so that each of them sees namespaces."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

from manifest_fixups._model import Manifest, Transform
from manifest_fixups._model.runner import Compound, Named
from manifest_fixups.transforms._moving.placing import Placing
from manifest_fixups.transforms.checksums import Checksums


class AimedAtNamespaces(Named[Manifest]):
    """A step whose target names the kind Namespace. It alone sees those that will be created."""


@dataclass(frozen=True)
class AroundSteps(Compound[Manifest]):
    """The `transforms`, within a new Placing for each run."""

    start_placing: Callable[[], Placing]
    transforms: Sequence[Transform]

    def steps(self, manifest: Manifest) -> Iterator[Transform]:
        placing = self.start_placing()
        for step in self.transforms:
            yield from placing.around(manifest, step, isinstance(step, AimedAtNamespaces))
        yield from placing.finish()
        for step in self.transforms[:-1]:
            if isinstance(step, Named) and isinstance(step.transform, Checksums):
                yield Named(step.__name__, step.transform._refresh)
        yield from placing.create()
