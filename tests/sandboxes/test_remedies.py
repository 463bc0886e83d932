import pytest

from env_recipes.sandboxes.bubblewrap.remedies import remedy

REFUSED = "bwrap: No permissions to create new namespace"


@pytest.mark.parametrize(
    ("setting", "value", "expected"),
    [
        ("kernel/apparmor_restrict_unprivileged_userns", "1", "apparmor_restrict_unprivileged_userns=0"),
        ("kernel/unprivileged_userns_clone", "0", "kernel.unprivileged_userns_clone=1"),
        ("user/max_user_namespaces", "0", "user.max_user_namespaces=15000"),
        ("user/max_user_namespaces", "63000", "seccomp=unconfined"),
    ],
)
def test_the_remedy_names_what_forbids_user_namespaces(tmp_path, setting, value, expected):
    (tmp_path / setting).parent.mkdir()
    (tmp_path / setting).write_text(f"{value}\n")
    assert expected in remedy(REFUSED, tmp_path)


def test_a_masked_proc_is_not_blamed_on_user_namespaces(tmp_path):
    advice = remedy("bwrap: Can't mount proc on /proc: Operation not permitted", tmp_path)
    assert "systempaths=unconfined" in advice and "user namespaces" not in advice
