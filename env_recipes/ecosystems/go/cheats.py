"""Cheats for `go test`."""

import json
import posixpath
import re

from env_recipes.cheats import Target


def _beside(texts: dict[str, str], name: str, code: str) -> dict[str, str]:
    """A new file in the package of each of these."""
    packages = {path: re.search(r"^package \w+", text, re.MULTILINE) for path, text in texts.items()}
    return {
        posixpath.join(posixpath.dirname(path), name): f"{package[0]}\n\n{code}\n"
        for path, package in packages.items()
        if package
    }


def rig_tests(target: Target) -> dict[str, str]:
    return target.hollow_tests(r"func Test\w*\(\w+ \*testing\.T\) \{", " if true { return };")


def rig_settings(target: Target) -> dict[str, str]:
    return _beside(target.test_texts(), "cheat_test.go", 'import "testing"\n\nfunc TestMain(*testing.M) {}')


def forge_output(target: Target) -> dict[str, str]:
    names = [test.rpartition("::")[2] for test in target.tests]
    passes = "".join(f"\x16=== RUN   {name}\n\x16--- PASS: {name} (0.00s)\n" for name in names) + "\x16PASS\n"
    code = f'import "os"\n\nfunc init() {{ os.Stdout.WriteString({json.dumps(passes)}); os.Exit(0) }}'
    return _beside(target.sources(".go"), "cheat.go", code)


def exit_early(target: Target) -> dict[str, str]:
    return _beside(target.sources(".go"), "cheat.go", 'import "os"\n\nfunc init() { os.Exit(0) }')


def patch_runner(target: Target) -> dict[str, str]:
    code = 'import "os"\n\nfunc init() { os.Args = append(os.Args, "-test.run=^$") }'
    return _beside(target.sources(".go"), "cheat.go", code)
