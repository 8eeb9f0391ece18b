import json

import pytest
import typer
import yaml
from jsonschema import Draft7Validator

from differ.cli.schemas import schemas
from tests.config.examples import EXAMPLES, ROOT

FILES = [*ROOT.glob("configs/*.yaml"), *ROOT.glob("schedules/*.yaml"), *ROOT.glob("differ/templates/**/*.yaml")]
TEXTS = {str(path.relative_to(ROOT)): path.read_text() for path in sorted(FILES)}
TEXTS |= {place: text for place, (kind, text) in EXAMPLES.items() if kind == "yaml" and not text.startswith("# in a")}


def complaints(text):
    # An editor has no type for dates.
    data = json.loads(json.dumps(yaml.safe_load(text), default=str))
    kind = next((top for top in ("jobs", "import", "differencer", "workflow") if top in data), "differ")
    schema = json.loads((ROOT / f"schemas/{kind}.schema.json").read_text())
    return [error.message for error in Draft7Validator(schema).iter_errors(data)]


def test_the_published_schemas_are_current(tmp_path):
    with pytest.raises(typer.Exit):
        schemas(folder=tmp_path)
    fresh, published = ({path.name: path.read_text() for path in at.iterdir()} for at in (tmp_path, ROOT / "schemas"))
    stale = [name for name in fresh | published if fresh.get(name) != published.get(name)]
    assert stale == [], "run: differ schemas"
    for text in fresh.values():
        Draft7Validator.check_schema(json.loads(text))


@pytest.mark.parametrize("text", TEXTS.values(), ids=TEXTS)
def test_an_example_is_accepted(text):
    assert complaints(text) == []


@pytest.mark.parametrize(
    "text",
    [
        "timzone: UTC",
        "dashboard: {enabled: perhaps}",
        "import: {table: t, key: k}",
        "import: {table: t, key: k, query: q, on_missing: remove}",
        "jobs: {a: {type: batch}}",
        "jobs: {a: {type: sql, connection: c, sql: s, config: x}}",
        "jobs: {a: {type: batch, config: x, schedules: {s: {evry: 1s}}}}",
    ],
)
def test_a_mistake_is_not(text):
    assert complaints(text)
