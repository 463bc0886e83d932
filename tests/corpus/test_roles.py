"""A file's use in its project outranks its name."""

import pytest

from corpus.grading.submission_filter import filter_submission
from corpus.roles import UNSURE, roles_in, roles_in_a_fix
from corpus.rules import SplitSettings, split_rules
from mining.files import File
from mining.repository import Repository
from mining.split import Split
from tests.support.repos import PYPROJECT, Repo

DJANGO = {"manage.py": "", "pricing/__init__.py": "", "pricing/models.py": ""}
FACTORIES = {"pricing/factories.py": "ROWS = []", "pricing/tests.py": "from pricing import (\n factories)"}
WEB = {"package.json": '{"private": true}'}
GO = {"go.mod": "module example.com/shop\n"}
PROJECTS = {
    "a Django app named news": (
        DJANGO | dict.fromkeys(("news/__init__.py", "news/models.py", "news/tests.py", "news/a.html"), ""),
        {"news/models.py": "code", "news/tests.py": "test", "news/a.html": "code", "news/new.py": "code"},
    ),
    "release notes": (
        {"news/1.rst": "", "docs/conf.py": "import shop", "shop.py": ""},
        {"news/1.rst": "docs"},
    ),
    "an imported folder named changes": (
        WEB | {"main.ts": "import {\n list } from './changes'", "changes/index.ts": "", "changes/a.css": ""},
        {"changes/index.ts": "code", "changes/a.css": "code"},
    ),
    "a Go package named doc": (
        GO | {"main.go": 'import (\n\t"example.com/shop/doc"\n)', "doc/man.go": "", "doc/man_test.go": ""},
        {"doc/man.go": "code", "doc/man_test.go": "test"},
    ),
    "one script among the documentation": (
        {"app.py": "from docs import help", "docs/help.py": "", "docs/a.md": "", "docs/b.md": ""},
        {"docs/help.py": "code", "docs/a.md": "docs"},
    ),
    "a module named like a test": (
        {"shop/__init__.py": "from .ab_test import pick", "shop/ab_test.py": "def pick(): pass"},
        {"shop/ab_test.py": "code"},
    ),
    "a Java package named test": (
        {"pom.xml": "", "src/main/java/lab/test/Blood.java": "", "src/test/java/lab/Rig.java": ""},
        {"src/main/java/lab/test/Blood.java": "code", "src/test/java/lab/Rig.java": "test"},
    ),
    "a script that borrows from the tests": (
        {"seed.py": "from tests import rows", "tests/rows.py": ""},
        {"tests/rows.py": "test"},
    ),
    "code that imports a fake only under test": (
        {"app.py": "import mail", "mail.py": "if TESTING:\n    import tests.fake", "tests/fake.py": ""},
        {"tests/fake.py": "test"},
    ),
    "a helper with the name of a module": (
        {"app.py": "import mail", "mail.py": "import utils", "utils.py": "", "tests/utils.py": ""},
        {"tests/utils.py": "test"},
    ),
    "an Italian locale": (
        WEB | {"src/it/messages.ts": "", "src/it/dates.json": ""},
        {"src/it/messages.ts": "code", "src/it/dates.json": "code"},
    ),
    "an Italian locale beside Maven": (
        {
            "pom.xml": "",
            "web/src/it/messages.ts": "",
            "src/it/basic/pom.xml": "",
            "src/it/basic/a.groovy": "",
        },
        {"web/src/it/messages.ts": "code", "src/it/basic/a.groovy": "test"},
    ),
    "languages with no ecosystem": (
        {"Cart.kt": "", "SpeedTest.cs": "class SpeedTest {}", "TillTest.cs": "[Fact] void Adds() {}"},
        {"Cart.kt": "code", "SpeedTest.cs": "code"}
        | dict.fromkeys(("CartTests.cs", "TillTest.cs", "tests_e2e/e2e_test_a.py"), "test"),
    ),
    "factories": (DJANGO | FACTORIES, {"pricing/factories.py": "test", "pricing/models.py": "code"}),
    "factories that the code uses": (
        DJANGO | FACTORIES | {"pricing/models.py": "from . import factories"},
        {"pricing/factories.py": "code"},
    ),
    "factories that the settings name": (
        DJANGO | FACTORIES | {"settings.py": "MAKER = 'pricing.factories.make'"},
        {"pricing/factories.py": "code"},
    ),
    "factories that are tested": (
        DJANGO | FACTORIES | {"tests/test_factories.py": "import pricing.factories"},
        {"pricing/factories.py": "code"},
    ),
    "factories that are shipped": (
        {"pyproject.toml": PYPROJECT} | FACTORIES,
        {"pricing/factories.py": UNSURE},
    ),
    "a command that only a test imports": (
        DJANGO
        | {
            "pricing/management/commands/fake.py": "",
            "tests/a.py": "import pricing.management.commands.fake",
        },
        {"pricing/management/commands/fake.py": "code"},
    ),
    "a module of an application that only tests import": (
        DJANGO | {"pricing/rows.py": "", "pricing/tests.py": "from .rows import *"},
        {"pricing/rows.py": UNSURE},
    ),
    "a front end's helper": (
        WEB
        | {"src/render.tsx": "import r from '@testing-library/react'", "src/a.test.tsx": "import '@/render'"},
        {"src/render.tsx": "test"},
    ),
    "fakes that import fixtures": (
        WEB
        | {"a.test.ts": "import './mocks/server'", "mocks/server.ts": "import './handlers'"}
        | {"mocks/handlers.ts": "import '../__fixtures__/user'", "__fixtures__/user.ts": ""},
        {"__fixtures__/user.ts": "test"},
    ),
    "a harness that imports helpers": (
        GO
        | {"a_test.go": 'import "example.com/shop/harness"', "testutil/a.go": ""}
        | {"harness/a.go": 'import "example.com/shop/testutil"'},
        {"testutil/a.go": "test"},
    ),
    "one imported file among tests": (
        {"index.js": "require('./test/data')", "test/data.js": "", "test/adds.js": "require('tape')"},
        {"test/data.js": "code", "test/adds.js": "test"},
    ),
    "a sample project among fixtures": (
        {"fixtures/app/src/main/java/A.java": "", "attestation/src/main/java/test/B.java": ""},
        {"fixtures/app/src/main/java/A.java": "test", "attestation/src/main/java/test/B.java": "code"},
    ),
    "a script among Gradle's test resources": (
        {"build.gradle": "", "src/functionalTest/resources/a.js": ""},
        {"src/functionalTest/resources/a.js": "test"},
    ),
    "a Rust module named test": (
        {"src/lib.rs": "pub mod test;\n#[cfg(test)]\nmod tests;", "src/test/mod.rs": "", "src/tests.rs": ""},
        {"src/test/mod.rs": "code", "src/tests.rs": "test"},
    ),
    "a reusable Django app": (DJANGO | FACTORIES | {"setup.py": ""}, {"pricing/factories.py": UNSURE}),
    "names that only hold a helper's": (
        {
            "stubgen.py": "",
            "slack.py": "class A:\n def test_it(self): pass",
            "tests/a.py": "import stubgen, slack",
        },
        {"stubgen.py": "code", "slack.py": "code"},
    ),
    "a Go helper that is shipped": (
        GO | {"stest/a.go": 'import "testing"', "a_test.go": 'import "example.com/shop/stest"'},
        {"stest/a.go": UNSURE},
    ),
    "Ruby": (
        {"app/lab_test.rb": "class LabTest < ApplicationRecord", "lib/cart_spec.rb": "RSpec.describe Cart"},
        {"app/lab_test.rb": "code", "lib/cart_spec.rb": "test"},
    ),
    "Go fakes": (
        GO | {"internal/fakes/a.go": "", "a_test.go": 'import "example.com/shop/internal/fakes"'},
        {"internal/fakes/a.go": "test"},
    ),
}


