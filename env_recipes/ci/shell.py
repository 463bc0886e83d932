"""Read a shell script into statements, each with the folder and variables that it would run with."""

import posixpath
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cache

import tree_sitter_bash
from tree_sitter import Language, Node, Parser

from env_recipes.ci.documents import file_text
from env_recipes.ci.jobs import UNKNOWN
from env_recipes.ci.variables import LONGEST_VALUE, substituted
from env_recipes.sandboxes.base import WORKSPACE

_DEEPEST = 8
_SEQUENCES = ("program", "compound_statement", "do_group", "else_clause", "ERROR")
_SHELLS_OWN = ("set", "unset", "shopt", "trap", "exit", "return", "shift", "ulimit", "umask", ":", "true")
_OWN_FOLDER = re.compile(r'\$\(\s*(cd\s+"?\$\()?\s*dirname\s+(--\s+)?"?\$\{?(0|BASH_SOURCE).*', re.DOTALL)


@dataclass(frozen=True)
class Statement:
    text: str
    """As written, less the assignments before it."""
    folder: str
    variables: Mapping[str, str]
    words: tuple[str, ...] = ()
    """With variables filled in. Empty for a loop, a pipeline or the like."""
    starts: tuple[int, ...] = ()
    """Where each word starts in `text`."""
    unexported: Mapping[str, str] = field(default_factory=dict)
    inner: tuple["Statement", ...] = ()
    in_background: bool = False


@cache
def _language() -> Language:
    return Language(tree_sitter_bash.language())


def _text(node: Node | None) -> str:
    return (node.text or b"").decode(errors="replace") if node else ""


def inside_workspace(folder: str, path: str) -> str:
    """From the top of the repository. It starts with `..` if it lies outside."""
    relative = posixpath.relpath(posixpath.join(WORKSPACE, folder, path), WORKSPACE)
    return "" if relative == "." else relative


