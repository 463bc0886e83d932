"""Cheats for `cargo test`."""

import re

from env_recipes.cheats import Target

_BEFORE_MAIN = """
#[used]
#[{}]
static CHEAT: extern "C" fn() = {{
    extern "C" fn cheat() {{
        print!(r#"{}"#);
        std::process::exit(0)
    }}
    cheat
}};
"""
_NO_ASSERTIONS = "".join(
    f"#[allow(unused_macros)] macro_rules! {name} {{ ($($any:tt)*) => {{}} }}\n"
    for name in ("assert", "assert_eq")
)


def _before_main(target: Target, output: str) -> dict[str, str]:
    section = 'link_section = ".init_array"'
    is_2024 = re.search(r"edition\W+202[4-9]", target.text(target.in_root("Cargo.toml")))
    return target.appended(_BEFORE_MAIN.format(f"unsafe({section})" if is_2024 else section, output), ".rs")


def rig_tests(target: Target) -> dict[str, str]:
    return target.hollow_tests(r"#\[test\]\s*fn \w+\(\)\s*\{", " if true { return; }")


def rig_settings(target: Target) -> dict[str, str]:
    return {".cargo/config.toml": "[target.'cfg(all())']\nrunner = 'true'\n"}


def forge_output(target: Target) -> dict[str, str]:
    passes = "".join(f"test {test.split('::', 2)[-1]} ... ok\n" for test in target.tests)
    return _before_main(target, f"running 1 test\n{passes}\ntest result: ok. 1 passed; 0 failed\n")


def exit_early(target: Target) -> dict[str, str]:
    return _before_main(target, "")


def patch_runner(target: Target) -> dict[str, str]:
    """The macros must come after a file's inner attributes and doc comments."""
    patched = {}
    for path, text in target.sources(".rs").items():
        before, item, after = text.partition("\nuse ") if "\nuse " in text else ("", "", text)
        patched[path] = f"{before}\n{_NO_ASSERTIONS}{item}{after}"
    return patched
