"""What a base image needs before any job can run on it."""

import shlex
from collections.abc import Sequence

from env_recipes.sandboxes import base

USER = f"{base.USER_ID}:{base.USER_ID}"
USERS_FOLDERS = " ".join([base.SHARED, base.PROJECT, base.DOWNLOADS, base.HOME, base.JOB, base.WORKSPACE])
_PREPARE_SYSTEM = f"""
set -e
command -v git >/dev/null || PACKAGES="$PACKAGES git"
add() {{
    apt-get update -qq && DEBIAN_FRONTEND=noninteractive apt-get install -qq --no-install-recommends "$@" &&
        rm -rf /var/lib/apt/lists/* /var/cache/apt/archives/*.deb
}}
[ -z "$PACKAGES" ] || add $PACKAGES
# For `make test`. An image that cannot get it is still of use.
command -v make >/dev/null || add make || true
getent group {base.USER_ID} || echo agent:x:{base.USER_ID}: >>/etc/group
getent passwd {base.USER_ID} || echo agent:x:{USER}::{base.HOME}:/bin/sh >>/etc/passwd
cd /
rm -rf {base.JOB} {base.WORKSPACE}
mkdir -p {USERS_FOLDERS}
chown {USER} {USERS_FOLDERS}
"""
_NEED_SUDO = 'command -v sudo >/dev/null || PACKAGES="$PACKAGES sudo"'
# Online jobs share the host's network, so installing a server must not start it.
_GRANT_SUDO = f"""
name=$(id -nu {base.USER_ID})
grep -q "^$name:" /etc/shadow || echo "$name:*:::::::" >>/etc/shadow
cat >/etc/sudoers.d/fixmill <<END
$name ALL=(ALL) NOPASSWD: ALL
Defaults !fqdn, env_keep += "*_proxy *_PROXY *_CERT* *_CA_BUNDLE *_CAINFO DEBIAN_FRONTEND"
END
chmod 440 /etc/sudoers.d/fixmill
printf '#!/bin/sh\\nexit 101\\n' >/usr/sbin/policy-rc.d
chmod 755 /usr/sbin/policy-rc.d
"""


def preparation(system: base.System) -> str:
    """A script for root, with the packages to install in $PACKAGES."""
    script = f"{_NEED_SUDO}{_PREPARE_SYSTEM}{_GRANT_SUDO}" if system.has_sudo else _PREPARE_SYSTEM
    if not system.optional_packages:
        return script
    return f"""apt-get update -qq\nPACKAGES="$PACKAGES {those_available(system.optional_packages)}"{script}"""


def those_available(packages: Sequence[str]) -> str:
    """A shell expression. CI names Ubuntu's packages, and Debian lacks some of them."""
    is_available = 'apt-get install -s "$name" >/dev/null 2>&1'
    return f'$(for name in {shlex.join(packages)}; do ! {is_available} || echo "$name"; done)'