def trees(folder, *commits):
    repo = Repo(folder / "repo")
    return [
        Repository(repo.path).tree(commit) for commit in [repo.commit("Change", each) for each in commits]
    ]


@pytest.mark.parametrize(("files", "roles"), PROJECTS.values(), ids=PROJECTS)
def test_a_file_has_the_role_that_its_use_shows(tmp_path, files, roles):
    found = roles_in(*trees(tmp_path, files))
    rules = split_rules(SplitSettings()).with_findings(found)
    assert {path: UNSURE if found.get(path) == UNSURE else rules.role(path) for path in roles} == roles


def test_the_users_patterns_outrank_the_use(tmp_path):
    found = roles_in(*trees(tmp_path, DJANGO | FACTORIES))
    rules = split_rules(SplitSettings(code=("factories.py",))).with_findings(found)
    assert (found, rules.role("pricing/factories.py")) == ({"pricing/factories.py": "test"}, "code")


def test_a_file_is_code_if_the_code_imports_it_on_either_side_of_the_fix(tmp_path):
    used = {"pricing/models.py": "from . import factories"}
    unused, using, unused_again = trees(tmp_path, DJANGO | FACTORIES, used, DJANGO)
    assert roles_in_a_fix(unused, using) == roles_in_a_fix(using, unused_again) == {}


def test_a_folder_is_build_output_only_in_the_ecosystem_that_makes_it(tmp_path):
    (base,) = trees(tmp_path, {"ads/target/site/views.py": ""})
    rules = split_rules(SplitSettings()).with_findings(roles_in(base))
    assert not filter_submission(
        base, Split({}, {}), rules, {"ads/target/site/views.py": File(b"#")}
    ).put_back
