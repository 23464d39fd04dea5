import csv
import subprocess
from pathlib import Path

import pytest
from support.cli import sgxlab, summary, write

pytestmark = pytest.mark.usefixtures("own_machine")
HERE = ["-i", "localhost,"]


def claims(folder):
    with Path(folder, "report/claims.csv").open() as file:
        return list(csv.DictReader(file))


@pytest.fixture
def own_paper():
    write(
        Path("sizes.yml"),
        r"""
        rounds: 2
        workloads:
          - {name: a, command: 'echo {{ n }}', with: {n: [2, 6]}, metrics: {size: {pattern: '(\d+)', unit: B}}}
          - {name: b, command: echo 5, metrics: {size: {pattern: '(\d+)', unit: B}}}
        """,
    )
    return write(
        Path("mine.yml"),
        """
        title: <script>Sizes</script>
        citation: Us, 2026
        cpu: Core i5-6500
        items:
          - name: Figure 1
            title: Growth
            experiment: sizes
            rows: {workload: a, metric: size}
            claims: [{says: =6 over 2, of: {n: 6}, over: {n: 2}, published: 3x, tolerance: 1%}]
          - name: Table 1
            title: Size
            experiment: sizes
            rows: {workload: b, metric: size}
            claims: [{says: Its size, published: 5 B, tolerance: 1%}]
        """,
    )


def test_one_figure_runs_alone_and_the_whole_paper_resumes_from_it(own_paper):
    first = sgxlab("reproduce", own_paper, "--figure", "1", *HERE)
    assert first.stderr.startswith("Expected duration: roughly")
    assert "published 3x, ours 3.000x" in " ".join(first.stdout.split())
    assert {row["workload"] for row in summary("results/mine/sizes")} == {"a"}
    earlier = set(Path("results/mine/sizes/samples").iterdir())

    sgxlab("reproduce", own_paper, *HERE)
    assert earlier < set(Path("results/mine/sizes/samples").iterdir())
    assert {row["samples"] for row in summary("results/mine/sizes")} == {2}
    assert [float(claim["ours_least"]) for claim in claims("results/mine")] == pytest.approx([3, 5])
    assert claims("results/mine")[0]["claim"] == "'=6 over 2"
    assert "sizes: done" in sgxlab("reproduce", own_paper, "--plan", *HERE).stderr

    assert "<script>" not in Path("results/mine/report/index.html").read_text()
    own_paper.unlink()
    sgxlab("export", "results/mine", "--out", "mine.tar.gz")
    subprocess.run(["tar", "-xzf", "mine.tar.gz"], check=True)
    sgxlab("report", "mine")
    assert claims("mine") == claims("results/mine")


@pytest.mark.skipif(Path("/dev/sgx_enclave").exists(), reason="this machine has SGX")
def test_a_host_without_sgx_is_refused_and_its_fallback_is_never_judged():
    command = ["reproduce", "zhao2016", "--figure", "4", "--quick", "--out", "out", *HERE]
    sgxlab(*command, status=1)
    assert claims("out")[-1]["verdict"] == "not testable here"
    assert claims("out")[-1]["reason"].startswith("malloc could not run: localhost")

    sgxlab(*command, "--allow-fallback")
    malloc = claims("out")[-1]
    assert (malloc["verdict"], malloc["reason"][:11]) == ("not testable here", "Not judged:")
    assert float(malloc["low"]) <= float(malloc["ours_least"]) <= float(malloc["high"])
    assert list(Path("out/report").glob("figure-zhao2016-figure-4-*.pdf"))


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["ngoc2018"], "did you mean 'ngoc2019'"),
        (["ngoc2019", "--figure", "99"], "ngoc2019 has no '99'"),
        (["all", "--figure", "3"], "name one paper"),
    ],
)
def test_a_wrong_paper_or_figure_is_refused_before_anything_is_written(arguments, message):
    assert message in sgxlab("reproduce", *arguments, *HERE, status=2).stderr
    assert not Path("results").exists()