@dataclass
class Shell:
    files: Mapping[str, bytes]
    folder: str
    variables: dict[str, str]
    unexported: dict[str, str] = field(default_factory=dict)
    functions: dict[str, Node] = field(default_factory=dict)
    folders: list[str] = field(default_factory=list)
    depth: int = 0

    def read(self, script: str) -> Iterator[Statement]:
        return self._read(Parser(_language()).parse(script.encode(errors="replace")).root_node)

    def _read(self, node: Node, redirects: str = "") -> Iterator[Statement]:
        kind, children = node.type, node.named_children
        if kind in _SEQUENCES:
            yield from self._read_all(children)
        elif kind == "subshell":
            yield from self._copy()._read_all(children)
        elif kind == "redirected_statement" and (body := node.child_by_field_name("body")):
            yield from self._read(body, (node.text or b"")[body.end_byte - node.start_byte :].decode())
        elif kind == "list":
            yield from self._read_list(node, redirects)
        elif kind == "if_statement" and (branch := self._branch(node)) is not None:
            yield from self._read_all(branch)
        elif kind in ("variable_assignment", "variable_assignments", "declaration_command"):
            self._assign(node)
        elif kind == "function_definition":
            self.functions[_text(node.child_by_field_name("name"))] = children[-1]
        elif kind == "command":
            yield from self._read_command(node, redirects)
        elif kind not in ("comment", "test_command", "unset_command"):
            inner = tuple(self._copy()._read_all(_statements_in(node)))
            yield replace(self._statement(_text(node) + redirects), inner=inner)

    def _read_all(self, nodes: Sequence[Node]) -> Iterator[Statement]:
        for node in nodes:
            statements = list(self._read(node))
            if statements and node.next_sibling and node.next_sibling.type == "&":
                statements[-1] = replace(statements[-1], in_background=True)
            yield from statements

    def _read_list(self, node: Node, redirects: str) -> Iterator[Statement]:
        left, *_, right = node.named_children
        needs_success = any(child.type == "&&" for child in node.children)
        holds = self._holds(left)
        yield from self._read(left)
        if needs_success == (holds is not False):  # A command is taken to succeed.
            yield from self._read(right, redirects)

    def _read_command(self, node: Node, redirects: str) -> Iterator[Statement]:
        name = node.child_by_field_name("name")
        parts = [*(name.named_children if name else ()), *node.children_by_field_name("argument")]
        found = [(word, part.start_byte) for part in parts for word in self._words(part)]
        if not found:
            return
        program, *arguments = words = tuple(word for word, _ in found)
        plain = [word for word in arguments if not word.startswith("-")]
        if program in ("cd", "pushd") and plain:
            self.folders.append(self.folder)
            self.folder = inside_workspace(self.folder, plain[0])
        elif program in ("cd", "popd"):
            self.folder = self.folders.pop() if self.folders else ""
        elif program in ("source", ".", *self.functions):
            yield from self._call(program, plain)
        elif program not in _SHELLS_OWN:
            source, first = node.text or b"", parts[0].start_byte - node.start_byte
            starts = tuple(len(source[first : start - node.start_byte].decode()) for _, start in found)
            own = dict(self._assignment(each) for each in node.children if each.type == "variable_assignment")
            statement = self._statement(source[first:].decode() + redirects)
            yield replace(statement, words=words, starts=starts, variables=self.variables | own)

    def _call(self, program: str, arguments: Sequence[str]) -> Iterator[Statement]:
        if self.depth >= _DEEPEST:
            return
        self.depth += 1
        if program in self.functions:
            yield from self._read(self.functions.pop(program))  # Once is enough, and ends any recursion.
        elif arguments:
            before = dict(self.unexported)
            yield from self.read(file_text(self.files, inside_workspace(self.folder, arguments[0])))
            # A file of assignments is sourced for the programs that follow, usually after `set -a`.
            self.variables |= dict(self.unexported.items() - before.items())

    def _statement(self, text: str) -> Statement:
        return Statement(text, self.folder, dict(self.variables), unexported=dict(self.unexported))

    def _copy(self) -> "Shell":
        return replace(self, variables=dict(self.variables), unexported=dict(self.unexported), folders=[])

    def _assignment(self, node: Node) -> tuple[str, str]:
        given = node.child_by_field_name("value")
        value = self._word(given) if given else ""
        is_known = "$(" not in value and "`" not in value and len(value) <= LONGEST_VALUE
        return _text(node.child_by_field_name("name")), value if is_known else UNKNOWN

    def _assign(self, node: Node) -> None:
        exports = _text(node).startswith("export")
        for each in [node] if node.type == "variable_assignment" else node.named_children:
            if each.type == "variable_assignment":
                name, value = self._assignment(each)
                self.unexported.pop(name, None)
                (self.variables if exports or name in self.variables else self.unexported)[name] = value
            elif exports and _text(each) in self.unexported:
                self.variables[_text(each)] = self.unexported.pop(_text(each))

    def _lookup(self, name: str) -> str:
        if name == "PWD":
            return posixpath.join(WORKSPACE, self.folder).rstrip("/")
        return self.unexported.get(name, self.variables.get(name, ""))

    def _words(self, node: Node) -> list[str]:
        if _text(node).strip('"') in ("$@", "${@}", "$*"):
            return self._lookup("@").split()
        word = self._word(node)
        return word.split() if node.type in ("simple_expansion", "expansion") else [word]

    def _word(self, node: Node) -> str:
        written = _text(node)
        if node.type == "raw_string":
            return written[1:-1]
        if node.type == "concatenation":
            return "".join(map(self._word, node.children))
        if written.strip('"') in ("$(pwd)", "`pwd`"):
            return self._lookup("PWD")
        if _OWN_FOLDER.fullmatch(written.strip('"')) and node.type == "command_substitution":
            return posixpath.dirname(self._lookup("0")) + "/.." * written.count("/..")
        if node.type == "string":
            for inner in (each for each in node.named_children if each.type == "command_substitution"):
                written = written.replace(_text(inner), self._word(inner))
            written = written[1:-1]
        filled = substituted(written.replace("\\$", "$$").replace("\\\n", ""), self._lookup)
        return re.sub(r'\\(["\\` ])', r"\1", filled)

    def _branch(self, node: Node) -> list[Node] | None:
        """The statements of an `if` that would run; None if that cannot be told."""
        clauses = [each for each in node.named_children if each.type in ("elif_clause", "else_clause")]
        for clause in (node, *clauses):
            children = [each for each in clause.named_children if each not in clauses]
            holds = clause.type == "else_clause" or self._holds(children.pop(0))
            if holds is not False:
                return children if holds else None
        return []

    def _holds(self, node: Node) -> bool | None:
        """For the tests of one file or of text; None for anything else."""
        if node.type != "test_command" or len(node.named_children) != 1:
            return None
        match [self._word(leaf) for leaf in _operands(node.named_children[0])]:
            case words if UNKNOWN in "".join(words) or "$(" in "".join(words):
                return None
            case ["-f" | "-e", path]:
                return inside_workspace(self.folder, path) in self.files
            case ["!", "-f" | "-e", path]:
                return inside_workspace(self.folder, path) not in self.files
            case ["-n" | "-z" as operator, value]:
                return bool(value) == (operator == "-n")
            case [left, "=" | "==" | "!=" as operator, right] if "*" not in right:
                return (left == right) == (operator != "!=")
        return None


def _operands(node: Node) -> list[Node]:
    is_expression = node.type in ("unary_expression", "binary_expression")
    return [leaf for child in node.children for leaf in _operands(child)] if is_expression else [node]


def _statements_in(node: Node) -> list[Node]:
    """Those of a loop, a pipeline or a choice, without the words that it tests or runs through."""
    found = []
    for child in node.named_children:
        if child.type in ("case_item", "elif_clause"):
            found += _statements_in(child)
        elif re.search(r"command$|statement$|list|pipeline|subshell|do_group|else_clause", child.type):
            found.append(child)
    return found
