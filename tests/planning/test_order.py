from collections import Counter

from sgxlab import assets
from sgxlab.planning.estimate import visit_seconds
from sgxlab.planning.order import case_order, visit_order
from sgxlab.workloads import load_experiment, quicken

PAGING = load_experiment(assets.path("experiments", "paging.yml")).experiment


def names(experiment, round):
    return [platform.name for platform in visit_order(experiment, round)]


def test_a_seed_gives_the_same_order_in_every_version():
    assert names(PAGING, 1) == ["shadow", "nested-no-thp", "bare-metal", "nested"]
    assert names(PAGING, 3) == ["nested-no-thp", "nested", "shadow", "bare-metal"]


def test_order_ignores_the_number_of_rounds_and_the_files_order():
    other = PAGING.model_copy(
        update={"rounds": 99, "platforms": PAGING.platforms[::-1], "cases": PAGING.cases[::-1]}
    )
    assert names(other, 2) == names(PAGING, 2)
    assert case_order(other, 2, "shadow") == case_order(PAGING, 2, "shadow")


def test_every_order_of_platforms_is_about_equally_likely():
    orders = Counter(tuple(names(PAGING, round)) for round in range(1, 2401))
    assert len(orders) == 24
    assert all(65 < count < 135 for count in orders.values())


def test_cases_are_shuffled_anew_for_each_seed_round_and_platform():
    reseeded = PAGING.model_copy(update={"seed": 2})
    visits = [(PAGING, 1, "nested"), (PAGING, 2, "nested"), (PAGING, 1, "shadow"), (reseeded, 1, "nested")]
    orders = {tuple(case.key for case in case_order(*visit)) for visit in visits}
    assert len(orders) == 4
    assert all(sorted(order) == sorted(case.key for case in PAGING.cases) for order in orders)


def test_estimates_grow_with_samples_and_a_guests_boot():
    host, guest = PAGING.platforms[:2]
    assert (
        0 < visit_seconds(quicken(PAGING), host) < visit_seconds(PAGING, host) < visit_seconds(PAGING, guest)
    )
