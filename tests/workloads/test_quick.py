from sgxlab import assets
from sgxlab.spec.experiment import Guest
from sgxlab.workloads import load_experiment, quicken

SWEPT = """
platforms: {vm: {guest: {memory: [256MiB, 4GiB, 8GiB]}}}
workloads: {use: random-access, with: {size: [1MiB, 1GiB, 2GiB]}, samples: 5, timeout: 9s}
"""


def test_quick_shrinks_rounds_samples_and_guests():
    full = load_experiment(assets.path("experiments", "paging.yml")).experiment
    quick = quicken(full)
    shadow = quick.platforms[-1]
    assert quick.rounds == 3
    assert {(case.samples, case.warmup) for case in quick.cases} == {(200, 20), (50, 5)}
    assert shadow.guest == Guest(vcpus=2, memory=512 << 20, epc=32 << 20)
    assert (shadow.factors["memory"], shadow.labels["memory"]) == (512 << 20, "512MiB")
    assert quick.cases[0].timeout < full.cases[0].timeout
    assert quicken(quick) == quick


def test_names_follow_what_runs_and_equal_ones_merge(load):
    quick = quicken(load(SWEPT))
    assert [platform.name for platform in quick.platforms] == ["vm[memory=256MiB]", "vm[memory=512MiB]"]
    assert [(c.labels["size"], c.samples, c.timeout) for c in quick.cases] == [
        ("1MiB", 5, 9),
        ("128MiB", 5, 9),
    ]


def test_the_baseline_follows_what_it_named(load):
    by_name = quicken(load(SWEPT + "baseline: vm[memory=8GiB]"))
    by_level = quicken(load(SWEPT + "baseline: {memory: 8GiB, size: 2GiB}"))
    assert by_name.baseline == {"platform": "vm[memory=512MiB]"}
    assert by_level.baseline == {"memory": 512 << 20, "size": 128 << 20}
