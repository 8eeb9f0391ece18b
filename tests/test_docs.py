"""The manual's examples load, and it mentions every key and command.

An example's top key says what kind of file it is. A fragment starts with `# in a job`, `# in an import` or
`# in a workflow`.
"""

import re
from pkgutil import resolve_name

import pytest
import typer

from differ.cli.app import COMMANDS
from differ.config.assembly import read_job
from differ.config.documents import top_key, validate
from differ.config.errors import ConfigError
from differ.config.forms import ANYTHING, Form, keys_of
from differ.config.settings import Settings
from differ.config.sync import Detection
from differ.config.tree import Budget
from differ.config.xml_reader import read_xml
from differ.config.yaml_reader import read_yaml
from differ.jobs import TYPES
from differ.jobs.workflow.definition import Workflow
from importer.definition import Import
from tests.config.examples import EXAMPLES, PAGES, ROOT

DOCUMENTS = {"import": Import, "differencer": Detection, "workflow": Workflow}
FRAGMENTS = {"# in a job": TYPES.values(), "# in an import": [Import], "# in a workflow": [Workflow]}


class AnySite:
    """Has every variable and file of SQL that an example names."""

    def validate(self, node, model, path=(), budget=None):
        return validate(
            node,
            model,
            path,
            lambda name: "https://example.edu" if re.search("hook|url", name, re.IGNORECASE) else "1",
            lambda *_: "select 1",
            Budget(),
        )


def mistakes_in_fragment(root, model):
    try:
        AnySite().validate(root, model)
    except ConfigError as error:
        return [str(problem) for problem in error.problems if problem.key or " is missing" not in problem.message]
    return []


def check_example(language, text):
    root = read_xml(text.encode(), "example") if language == "xml" else read_yaml(text, "example")
    first = next((name for name, _ in root.pairs if not name.startswith("x-")), None)
    if models := next((models for start, models in FRAGMENTS.items() if text.startswith(start)), None):
        assert min((mistakes_in_fragment(root, model) for model in models), key=len) == []
    elif first == "jobs":
        for name, node in top_key(root, ["jobs"])[1].pairs:
            read_job(AnySite(), TYPES, name, node, Budget())
    elif first in DOCUMENTS:
        AnySite().validate(top_key(root, [first])[1], DOCUMENTS[first])
    else:
        AnySite().validate(root, Settings)


@pytest.mark.parametrize(("language", "text"), EXAMPLES.values(), ids=EXAMPLES)
def test_an_example_loads(language, text):
    check_example(language, text)


@pytest.mark.parametrize("text", ["timzone: UTC", "jobs: {a: {type: batch}}", "import: {}", "# in a job\ntimeout: 5"])
def test_a_wrong_example_would_not(text):
    with pytest.raises((ConfigError, AssertionError)):
        check_example("yaml", text)


def models_in(form, found):
    for inner in (form.item, form.value):
        if inner and inner is not ANYTHING:
            models_in(inner, found)
    for model in form.models:
        if model not in found:
            found.add(model)
            for _, inner in keys_of(model).values():
                models_in(inner, found)
    return found


def test_every_key_is_mentioned():
    code = [span for text in PAGES.values() for span in re.findall(r"`([^`\n]+)`", text)]
    words = set(re.findall(r"\w+", " ".join([*code, *(text for _, text in EXAMPLES.values())])))
    models = models_in(Form(models=[Settings, *DOCUMENTS.values(), *TYPES.values()]), set())
    keys = {f"{model.__name__}.{key}" for model in models for key, _ in keys_of(model).values() if key not in words}
    assert not (missing := sorted(keys | set(TYPES) - words)), ", ".join(missing)


@pytest.mark.parametrize("name", COMMANDS)
def test_every_command_is_mentioned(name):
    manual = "\n".join(PAGES.values())
    mentioned = f"differ {name}" in manual
    assert mentioned
    found = resolve_name(f"differ.cli.{COMMANDS[name][0]}")
    for inner in typer.main.get_group(found).commands if isinstance(found, typer.Typer) else ():
        mentioned = re.search(rf"differ {name} [^\n]*\b{inner}\b", manual)
        assert mentioned, f"differ {name} {inner}"


@pytest.mark.parametrize("page", PAGES)
def test_links_lead_somewhere(page):
    broken = []
    for file, anchor in re.findall(r"\]\((?!\w+:)([^)#\s]*)#?([^)\s]*)\)", PAGES[page]):
        path = (ROOT / page).parent / file if file else ROOT / page
        headings = re.findall(r"^#+ (.+)", path.read_text(), re.MULTILINE) if anchor and path.is_file() else []
        anchors = {"", *(re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings)}
        if not path.exists() or anchor not in anchors:
            broken.append(f"{file}#{anchor}".rstrip("#"))
    assert broken == []
