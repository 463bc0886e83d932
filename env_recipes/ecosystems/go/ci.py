"""What Go's programs do in a CI job."""

from env_recipes.ci.rules import Purpose, Rules

_CHECKERS = r"gofmt|gofumpt|goimports|golint|golangci-lint|staticcheck|govulncheck|revive"

RULES = Rules(
    tool="go",
    images="golang|go",
    endings=(".go",),
    manifests={"go.mod": "go"},
    programs=rf"go|gotestsum|ginkgo|goreleaser|{_CHECKERS}",
    purposes={
        r"goreleaser|go run \S+@\S+": Purpose.REMOTE,
        r"go (mod|get|install|work|env)": Purpose.INSTALL,
        rf"go (vet|fmt|list|clean|tool cover)|{_CHECKERS}": Purpose.CHECK,
        r"go test|gotestsum|ginkgo": Purpose.TEST,
        r"go build( \S+)* -o(=\S+)?": Purpose.PREPARE,  # Tests may run the program.
        r"go build": Purpose.BUILD,
    },
    managed_variables=r"GO(?!OGLE|TENBERG)[A-Z0-9]+|CGO_\w+",
)
