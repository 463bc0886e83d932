"""Word what each task is doing: as rows that a terminal keeps up to date, or as a few plain lines."""

from dataclasses import dataclass

from env_recipes.activity import Activity, Step, clock

LOG_ROW = "  log: "
_QUIET_SECONDS, _REMINDER_SECONDS = 10, 30
# With more at once, each speaks less often, so that all of them together stay as calm.
_AT_FULL_RATE = 4
_LONGEST_QUOTE = 160


def _heading(activity: Activity, step: Step, now: float) -> str:
    total = clock(now - activity.started)
    if not step.name:
        return f"{activity.name}, {total} so far"
    return f"{activity.name}: {step}, {clock(now - step.started)} so far, {total} in all"


def live_rows(activity: Activity, now: float) -> list[str]:
    log = [f"{LOG_ROW}{activity.log}"] if activity.log else []
    return [_heading(activity, activity.step, now), f"  > {activity.last_line}", *log]


@dataclass
class Narrator:
    """Quick work passes in silence. A new step is told soon, and a long one now and then."""

    activity: Activity
    _told: Step | None = None
    _told_at: float | None = None

    def lines(self, now: float, at_once: int = 1) -> list[str]:
        activity, step = self.activity, self.activity.step
        wait = (_REMINDER_SECONDS if step == self._told else _QUIET_SECONDS) * max(1, at_once / _AT_FULL_RATE)
        if now - (self._told_at or activity.started) < wait:
            return []
        log = [f"{activity.name}: its log is {activity.log}"] if activity.log and not self._told else []
        quote = f" > {line[:_LONGEST_QUOTE]}" if (line := activity.last_line) else ""
        self._told, self._told_at = step, now
        return [*log, _heading(activity, step, now) + quote]
