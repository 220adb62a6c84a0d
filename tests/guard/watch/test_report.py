"""What counts as growth, on timelines that are made up so that no test depends on the machine's speed."""

import json
import random
from collections import Counter
from html.parser import HTMLParser
from pathlib import Path

import pytest

from graphrt._frames import SourceLine
from graphrt.guard.findings import Finding
from graphrt.guard.watch import page, report, trends
from graphrt.guard.watch.profiler import Function, Spot
from graphrt.guard.watch.timeline import MAX_POINTS, Point, Timeline

ACT, LEARN = (Spot(Function(name, "agent.py", line), line + 1, "") for name, line in (("act", 1), ("learn", 9)))


def watched(costs, seed=0, steps=2000, counter="env_steps", **gauges):
    """`costs(progress)` gives a step's seconds by spot. As in a real run, one sample falls every 0.1 s."""
    rng, timeline, now, next_sample = random.Random(seed), Timeline(), 0.0, 0.0
    for step in range(steps):
        cost = costs(step / steps)
        now += sum(cost.values()) * rng.uniform(0.5, 1.5)
        while next_sample < now:
            values = dict.fromkeys([*trends.STEP_UNITS, *trends.GAUGES, "modules"], 0)
            values.update({name: gauge(step / steps) for name, gauge in gauges.items()})
            if counter:
                values[counter] = step
            timeline.add(Point(next_sample, values, Counter(rng.choices(list(cost), list(cost.values()))), 1))
            next_sample += 0.1
    return report.build(["train.py"], "finished", timeline.points, [], {}, [])


def steady(progress):
    return {ACT: 0.01, LEARN: 0.02}


def slowing(progress):
    return {ACT: 0.02, LEARN: 0.01 + 0.05 * progress}


@pytest.mark.parametrize("seed", range(10))
def test_noise_is_no_growth(seed):
    result = watched(steady, seed)
    assert not result["grew"] and "Nothing grew." in report.text(result)


@pytest.mark.parametrize("stall_at", [0.01, 0.5, 0.95])
def test_one_stall_is_no_slow_down(stall_at):
    result = watched(lambda progress: {ACT: 20 if progress == stall_at else 0.03})
    assert not result["trends"]["seconds_per_step"]["grew"]


def test_a_slow_down_is_measured_and_put_down_to_its_function():
    result = watched(slowing, memory_bytes=lambda progress: 5e8)
    trend = result["trends"]["seconds_per_step"]
    assert trend["grew"] and (trend["early"], trend["late"]) == pytest.approx((0.0375, 0.0725), rel=0.1)
    assert [row["function"] for row in result["functions"]] == ["learn"]
    assert not result["trends"]["memory_bytes"]["grew"]


def test_twenty_long_iterations_are_enough():
    result = watched(lambda progress: {ACT: 20, LEARN: 10 + 50 * progress}, steps=20, counter="gradients")
    assert result["trends"]["seconds_per_step"]["grew"] and result["functions"][0]["function"] == "learn"


def test_a_script_that_is_one_function_is_told_its_line():
    other_line = ACT._replace(line=5)
    (row,) = watched(lambda progress: {ACT: 0.02, other_line: 0.06 * progress})["functions"]
    assert (row["line"], row["share_of"]) == (5, "line")


def test_no_cause_is_guessed_when_everything_slows_alike():
    result = watched(lambda progress: {spot: cost * (1 + 2 * progress) for spot, cost in steady(0).items()})
    assert result["functions"] == [] and "does not know the cause" in report.text(result)


def test_without_steps_the_functions_are_still_compared_but_phases_are_no_growth():
    result = watched(slowing, counter=None)
    assert result["step"] is None and result["grew"] and result["functions"][0]["function"] == "learn"
    assert not watched(lambda progress: {ACT if progress < 0.6 else LEARN: 0.03}, counter=None)["grew"]


@pytest.mark.parametrize(("megabytes", "grew"), [
    (lambda progress: 500 + 100 * progress, True),
    (lambda progress: 500 + 5 * progress, False),
    (lambda progress: 500 + 300 * min(progress * 5, 1), False),  # A buffer that fills up.
    (lambda progress: 500 + 300 * (progress > 0.6), False),
    (lambda progress: 500 + 300 * (progress * 7 % 1), False),  # Collected now and then.
])
def test_memory_must_keep_rising(megabytes, grew):
    result = watched(steady, memory_bytes=lambda progress: megabytes(progress) * 2**20)
    assert result["trends"]["memory_bytes"]["grew"] == grew


def test_a_short_run_claims_no_trend():
    assert "too short" in report.text(watched(steady, steps=12))


def test_the_timeline_stays_bounded_and_even_and_loses_no_sample():
    timeline = Timeline()
    for index in range(20_000):
        timeline.add(Point(index, {}, Counter({ACT: 1}), 1))
    points = timeline.points
    assert MAX_POINTS / 2 <= len(points) <= MAX_POINTS
    assert sum(point.spots[ACT] for point in points) == sum(point.windows for point in points) == 20_000
    assert points[len(points) // 2].seconds == pytest.approx(10_000, rel=0.2)


class Parsed(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.tags, self.attributes, self.text = set(), set(), ""
        self.feed(html)

    def handle_starttag(self, tag, attributes):
        self.tags.add(tag)
        self.attributes.update(name for name, _ in attributes)

    def handle_data(self, data):
        self.text += data


def test_the_users_text_stays_text_and_the_page_needs_nothing_else():
    markup = "</pre><script src=x>é & [red]"
    result = watched(slowing, unclosed_envs=lambda progress: 50 * progress)
    result["command"] = [markup]
    result["findings"] = [vars(Finding(markup, 1, markup + "\x1b[2J", "assign", 5, 2, 0, None, "Mend it."))]
    result["functions"][0].update(function=markup, file=markup, source=markup, calling=markup)
    result["unclosed_envs"] = [{"file": markup, "line": 1, "source": markup, "count": 50}]
    parsed = Parsed(page.render(result))
    assert parsed.text.count(markup) == 10 and "polyline" in parsed.tags
    assert not parsed.tags & {"script", "link", "img"} and not parsed.attributes & {"src", "href"}
    assert report.text(result).count(markup) == 9 and "\x1b" not in report.text(result)


def test_closed_envs_are_left_out():
    point = Point(0, dict.fromkeys([*trends.STEP_UNITS, "modules"], 0))
    result = report.build(["a.py"], "finished", [point], [], {SourceLine("a.py", 1): 0, SourceLine("a.py", 2): 3}, [])
    assert [(row["line"], row["count"]) for row in result["unclosed_envs"]] == [(2, 3)]


def test_a_report_written_by_the_first_release_still_opens():
    saved = json.loads(Path(__file__).with_name("released_report.json").read_text(encoding="utf-8"))
    assert saved["version"] == report.VERSION
    assert "imp.py:6: 3 ops per step for 40 steps" in report.text(saved)
    assert "3 ops per step for 40 steps" in page.render(saved)
