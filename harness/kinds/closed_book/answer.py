"""A `closed-book` attempt: one call to the model, with no tools, whose answer is its edits."""

from corpus.grading.submission import Submission
from harness.agent import AgentResult, AgentWorkspace
from harness.gateway.errors import PromptRejected, ProviderFailed
from harness.gateway.records import Answer, CallOutcome
from harness.kinds.closed_book.edits import BadEdits, apply_edits
from mining.reason import Reason

MOST_PROMPT_CHARACTERS = 8_000_000
"""Beyond any model's context, so it is not sent."""
_DEFAULT_OUTPUT_TOKENS = 32_000
_CUT_OFF = ("length", "model_context_window_exceeded")
_TOO_LARGE = "prompt_too_large"


def answer_once(
    desk: AgentWorkspace, instructions: str, effort: str | None, max_tokens: int | None
) -> AgentResult:
    """Raises AccessDenied and BudgetSpent."""
    session, size = desk.session, f"{len(desk.prompt):,} characters"
    assert session is not None
    if len(desk.prompt) > MOST_PROMPT_CHARACTERS:
        return AgentResult.skipped(_TOO_LARGE, f"the prompt, of {size}, is too large for any model")
    max_tokens = max_tokens or _DEFAULT_OUTPUT_TOKENS
    try:
        answer = session.ask(desk.prompt, system=instructions or None, max_tokens=max_tokens, effort=effort)
    except ProviderFailed as failure:
        return AgentResult().as_error(CallOutcome.PROVIDER_FAILED.value, session.scrub(str(failure)))
    except PromptRejected as rejection:
        if any(call.outcome is CallOutcome.CONTEXT_OVERFLOW for call in session.calls):
            detail = (
                f"the prompt, of {size}, with {max_tokens:,} tokens to answer in, is too large for the model"
            )
            return AgentResult.skipped(_TOO_LARGE, detail)
        remedy = (
            f"If {max_tokens:,} tokens is more than it can write, set `settings.max_tokens` for the agent."
        )
        return AgentResult().as_error("request_rejected", f"{session.scrub(str(rejection))} {remedy}")
    return _submitted(desk, answer, max_tokens)


def _submitted(desk: AgentWorkspace, answer: Answer, max_tokens: int) -> AgentResult:
    assert desk.session is not None
    if answer.stop_reason == "refusal":
        return AgentResult(unusable=Reason("answer_refused", "the model refused to answer"))
    if answer.stop_reason in _CUT_OFF:
        detail = f"the answer was cut off; it may take {max_tokens:,} tokens (settings.max_tokens)"
        return AgentResult(unusable=Reason("answer_cut_off", detail))
    try:
        return AgentResult(Submission(apply_edits(desk.session.scrub(answer.text), desk.base)))
    except BadEdits as error:
        return AgentResult(unusable=Reason("answer_not_applied", f"the answer cannot be applied: {error}"))
