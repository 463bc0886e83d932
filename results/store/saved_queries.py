"""Common questions, as SQL that users can run and change."""

from typing import NamedTuple

from corpus.filters import STRONG


class SavedQuery(NamedTuple):
    title: str
    sql: str


SAVED_QUERIES = {
    "unsolved": SavedQuery(
        "Which tasks has no agent solved?",
        """select task, title, statement_origin, task_scores.kind, count(*) as agents, sum(scored) as attempts
from task_scores join agents on agents.id = agent_id join tasks on tasks.id = task
where role != 'control'
group by task, task_scores.kind having sum(passed) = 0
order by attempts desc""",
    ),
    "solved_by_one": SavedQuery(
        "Which tasks has only one agent solved?",
        """select task, title, statement_origin, task_scores.kind, max(iif(passed, agent, null)) as agent
from task_scores join agents on agents.id = agent_id join tasks on tasks.id = task
where role != 'control'
group by task, task_scores.kind having sum(passed > 0) = 1 and count(*) > 1
order by 5, task""",
    ),
    "disagreements": SavedQuery(
        "On which tasks do two agents differ?",
        """with pair as (
    select task, kind, max(iif(agent = :a, rate, null)) as a, max(iif(agent = :b, rate, null)) as b
    from task_scores where agent in (:a, :b) group by task, kind
)
select task, title, statement_origin, pair.kind, a, b
from pair join tasks on tasks.id = task
where a != b order by a - b desc""",
    ),
    "unsteady": SavedQuery(
        "Where does an agent pass only some rounds?",
        """select agent, task, title, statement_origin, task_scores.kind, passed, scored
from task_scores join tasks on tasks.id = task
where passed between 1 and scored - 1
order by agent, rate""",
    ),
    "failure_causes": SavedQuery(
        "Why does each agent fail?",
        """select agent, kind, reason_code, count(distinct task) as tasks, count(*) as attempts
from outcomes where left_out is null and verdict = 'fail'
group by agent, kind, reason_code order by agent, tasks desc""",
    ),
    "not_measured": SavedQuery(
        "What was not measured, and why?",
        """select agent, kind, coalesce(left_out, verdict || ': ' || reason_code) as why, count(*) as attempts
from outcomes where left_out is not null or verdict in ('error', 'skipped')
group by agent, kind, why order by attempts desc""",
    ),
    "flagged": SavedQuery(
        "Which attempts were flagged?",
        """select id as attempt, agent, task, verdict, left_out, attempt_flags, grade_flags
from outcomes where attempt_flags != '[]' or grade_flags != '[]'
order by verdict = 'pass' desc, id desc""",
    ),
    "judge_disagrees": SavedQuery(
        "Where does a judging model disagree with the tests?",
        """select attempt, agent, task, kind, verdict, judge, correctness, confidence, concerns
from judged where disagrees and left_out is null order by verdict = 'pass' desc, confidence desc""",
    ),
    "dearest": SavedQuery(
        "Which attempts cost the most?",
        """select id as attempt, agent, task, verdict, left_out, cost_usd, round(seconds) as seconds
from outcomes where cost_usd > 0 order by cost_usd desc limit 100""",
    ),
    "spending": SavedQuery(
        "What did each run cost?",
        """select run, agent, count(*) as attempts, round(sum(cost_usd), 4) as known_usd,
    count(*) - count(cost_usd) as attempts_of_unknown_cost
from outcomes group by run, agent order by run desc, agent""",
    ),
    "weak_passes": SavedQuery(
        "Which passes rest on weak tests?",
        f"""select outcomes.id as attempt, agent, task, title, statement_origin, strength
from outcomes join tasks on tasks.id = task join agents on agents.id = agent_id
where left_out is null and verdict = 'pass' and role != 'control' and strength < {STRONG}
order by strength""",
    ),
}
