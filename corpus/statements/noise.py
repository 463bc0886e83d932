"""Drop what tools and templates add to a message, and that says nothing of the work."""

import re

_TRAILERS = (
    r"[\w-]+(?:ed|off)-by|Change-Id|git-svn-id|cc|Reviewed-on|PR-URL|Differential Revision"
    r"|PiperOrigin-RevId|Reviewers?|fbshipit-source-id|Auto-Submit|Pull[- ]Request|Merge-Request"
)
_LINKS = (
    r"refs?|see(?: also)?|issues?|tickets?|bugs?|fix(?:es|ed)?|clos(?:es|ed)|resolves|related(?: to)?|part of"
)
_REFERENCES = r"(?:[ ,:&]|and|\[(?:issue|link|commit)\]|#?\d+|[A-Z]+-\d+)++"
# The subjects of a branch's small commits, as a squash lists them.
_SMALL_STEP = (
    r"(?:\w+(?:\(.*?\))?: )?(?:wip|oops|nits?|lint(?:ing)?|format(?:ting)?|prettier|clean ?up|typos?"
    r"|tweaks?|rebase|(?:fixup|squash)!.*|merge (?:branch|remote|pull|main|master).*"
    r"|(?:address(?:ed)?|apply|applied) (?:\w+ ){0,2}(?:review|comments|feedback|suggestions?)(?: \w+){0,4}"
    r"|(?:fix(?:ed)?|update[ds]?|add(?:ed)?|run) (?:the |a |more )?"
    r"(?:typos?|lint\w*|format\w*|ci|build|tests?|changelog|snapshots?|docs|comments?))\.?"
)
_IN_A_MESSAGE = re.compile(
    rf"^(?:(?:{_TRAILERS}): .*|\(cherry picked from .*|(?:{_LINKS}){_REFERENCES}\.?|-{{5,}}"
    rf"|\* {_SMALL_STEP})[ \t]*$| ?\[(?:skip[ -]ci|ci[ -]skip|no ci)\]",
    re.IGNORECASE | re.MULTILINE,
)
_PLEDGE = re.compile(
    r"^ *[-*] \[[ xX]\] (?:I(?: have|'ve)? (?:read|searched|checked|looked|agree|confirm|understand"
    r"|tested|added|updated|signed|performed|commented|made)|My (?:code|changes?|commits?)"
    r"|This (?:PR|pull request)|(?:Have|Did) you)\b.*\n?",
    re.MULTILINE,
)
_UNANSWERED = re.compile(
    r"^#{2,4} [^\n]*\n+(?:_No response_|N/?A)[ \t]*(?:\n+|\Z)(?=#{1,4} |\Z)"
    r"|^(?:#{2,4} |\*\*)?(?:\w+ )?(?:Checklist|Code of Conduct)\W*?(?:\n+|\Z)(?=#{1,4} |\Z)",
    re.IGNORECASE | re.MULTILINE,
)
_FENCED = re.compile(r"(^ {0,3}(?:```|~~~).*?(?:^ {0,3}(?:```|~~~)|\Z))", re.DOTALL | re.MULTILINE)


def without_noise(text: str, *, is_a_message: bool) -> str:
    """Text that has none comes back as it is, and so does code."""
    parts = _FENCED.split(text)
    for at in range(0, len(parts), 2):
        prose = _UNANSWERED.sub("", _PLEDGE.sub("", parts[at]))
        parts[at] = _IN_A_MESSAGE.sub("", prose) if is_a_message else prose
    kept = "".join(parts)
    return text if kept == text else re.sub(r"\n{3,}", "\n\n", kept).strip()
