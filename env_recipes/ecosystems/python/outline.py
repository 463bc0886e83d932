"""What is decided about a fix's project before anything is run."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property

from env_recipes.ecosystems.python import django_layout, repair_names
from env_recipes.ecosystems.python.installs import Installs
from env_recipes.ecosystems.python.manifests import Manifests, dig, project_root
from env_recipes.ecosystems.python.requirements import Metadata, Needs
from env_recipes.ecosystems.python.versions import ranked_versions
from env_recipes.ecosystems.repairs import values
from env_recipes.recipe import BuildRequest


class Outline:
    def __init__(self, subject: BuildRequest, repairs: Sequence[str]) -> None:
        self.subject = (
            replace(subject, commands=(), versions={}) if repair_names.WITHOUT_CI in repairs else subject
        )
        self._repairs = repairs
        root = project_root(subject.base.files, subject.changed, subject.tests)
        self.base, self.fix = Manifests(subject.base.files, root), Manifests(subject.fix.files, root)

    @cached_property
    def pythons(self) -> list[str]:
        tested = self.subject.versions.get("python", ())
        return ranked_versions(self.base, self.subject.date.date(), tested)

    @property
    def python(self) -> str:
        return [*reversed(values(self._repairs, repair_names.PYTHON)), *self.pythons][0]

    @cached_property
    def is_application(self) -> bool:
        """It is run as it lies, so building a wheel of it would at best be a waste."""
        base = self.base
        if Installs(self.subject.commands, base).has_the_project or dig(
            base.pyproject, "tool", "uv", "package"
        ):
            return False
        if django_layout.is_site(base):
            return bool(Needs(base, Metadata()).to_run()) and not base.setup_option("install_requires")
        project = dig(base.pyproject, "project")
        signs_of_a_package = (
            *(base.text("setup.py"), base.ini("setup.cfg").get("metadata"), base.workspace),
            *(dig(base.pyproject, "build-system"), dig(base.pyproject, "tool", "setuptools")),
            *(dig(project, key) for key in ("dynamic", "scripts", "entry-points")),
        )
        return not base.is_packaged or not any(signs_of_a_package)
