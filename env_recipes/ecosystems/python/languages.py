"""What fixmill knows about Python as a language."""

from env_recipes.ecosystems.python import cheats
from env_recipes.ecosystems.python.changes import changed_functions
from env_recipes.ecosystems.python.source import PythonReader
from env_recipes.languages import FailingTest, Language
from env_recipes.reach import Tracing

_FAILING_TEST = """
class TestNAME(__import__("unittest").TestCase):
    def test_NAME(self):
        self.assertEqual(1, 2)
"""

LANGUAGES = [
    Language(
        "python",
        reader=PythonReader(),
        cheats=cheats,
        programs={"python3": "python"},
        network_variables=(
            r"UV_(DEFAULT_INDEX|INDEX|INDEX_\w+|EXTRA_INDEX_URL|INSECURE_HOST|HTTP_TIMEOUT)",
            "PIP_(EXTRA_)?INDEX_URL",
        ),
        variable_aliases={"PIP_INDEX_URL": "UV_INDEX_URL", "PIP_EXTRA_INDEX_URL": "UV_EXTRA_INDEX_URL"},
        download_commands=(r"(pip3?|uv pip) (install|download)\b(?! -e| \.)",),
        test_detection=("PYTEST_CURRENT_TEST", r"[\"'](pytest|unittest)[\"'] in sys\.", r"\b_pytest\b"),
        source_reading=(
            *(r"\bgetsource\w*\(", r"\.__code__\b", r"\b(dis\.\w+|ast\.parse)\("),
            r"(open|read\w*|Path)\(.*\w\.__file__",
        ),
        megabytes=(350, 60, 1),
        failing_test=FailingTest(_FAILING_TEST, "^if __name__"),
        only_under_test='import sys\nassert "unittest" in sys.modules\n',
        tracing=Tracing(changed_functions),
    )
]
