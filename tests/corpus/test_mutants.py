from corpus.proving.mutants import mutants
from mining.files import File
from mining.repository import Repository
from tests.support.repos import Repo

OLD = 'def low(a):\n    """Old."""\n    return a\n\n\ndef high(a):\n    return a\n'
NEW = (
    'def low(a):\n    """New, and 0."""\n    return min(a, 0)\n\n\ndef high(a: int):\n'
    '    return a or "a or b"  # not 1\n'
)


def test_wrong_fixes_change_behaviour_and_never_only_words(tmp_path):
    repo = Repo(tmp_path / "repo")
    repo.commit("Start", {"a.py": OLD})
    found = mutants(Repository(repo.path).tree("HEAD"), {"a.py": File(NEW.encode())}, ("a.py",), most=20)
    assert sorted(mutant.change for mutant in found) == [
        'as `return a and "a or b"  # not 1`',
        "as `return max(a, 0)`",
        "as `return min(a, 1)`",
        'without the hunk at `"""New, and 0."""`',
        "without the hunk at `def high(a: int):`",
    ]
