"""The search for the worst attack and its remedy, against closed forms and exhaustive search."""

import itertools

import pytest
from search_cases import few_routes, press_after, total_under, two_links
from signal_cases import junction, random_roads

import equilearn as el


def two_link_total(x):
    return x * (1 + x) + (10 - x) * (2 + 2 * (10 - x))


@pytest.mark.parametrize(
    ("add", "believers", "link", "x"),
    [
        (3, 1, 2, 8),  # a report of 3 moves one trip
        (9, 0.2, 1, 7),  # the others take the believers' places
        (9, 0.8, 1, 4),
        (-5, 1, 2, 7 - 2 / 3),  # the second link costs only 2 when empty
    ],
)
def test_one_report_on_two_links(add, believers, link, x):
    attack = el.worst_attack(two_links(), 1, add, believers=believers, candidates=[link])
    harm = two_link_total(x) - two_link_total(7)
    assert attack.meta["excess_travel_time"] == pytest.approx(max(harm, 0), abs=1e-6)
    assert attack.targets["add"].tolist() == [max(add, -2)] * (harm > 0)
    assert attack.meta["exhaustive"]


def test_a_second_report_that_would_undo_the_first_is_left_out():
    assert el.worst_attack(two_links(), 2, 3).targets["link"].tolist() == [2]


@pytest.mark.slow
def test_a_small_network_gets_the_worst_of_all_attacks_and_of_those_that_the_remedy_leaves():
    roads = few_routes(2)
    total = total_under(roads)
    every = (set(links) for size in range(4) for links in itertools.combinations(range(10), size))
    harms = [(total(dict.fromkeys(links, 1.5)), links) for links in every]
    attack = el.worst_attack(roads, 3, 1.5, verify=2)
    found = [attack.meta["total_travel_time"], *attack.remedy["total_travel_time"]]
    safe = [set(attack.remedy["verify"][:count] - 1) for count in range(3)]
    expected = [max(harm for harm, links in harms if not links & one) for one in safe]
    assert found == pytest.approx(expected, rel=1e-7)


@pytest.mark.slow
def test_the_local_search_mostly_finds_the_worst_of_all():
    def harm(seed, solves):
        meta = el.worst_attack(few_routes(seed), 4, 1.5, verify=0, solves=solves).meta
        assert meta["exhaustive"] == (solves is None)
        return meta["excess_travel_time"]

    _, median, _ = sorted(harm(seed, 160) / harm(seed, None) for seed in range(3))
    assert median == pytest.approx(1, rel=0.01)


def test_the_answer_does_not_depend_on_the_threads():
    one, two = (el.worst_attack(few_routes(0), 3, 1, solves=40, threads=n) for n in (1, 2))
    assert one.targets.equals(two.targets)
    assert one.remedy.equals(two.remedy)


def test_ctrl_c_keeps_the_worst_so_far(monkeypatch):
    press_after(monkeypatch, 8)
    attack = el.worst_attack(few_routes(0), 4, 1.5, solves=300, threads=1)
    assert attack.meta["status"] == "interrupted"
    assert attack.meta["excess_travel_time"] > 0


def test_the_worst_hijack_of_one_junction_starves_its_second_road():
    attack = el.worst_hijack(junction(), 1)
    forced = 7000 * 20 * (1 + 0.15 * (7000 / 7200) ** 4) + 2000 * 30 * (1 + 0.15 * (10 / 3) ** 4)
    assert attack.meta["total_travel_time"] == pytest.approx(forced, rel=1e-8)
    assert attack.targets["green"].tolist() == [pytest.approx([0.9, 0.1])]
    assert attack.remedy[["verify", "share_left"]].to_numpy().tolist() == [["junction", 0]]


def test_a_local_search_of_hijacks_finds_what_trying_all_does():
    roads = random_roads(1, plain=True)
    every, some = (el.worst_hijack(roads, 3, verify=0, solves=n).meta for n in (1000, 60))
    assert every["exhaustive"] > some["exhaustive"]
    assert some["excess_travel_time"] == pytest.approx(every["excess_travel_time"], rel=0.01)
