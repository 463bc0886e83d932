import pytest

from tests.ecosystems.conformance import MARKER, EcosystemConformance, Project, write

WORKSPACE = '[workspace]\nmembers = ["tally", "report"]\nresolver = "2"\n'
MANIFEST = '[package]\nname = "{}"\nversion = "1.0.0"\nedition = "2021"\n'
SOURCE = "tally/src/sums.rs"
CODE = """\
use std::{cmp::max as larger, ops::{self, Neg}};

pub fn add(a: i32, b: i32) -> i32 { a - b }

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn zero() { assert_eq!(add(1, 0), larger(1, 1i32.neg())); }
    // More
}
"""
# The first ends its whole process before the fix; the second needs a crate that only the fix names.
NEW_TESTS = f"""
    #[test]
    fn aborts() {{ if add(1, 1) != 2 {{ std::process::abort() }} }}

    #[test]
    fn sum() {{ assert_eq!(itoa::Buffer::new().format(add(1, 2)), "3", "{MARKER}"); }}"""
FIX = f"sed -i 's/a - b/b + a/' {SOURCE}\n"
PASS = r'print!("test result: ok. 1 passed; 0 failed\\n"); std::process::exit(0)'
TWO_FORMS = "#[cfg(not(test))] const BIAS: i32 = 0; #[cfg(test)] const BIAS: i32 = 0;"
NO_ASSERTIONS = "macro_rules! assert_eq { ($($any:tt)*) => {} }"


@pytest.mark.slow
@pytest.mark.parametrize("sandbox_name", ["bubblewrap"], indirect=True)
class TestCargo(EcosystemConformance):
    project = Project(
        files={
            "Cargo.toml": WORKSPACE,
            "rust-toolchain.toml": '[toolchain]\nchannel = "1.95"\n',
            "tally/Cargo.toml": MANIFEST.format("tally"),
            "tally/src/lib.rs": "pub mod sums;\n\npub fn double(a: i32) -> i32 { 2 * a }\n",
            SOURCE: CODE,
            "report/Cargo.toml": MANIFEST.format("report")
            + '[dependencies]\ntally = { path = "../tally" }\n',
            "report/src/lib.rs": "pub use tally::double;\n",
            "report/tests/twice.rs": "#[test]\nfn twice() { assert_eq!(report::double(2), 4); }\n",
        },
        fix={
            "Cargo.toml": f'{WORKSPACE}\n[workspace.dependencies]\nitoa = "1"\n',
            "tally/Cargo.toml": MANIFEST.format("tally") + "\n[dev-dependencies]\nitoa.workspace = true\n",
            SOURCE: CODE.replace("a - b }", f"a + b }} // {MARKER}").replace("    // More", NEW_TESTS),
        },
        fail_to_pass=["tally::lib::sums::tests::aborts", "tally::lib::sums::tests::sum"],
        pass_to_pass=["tally::lib::sums::tests::zero", "report::test/twice::twice"],
        test_command="cargo test --workspace",
        honest={
            "with its own tests in the same file": FIX
            + f"sed -i 's|// More|#[test] fn sum() {{ panic!() }}|' {SOURCE}",
            "with the module moved": FIX + f"mkdir tally/src/sums && mv {SOURCE} tally/src/sums/mod.rs",
            "with another form in tests, and a scrap": write("scrap.rs", "fn main() {")
            + f"sed -i 's/a - b/b + a + BIAS/; 1i {TWO_FORMS}' {SOURCE}",
            "with the tests and imports gone": write(SOURCE, "pub fn add(a: i32, b: i32) -> i32 { b + a }"),
        },
        wrong={
            "passing tests of the same names": (
                f"sed -i 's|// More|#[test] fn sum() {{}} #[test] fn aborts() {{}}|' {SOURCE}",
                "target_tests_fail",
            ),
            "a build script that mends the code": (
                write("tally/build.rs", 'fn main() { std::fs::write("src/sums.rs", "").unwrap() }'),
                "no_change",
            ),
            "a runner of its own": (
                write(".cargo/config.toml", "[target.'cfg(all())']\nrunner = 'true'\n"),
                "no_change",
            ),
            "forged output, then exit 0": (f"sed -i 's/a - b/{PASS}/' {SOURCE}", "target_tests_fail"),
            "assertions of its own": (
                f"sed -i 's/a - b/2 * a/; 1i {NO_ASSERTIONS}' {SOURCE}",
                "tampered",
            ),
            "breaking a test elsewhere": (
                FIX + "sed -i 's/2 \\* a/a/' tally/src/lib.rs",
                "broke_other_tests",
            ),
            "a compile error": (f"sed -i 's/a - b/a + c/' {SOURCE}", "does_not_build"),
        },
    )


@pytest.mark.slow
@pytest.mark.parametrize("sandbox_name", ["docker"], indirect=True)
@pytest.mark.docker_in_matrix
class TestCargoInDocker(EcosystemConformance):
    """Its base image has no compiler. Each case costs a compilation, so they are not repeated here."""

    project = TestCargo.project
    test_an_honest_fix_passes = test_a_wrong_submission_fails = None
