"""The manual's code runs, its links lead somewhere, and it leaves out no flag or graph."""

import re
import runpy
import shlex
import sys
from pathlib import Path

import pytest

import islands
import topologies
from islands import cli
from islands.settings import FIELDS

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
BLOCK = r"^```{}\n(.*?)^```$"


def text_of(page):
    return (ROOT / page).read_text(encoding="utf-8")


def blocks(page, language):
    return re.findall(BLOCK.format(language), text_of(page), re.MULTILINE | re.DOTALL)


def prose(page):
    return re.sub(BLOCK.format(r"\w*"), "", text_of(page), flags=re.MULTILINE | re.DOTALL)


@pytest.fixture(autouse=True)
def in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", sys.path.copy())


@pytest.mark.parametrize("page", [page for page in PAGES if blocks(page, "python")], ids=lambda page: page.name)
def test_a_pages_python_runs_in_order(page):
    Path("page.py").write_text("\n".join(blocks(page, "python")), encoding="utf-8")
    runpy.run_path("page.py", run_name="__main__")


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_to_files_and_headings(page):
    broken = []
    for file, anchor in re.findall(r"\]\((?!\w+:)([^)#\s]*)#?([^)\s]*)\)", prose(page)):
        target = page.parent / file if file else page
        if not target.exists() or (anchor and anchor not in anchors_of(target)):
            broken.append(f"{file}#{anchor}")
    assert not broken


def anchors_of(page):
    headings = re.findall(r"^#+ (.*)", prose(page), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("command", cli.COMMANDS)
def test_the_cli_page_has_each_flag_of_a_command_and_no_other(command):
    sections = {part.split()[0]: part for part in text_of("docs/cli.md").split("\n## islands ")[1:]}
    actions = cli.make_parser([command])._subparsers._group_actions[0].choices[command]._actions
    shared = {"help", "json", *(FIELDS if "](#settings)" in sections[command] else ())}
    rows = "".join(line for line in sections[command].splitlines() if line.startswith("| `--"))
    flags = {
        action.option_strings[-1 if action.dest == "help" else 0]: action.dest
        for action in actions
        if action.option_strings
    }
    assert {flag for flag, name in flags.items() if name not in shared} <= set(
        re.findall(r"--[\w-]+", sections[command])
    )
    assert set(re.findall(r"--[\w-]+", rows)) <= set(flags)


def test_the_cli_pages_commands_parse_and_its_toml_runs():
    for line in "".join(blocks("docs/cli.md", "sh")).splitlines():
        cli.make_parser().parse_args(shlex.split(line.partition(">")[0], comments=True)[1:])
    Path("model.py").write_text("loss = lambda p: p['rate']\ntoo_heavy = lambda p: p['layers'] - 3")
    Path("a.toml").write_text(blocks("docs/cli.md", "toml")[0])
    assert cli.main(["run", "a.toml", "--workers=0"]) == 0
    assert islands.load("tuning").x["layers"] <= 3


def test_the_topologies_page_has_each_graph_with_its_options():
    for name, maker in topologies.CATALOGUE.items():
        row = re.search(rf"^\| `{name}`.*?\|(.*?)\|", text_of("docs/topologies.md"), re.MULTILINE)
        assert re.findall(r"`(\w+)", row[1]) == list(topologies.options_of(maker))


def test_the_manuals_own_parts_give_one_result_from_python_toml_ray_and_a_resumed_folder(assert_same):
    *parts, use = blocks("docs/extending.md", "python")
    Path("mine.py").write_text("\n".join(parts))
    Path("script.py").write_text("\n".join([*parts, use]))
    Path("a.toml").write_text(blocks("docs/extending.md", "toml")[0])
    expected = runpy.run_path("script.py", run_name="__main__")["result"]
    assert len(expected.migrations) > 0

    assert cli.main(["run", "a.toml", "--workers=2", "--out=ray"]) == 0
    assert_same(islands.load("ray"), expected)
    assert cli.main(["run", "a.toml", "--workers=0", "--out=parts", "--max-generations=33"]) == 0
    assert cli.main(["resume", "parts", "--workers=2", "--max-generations=100"]) == 0
    assert_same(islands.load("parts"), expected)


def test_the_reference_has_every_public_name_setting_and_field():
    named = set(re.findall(r"`(\w+)", text_of("docs/reference.md")))
    fields = {name for name in dir(islands.minimize(sum, [(0, 1)], max_evals=1)) if not name.startswith("_")}
    assert {*islands.__all__, *FIELDS, *fields} <= named
