"""docs/experiments.md and docs/applications.md say what the models say."""

import re

import pytest

from sgxlab import assets
from sgxlab.spec.file import ExperimentFile, MetricSection, PlatformSection, WorkloadSection
from sgxlab.spec.settings import GUEST_SETTINGS, HOST_SETTINGS
from sgxlab.workloads.application import Application
from sgxlab.workloads.table import BUILT_IN

REFERENCE = assets.path("docs", "experiments.md").read_text()


def page_of(name):
    return assets.path(
        "docs", "applications.md" if isinstance(BUILT_IN.get(name), Application) else "experiments.md"
    )


def section_table(section):
    rows = [
        f"| `{field.alias or name}` | {field.description} |" for name, field in section.model_fields.items()
    ]
    return "\n".join(["| key | meaning |", "|---|---|", *rows])


def factor_table(factors):
    rows = [f"| `{f.key}` | {f.description} | {f'`{f.default}`' if f.default else '-'} |" for f in factors]
    return "\n".join(["| key | meaning | default |", "|---|---|---|", *rows])


TABLES = {
    **{
        s.__name__: section_table(s)
        for s in (ExperimentFile, PlatformSection, WorkloadSection, MetricSection)
    },
    "host": factor_table(HOST_SETTINGS),
    "guest": factor_table(GUEST_SETTINGS),
    **{name: factor_table(one.parameters) for name, one in BUILT_IN.items() if len(one.parameters) > 1},
}


@pytest.mark.parametrize("name", TABLES)
def test_reference_holds_the_table_of(name):
    page = page_of(name)
    assert f"\n{TABLES[name]}\n\n" in page.read_text(), f"docs/{page.name} should hold:\n{TABLES[name]}"


def test_every_built_in_has_a_heading():
    missing = [n for n in BUILT_IN if not re.search(f"^### .*`{n}`", page_of(n).read_text(), re.MULTILINE)]
    assert missing == []


def test_the_example_loads(load):
    example = re.search("```yaml\n(.*?)```", REFERENCE, re.DOTALL)[1]
    assert "vm[paging=shadow,epc=32MiB]" in [platform.name for platform in load(example).platforms]
