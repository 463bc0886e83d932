"""What Rust's programs do in a CI job."""

from env_recipes.ci.rules import Purpose, Rules

_CARGO = r"(cargo|cross)( \+\S+)?"

RULES = Rules(
    tool="rust",
    images="rust",
    endings=(".rs",),
    manifests={"Cargo.toml": "rust"},
    programs=r"cargo|cross|rustup|rustc|rustfmt",
    purposes={
        rf"{_CARGO} publish": Purpose.REMOTE,
        rf"rustup|{_CARGO} (fetch|b?install|update|generate-lockfile)": Purpose.INSTALL,
        rf"{_CARGO} (test(?!.* --no-run)|nextest|llvm-cov|tarpaulin|hack test)": Purpose.TEST,
        rf"{_CARGO} (build|test)": Purpose.BUILD,
        rf"{_CARGO} (run|sqlx)": Purpose.PREPARE,
        r"\S+": Purpose.CHECK,
    },
    managed_variables=r"(CARGO|RUSTUP|SCCACHE|MIRI)\w*|RUST(FLAGS|DOCFLAGS|C\w*|_BACKTRACE|_TEST_\w+)",
)
