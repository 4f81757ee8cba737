import numpy as np
import pandas as pd
import pytest
from numpy.random import default_rng

import lagspace as ls
from tests import networks, processes


def find(data, *lags, **options):
    return ls.find_links(data, *lags, **{"n_resamples": 99, "rng": 0, **options})


def driven(n=400, seed=0):
    rain, noise, wind = default_rng(seed).normal(size=(3, n))
    return {"rain": rain, "flow": np.roll(rain, 2) + noise, "wind": wind}


@pytest.mark.parametrize("name", networks.SYSTEMS)
def test_true_links_are_found_and_false_ones_are_rare(name):
    make, truth = networks.SYSTEMS[name]
    found, false = np.transpose([networks.score(find(make(500, s)).links, truth) for s in range(5)])
    assert not truth or found.mean() >= 0.75
    assert false.sum() <= 1


def test_the_effect_is_the_share_of_what_is_left():
    found = find(driven(4000))
    assert found.links == [("rain", 2, "flow")]
    assert found.effect["rain", "flow"] == pytest.approx(0.5, abs=0.03)
    assert found.pvalue["rain", "flow"] == 0.01 < found.pvalue["flow", "rain"]
    assert found.conclusion == "Links: rain drives flow at lag 2."


def test_a_source_may_act_at_two_lags():
    data = driven(1000)
    data["flow"] += 0.5 * np.roll(data["rain"], 5)
    assert find(data, [2, 3, 5]).links == [("rain", 2, "flow"), ("rain", 5, "flow")]


def test_every_layout_gives_the_same_links():
    frame = pd.DataFrame(driven())
    assert find(frame).pvalue == find(driven()).pvalue
    assert (
        find(frame.to_numpy()).links == find(frame.set_axis([0, 1, 2], axis=1)).links == [(0, 2, 1)]
    )
    assert find([frame[:200], frame[200:]]).links == [("rain", 2, "flow")]


def test_a_gap_in_one_channel_costs_the_others_no_rows():
    data = {k: processes.with_gaps(x, seed) for seed, (k, x) in enumerate(driven(600).items())}
    data |= {k: processes.with_gaps(processes.white(600, k), k) for k in range(3, 10)}
    found = find(data)
    assert (found.links, found.rows > 300) == ([("rain", 2, "flow")], True)


def test_baselines_that_trials_share_are_no_link():
    def trials(seed):
        rng = default_rng(seed)
        return [rng.normal(size=(40, 3)) + 2 * rng.normal() for _ in range(12)]

    assert sum(bool(find(trials(seed)).links) for seed in range(8)) <= 1


def test_a_link_is_seen_through_a_shared_season():
    season = 3 * np.sin(np.arange(400) / 2)
    found = find({name: values + season for name, values in driven().items()})
    assert (found.links, found.time_terms >= 2) == ([("rain", 2, "flow")], True)


def test_a_noise_free_channel_has_only_its_own_parents():
    a = ls.datasets.henon(400, rng=0)
    assert find({"a": a[1:], "b": processes.white(399, 0) + a[:-1] ** 2}).links == [("a", 1, "b")]


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (np.zeros(50), "at least two channels"),
        (np.eye(3, 50), "transpose"),
        ({"a": np.arange(50) % 7, "b": np.ones(50)}, "'b' is constant"),
        ({"a": np.arange(50) % 7, "b": np.full(50, np.nan)}, "'b' has no value"),
        ([{"a": [1, 2], "b": [2, 1]}, {"a": [1, 2], "c": [2, 1]}], "the same channels"),
        (driven(20), "too short"),
        (default_rng(0).normal(size=(400, 300)), "limit"),
    ],
)
def test_bad_input(data, message):
    with pytest.raises(ValueError, match=message):
        find(data)


TIME = np.c_[:500]
SHARED = {
    "square wave": lambda noise: noise + 5 * ((TIME - np.arange(3)) % 50 < 25),
    "shifts": lambda noise: noise + 3 * (TIME > 140) - 3 * (TIME > 330),
    "drifting walks": lambda noise: (noise + 0.3).cumsum(axis=0),
}


@pytest.mark.parametrize("name", SHARED)
def test_what_channels_share_in_time_is_no_link(name):
    runs = [SHARED[name](default_rng(seed).normal(size=(500, 3))) for seed in range(6)]
    assert sum(bool(find(data).links) for data in runs) <= 1


def test_a_quiet_sibling_does_not_stand_in_for_the_parent():
    def links(seed):
        a, *noise = default_rng(seed).normal(size=(3, 500))
        b, c = (np.sin(3 * np.roll(a, k + 1)) + 0.05 * noise[k] for k in range(2))
        return sorted(find({"a": a, "b": b, "c": c}).links)

    assert sum(links(seed) == [("a", 1, "b"), ("a", 2, "c")] for seed in range(10)) >= 8


def test_the_steps_of_one_walk_may_drive_another():
    a, noise = default_rng(0).normal(size=(2, 500))
    walks = {"a": a.cumsum(), "b": (0.5 * np.roll(a, 1) + noise).cumsum()}
    assert list(find(walks).effect) == [("a", "b")]


def test_a_curved_link_is_seen_through_a_trend():
    a, noise = default_rng(0).normal(size=(2, 500))
    trend = np.arange(500) / 20
    assert find({"a": a + trend, "b": abs(np.roll(a, 1)) + noise + trend}).links == [("a", 1, "b")]


def test_errors_name_too_many_lags_and_a_channel_of_text():
    with pytest.raises(ValueError, match="too short"):
        find(driven(300), 200)
    with pytest.raises(TypeError, match="channel 'site'"):
        find(pd.DataFrame(driven()).assign(site="north"))
