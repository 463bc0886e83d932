import os
import subprocess

import pytest

from env_recipes.toolchains import Toolchains
from fixmill.folders import cache_folder


@pytest.mark.slow
def test_a_compiler_comes_with_an_archiver_under_its_usual_name():
    prefix = Toolchains(cache_folder(), os.uname().machine, "conda-forge").prefix(["c-compiler"])
    assert subprocess.check_output([prefix / "bin/ar", "--version"]).startswith(b"GNU ar")
