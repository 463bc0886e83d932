"""What to tell someone whose machine cannot run bubblewrap."""

import shutil
from contextlib import suppress
from pathlib import Path

_SYSCTL = Path("/proc/sys")
# A kernel setting, the value with which it forbids user namespaces, and one with which it does not.
_SWITCHES = (
    ("kernel.apparmor_restrict_unprivileged_userns", "1", "0"),
    ("kernel.unprivileged_userns_clone", "0", "1"),
    ("user.max_user_namespaces", "0", "15000"),
)


def install_command() -> str:
    for manager, verb in (("dnf", "install"), ("pacman", "-S"), ("zypper", "install"), ("apk", "add")):
        if shutil.which(manager):
            return f"sudo {manager} {verb} bubblewrap"
    return "sudo apt-get install bubblewrap"


def remedy(complaint: str, sysctl: Path = _SYSCTL) -> str:
    """For what bubblewrap said when it could not start."""
    if "mount proc" in complaint:
        # Borrowing the container's /proc instead would show an agent fixmill's own processes.
        return (
            "This container masks parts of /proc, so the kernel gives a sandbox none of its own. Start it "
            "with `--security-opt systempaths=unconfined` (for Podman, `--security-opt unmask=ALL`)."
        )
    for name, forbidding, allowing in _SWITCHES:
        with suppress(OSError):
            if (sysctl / name.replace(".", "/")).read_text().strip() == forbidding:
                return f"It needs user namespaces. Allow them: `sudo sysctl {name}={allowing}`."
    return (
        "It needs user namespaces. If this is a container, start it with `--security-opt seccomp=unconfined "
        "--security-opt apparmor=unconfined --security-opt systempaths=unconfined`."
    )
