"""Which functions a change to a Python file touches."""

import pytest

from env_recipes.ecosystems.python.changes import changed_functions
from env_recipes.reach import Change

OLD = '''\
import os
from shelves import Field, Model

LIMIT = 3


def size(path, unit=1):
    return os.stat(path).st_size // unit


@route("/count")
def count(request):
    """Count them."""
    return LIMIT


class Shelf(Model):
    width = Field(10)

    @property
    def is_full(self):
        def inner():
            return missing(1)

        return inner()
'''
USING = ("return LIMIT", "return extra(LIMIT)")
METHOD = "    @property\n"


def a_class(header="class extra(Base):", line="most = 2"):
    return "class Shelf", f"{header}\n    {line}\n    def __str__(self):\n        return ''\nclass Shelf"


def changed(*edits, is_traced=False):
    new = OLD
    for old, replacement in edits:
        assert new.count(old) == 1
        new = new.replace(old, replacement)
    return changed_functions(Change("shop.py", OLD.encode(), new.encode(), is_traced))


@pytest.mark.parametrize(
    ("edits", "functions"),
    [
        ([("// unit", "* unit")], {"size"}),
        ([("unit=1", "unit=2")], {"size"}),
        ([("return LIMIT", "return 0")], {"count"}),
        ([("missing(1)", "missing(2)")], {"Shelf.is_full"}),
        ([("LIMIT = 3", "LIMIT = 3  # Enough.")], set()),
        ([USING, ("import os", "import os\nfrom other import extra")], {"count"}),
        ([USING, ("LIMIT = 3", "LIMIT = 3\nextra = re.compile('a')")], {"count"}),
        ([USING, ("LIMIT = 3", "LIMIT = 3\ndef extra(a):\n    return a")], {"count", "extra"}),
    ],
)
def test_a_change_inside_functions_names_them(edits, functions):
    assert changed(*edits) == functions


@pytest.mark.parametrize(
    "edits",
    [
        [("LIMIT = 3", "LIMIT = 4")],
        [("Field(10)", "Field(11)")],
        [('"/count"', '"/number"')],
        [("count(request)", "count(request, page)")],
        [("Count them.", "Number them.")],
        [("import os", "import os\nimport signals")],
        [("import os", "import os\nfrom other import missing")],
        [("import os", "import os\nfrom other import *")],
        [USING, ("LIMIT = 3", "LIMIT = 3\nextra = register()")],
        [USING, ("LIMIT = 3", "LIMIT = 3\n@route('/')\ndef extra(a):\n    return a")],
        [(METHOD, f"    def __eq__(self, other):\n        return True\n\n{METHOD}")],
        [a_class()],
        [USING, a_class(line="width = Field(2)")],
        [USING, a_class(line="Model.most = 2")],
        [USING, a_class(line="class Meta: proxy = True")],
        [USING, a_class(line="@route('/')")],
        [USING, a_class("@register\nclass extra:")],
        [USING, a_class("class extra(metaclass=Registered):")],
        [USING, a_class("class extra(register()):")],
        [USING, a_class(), ("Shelf(Model)", "Shelf(extra)")],
        [("import os\n", ""), ("LIMIT = 3", "LIMIT = 3\nimport os")],
        [("from shelves", "from racks")],
        [("def size(", "def renamed(")],
        [("return LIMIT", "return (")],
    ],
)
@pytest.mark.parametrize("is_traced", [False, True])
def test_a_change_to_what_runs_on_import_may_bear_on_any_test(edits, is_traced):
    assert changed(*edits, is_traced=is_traced) is None


@pytest.mark.parametrize(
    ("edits", "functions"),
    [
        ([(METHOD, f"    def save(self):\n        pass\n\n{METHOD}")], {"Shelf.save"}),
        ([("import os\n", ""), ("os.stat(path).st_size", "1")], {"size"}),
        ([USING, a_class()], {"count", "extra.__str__"}),
        ([("import os\n", ""), ("Field, Model\n", "Model, Field\nimport os\n")], set()),
    ],
)
def test_an_override_a_new_class_or_a_lost_or_moved_import_is_understood_only_where_it_was_traced(
    edits, functions
):
    assert (changed(*edits), changed(*edits, is_traced=True)) == (None, functions)


@pytest.mark.parametrize("other", [b"from b import size\n", b"import size.units\n", b"from b import *\n"])
def test_the_order_of_imports_counts_where_it_says_what_a_name_stands_for(other):
    one = b"from a import size\n"
    assert changed_functions(Change("shop.py", one + other, other + one, True)) is None


@pytest.mark.parametrize(("old", "new"), [(None, b""), (b"", None)])
def test_a_new_or_deleted_file_may_bear_on_any_test(old, new):
    assert changed_functions(Change("migrations/0002.py", old, new, True)) is None
