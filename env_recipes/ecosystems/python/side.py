"""What one side of a fix needs from package indexes, with its siblings' needs folded in."""

from collections.abc import Callable, Mapping

from env_recipes.ecosystems.python.installs import Installs
from env_recipes.ecosystems.python.manifests import Manifests
from env_recipes.ecosystems.python.requirements import Metadata, Needs, valid
from env_recipes.ecosystems.python.siblings import Project, Siblings
from env_recipes.recipe import BuildRequest


class Side:
    def __init__(
        self,
        manifests: Manifests,
        files: Mapping[str, bytes],
        subject: BuildRequest,
        describe: Callable[[Manifests], Metadata],
    ) -> None:
        self.own = Project(manifests, describe(manifests))
        self.siblings = Siblings(files, manifests.root, describe)
        self._subject = subject

    @property
    def names(self) -> set[str]:
        """Of the projects that come from the checkout."""
        return {self.own.needs.name, *self.siblings.needed} - {""}

    def to_run(self) -> list[str]:
        changed = self.siblings.holding(self._subject.changed)
        return self.siblings.third_party([*self.own.needs.to_run(), *changed])

    def to_test(self, *, everything: bool) -> list[str]:
        tested = [self.own, *map(self.siblings.project, self.siblings.holding(self._subject.tests))]
        needs = [project.needs for project in tested]
        if workspace := self.own.manifests.workspace:
            needs.append(Needs(workspace, Metadata()))
        return [line for each in needs for line in each.to_test(everything=everything)]

    @property
    def installs(self) -> Installs:
        return Installs(self._subject.commands, self.own.manifests)

    def in_ci(self) -> list[str]:
        return self.siblings.third_party(self.installs.requirements(self.own.needs))

    def to_build(self) -> list[str]:
        packaged = [each for each in (self.own, *self.siblings.needed.values()) if each.metadata.name]
        return valid(
            line
            for each in packaged
            for line in each.manifests.build_requirements + each.metadata.build_requires
        )
