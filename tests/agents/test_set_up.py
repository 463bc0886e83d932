"""Agents named in fixmill.toml, a user's own class, and the loop's tools."""

import pytest

from corpus.errors import BadBench
from fixmill.agents import Choices, chosen_agents
from fixmill.bench import Bench
from harness.errors import BadAgent
from harness.gateway.stand_in import Say, Use, in_turn
from harness.inside.edit import edit
from tests.agents.lab import FIX, MODEL

OWN_CLASS = """
from fixmill.plugins import Desk, Setup, Work

class Mine:
    def __init__(self, setup: Setup) -> None:
        self.greeting = setup.settings["greeting"]

    def work(self, desk: Desk) -> Work:
        advice = desk.session.ask(self.greeting + desk.prompt).text
        return desk.drive(lambda sandbox: sandbox.run(advice), {})
"""


def agent_with(lab, table):
    config = lab.bench / "fixmill.toml"
    config.write_text(f"{config.read_text().partition('[agents.mine]')[0]}[agents.mine]\n{table}")
    return chosen_agents(Bench(lab.bench), {"mine": None}, Choices())[0]


def test_any_change_makes_another_agent(lab):
    (lab.bench / "home").mkdir()
    (lab.bench / "notes.md").write_text("One.")
    start = f'harness = "claude-code"\nmodel = "{MODEL}"\n'
    changes = [
        *("", 'effort = "low"', 'version = "2.1.1"', 'prompt = "Do: {statement}"', 'tools = ["Bash"]'),
        *('instructions = "notes.md"', "settings.x = 1", "settings.x = 2", 'arguments = ["--bare"]'),
        *("seconds = 5", "budget = 2", 'budget = "2 tokens"', 'variables.TOKEN = "marker-8841"'),
    ]
    profiles = [agent_with(lab, start + change).profile for change in changes]
    (lab.bench / "notes.md").write_text("Two.")
    (lab.bench / "home/skill.md").write_text("A skill.")
    profiles += [
        agent_with(lab, start + each).profile for each in ('instructions = "notes.md"', 'home = "home"')
    ]
    assert len({profile.id for profile in profiles}) == len(profiles)
    assert agent_with(lab, start).profile.id == profiles[0].id and profiles[0].effort == "medium"
    assert "marker-8841" not in str(profiles)


@pytest.mark.parametrize(
    ("table", "words"),
    [
        ("", "either `harness`"),
        ('harness = "codx"', "Did you mean codex?"),
        ('harness = "no_such_module:Agent"', "cannot be loaded"),
        ('harness = "codex"\ntools = ["Bash"]', "takes no `tools`"),
        ('harness = "loop"\ntools = ["web"]', "has no tool 'web'"),
        ('harness = "loop"\nsettings.turns = 1', "max_turns"),
        ('harness = "pi"\nsettings.day = 2026-01-01', "in quotes"),
        ('harness = "pi"\nversion = "1; ls"', "version"),
        ('harness = "loop"\nprompt = "Fix it."', "lacks {statement}"),
        ('harness = "loop"\ninstructions = ["gone.md"]', "no file"),
        ('harness = "loop"\ninstructions = ["solutions/x"]', "no agent may see"),
        ('harness = "loop"\nhome = "controls"', "no agent may see"),
        ('harness = "loop"\nprompt_file = "issues/1.json"', "no agent may see"),
        ('harness = "loop"\nhome = "."', "overlaps the bench"),
        ('harness = "loop"\nhome = "~"', "your home folder"),
        ('harness = "loop"\nbudget = "lots"', "give dollars"),
    ],
)
def test_a_bad_table_is_refused(lab, table, words):
    with pytest.raises((BadAgent, BadBench)) as refusal:
        agent_with(lab, f'model = "{MODEL}"\n{table}')
    assert words in str(refusal.value)


def test_loop_takes_its_set_up_and_tells_the_model_its_mistakes(lab):
    (lab.bench / "home").mkdir()
    (lab.bench / "home/note").write_text("from home")
    (lab.bench / "AGENTS.md").write_bytes("Be brief.\r\n".encode("utf-16"))
    table = (
        'prompt = "Do: {statement}"\ninstructions = ["AGENTS.md"]\nhome = "home"\nvariables.GIVEN = "given"'
    )
    lab.configure(f'[agents.mine]\nharness = "loop"\n{table}')
    path = "tally/__init__.py"
    uses = (
        Use("browse", {}),
        Use("bash", "{not json"),
        Use("bash", {"command": "echo $(cat ~/note) $GIVEN $OPENAI_API_KEY; exit 3"}),
        Use("bash", {"command": "echo begun; sleep 60", "seconds": 0.5}),
        Use("bash", {"command": "seq 100000"}),
        Use("edit", {"path": path, "old": "return", "new": ""}),
        Use("edit", {"path": path, "old": "a / b", "new": "a * b"}),
    )
    cut_off = Say(tools=(Use("bash", {"command": "rm -r tally"}),), out_of_tokens=True)
    lab.answers(in_turn(Say(tools=uses), cut_off, Say("Done.")))
    (attempt,) = lab.run("mine", "--limit", 1)
    last = lab.provider.requests[-1]
    assert attempt["verdict"] == "pass"
    assert last.history[0].text.endswith("Be brief.")
    assert last.history[1].text.startswith("Do: #") and last.history[1].text == lab.evidence(
        attempt, "prompt.md"
    )
    expected = ("no such tool", "do not fit", "from home given\n\n[exit code 3]", "begun\n\n[stopped after")
    expected += ("bytes left out", "occurs 2 times", "Edited", "cut off")
    assert all(words in result for words, result in zip(expected, last.tool_results, strict=True))


def test_edit_keeps_a_files_line_ends(tmp_path):
    (tmp_path / "file").write_bytes(b"a\r\n\xff\r\nb\r\nc\r\n")
    edit(tmp_path / "file", b"b\nc", b"x\ny")
    assert (tmp_path / "file").read_bytes() == b"a\r\n\xff\r\nx\r\ny\r\n"


@pytest.mark.slow
def test_a_users_own_class_by_entry_point(lab, tmp_path):
    site = tmp_path / "site"
    (site / "mine-1.dist-info").mkdir(parents=True)
    (site / "mine-1.dist-info/METADATA").write_text("Name: mine\nVersion: 1\n")
    (site / "mine-1.dist-info/entry_points.txt").write_text("[fixmill.agents]\nadvised = my_agent:Mine\n")
    (site / "my_agent.py").write_text(OWN_CLASS)
    lab.variables["PYTHONPATH"] = str(site)
    for name, harness in (("installed", "advised"), ("by-path", "my_agent:Mine")):
        lab.configure(f'[agents.{name}]\nharness = "{harness}"\nsettings.greeting = "Hello. "')
    lab.answers(lambda seen: Say(FIX))
    attempts = lab.run("installed", "--agent", "by-path", "--limit", 1)
    assert [(each["verdict"], lab.row(each)["turns"]) for each in attempts] == [("pass", 1)] * 2
    assert lab.provider.requests[0].history[0].text.startswith("Hello. #")
    assert {"advised", "by-path", "loop", "gold"} <= {row["name"] for row in lab.json("agents")}
