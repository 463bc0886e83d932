from corpus.proving.secrets import likely_secrets
from mining.repository import Repository
from tests.support.repos import Repo


def test_likely_secrets_are_named_by_kind_and_samples_are_not(tmp_path):
    repo = Repo(tmp_path / "repo")
    files = {
        "deploy/key.pem": "-----BEGIN RSA " + f"PRIVATE KEY-----\n{'A' * 64}\n",
        "settings.py": f"TOKEN = 'gh{'p'}_{'a1' * 18}'",
        ".env": "DB_PASSWORD=correct-horse\n",
        ".env.example": "DB_PASSWORD=change-me-now\n",
        "README.md": "Use AKIA" + "IOSFODNN7EXAMPLE and postgres://user:password@localhost/db",
    }
    repo.commit("Start", files)
    assert likely_secrets(Repository(repo.path).tree("HEAD")) == {
        ".env": "a password or token",
        "deploy/key.pem": "a private key",
        "settings.py": "a GitHub token",
    }
