from datetime import UTC, datetime, timedelta

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from differ.config.cron import Cron
from differ.config.durations import Interval, format_duration, parse_duration, spell_duration
from differ.config.errors import ConfigError
from differ.config.times import MonthDay, Window, format_date, parse_date, parse_time, parse_weekdays, parse_zone
from differ.scheduling.instants import parse_instant
from importer.durations import LONGEST
from tests.config.test_reading import IMPORT, XML


@pytest.mark.parametrize(
    ("parse", "typed", "read"),
    [
        (parse_duration, "500ms", "0:00:00.500000"),
        (parse_duration, "1 Hour and 30 mins", "1:30:00"),
        (parse_duration, "1.5h", "1:30:00"),
        (parse_duration, "2w", "14 days, 0:00:00"),
        (Interval.parse, "24 hours", "1d"),
        (Interval.parse, "week", "1w"),
        (Interval.parse, "3 Months", "3mo"),
        (parse_time, "12:05 a.m.", "00:05:00"),
        (parse_time, "12PM", "12:00:00"),
        (parse_time, "0800", "08:00:00"),
        (Window.parse, "6:30 AM – 6 PM", "06:30-18:00"),
        (Window.parse, "9:00 to 5:00 pm", "09:00-17:00"),
        (Window.parse, "6:30-6:00 PM", "06:30-18:00"),
        (Window.parse, "17:00-6:00", "17:00-06:00"),
        (Window.parse, "18:00-midnight", "18:00-24:00"),
        (parse_weekdays, "Fri to Mon", "(0, 4, 5, 6)"),
        (parse_weekdays, "Mondays, Wed. and thurs", "(0, 2, 3)"),
        (parse_weekdays, "weekends", "(5, 6)"),
        (parse_date, "January 5, 2027 9:00 PM", "2027-01-05 21:00:00"),
        (parse_date, "05-JAN-2027", "2027-01-05"),
        (parse_date, "2027-01-05T09:00:00.5-0600", "2027-01-05 09:00:00.500000-06:00"),
        (MonthDay.parse, "July", "07-01"),
    ],
)
def test_read(parse, typed, read):
    assert str(parse(typed)) == read


@pytest.mark.parametrize(
    ("parse", "typed", "cause"),
    [
        (parse_duration, "-5m", "not a duration"),
        (parse_duration, "5m 3", "not a duration"),
        (parse_duration, "1,5h", "not a duration"),
        (parse_duration, "1 month", "no fixed length"),
        (parse_duration, "999999999999w", "too long"),
        (Interval.parse, "1M", "minutes or months"),
        (Interval.parse, "0s", "shortest interval"),
        (parse_time, "6", "not a time"),
        (parse_time, "13:00 pm", "not a time"),
        (Window.parse, "1:00-5:00 PM", "add AM or PM"),
        (Window.parse, "9:00-5:00", "add AM or PM"),
        (parse_zone, "EST", "such as America/New_York"),
        (Window.parse, "9:00-9:00", "ends when it starts"),
        (parse_weekdays, "t", "not a day"),
        (parse_weekdays, "1-5", "not a day"),
        (parse_date, "2027-02-30", "not on the calendar"),
        (parse_zone, "", "not a time zone"),
        (parse_zone, "America", "not a time zone"),
        (parse_zone, "localtime", "not a time zone"),
    ],
)
def test_refused(parse, typed, cause):
    with pytest.raises(ValueError, match=cause):
        parse(typed)


@given(st.integers(0, LONGEST // timedelta(milliseconds=1)))
def test_a_duration_reads_back(milliseconds):
    duration = timedelta(milliseconds=milliseconds)
    assert parse_duration(format_duration(duration)) == parse_duration(spell_duration(duration)) == duration


def pieces(words):
    return st.lists(st.sampled_from([*words.split(), " "]) | st.text(max_size=1), max_size=7).map("".join)


def instant(text):
    return parse_instant(text, parse_zone("Asia/Tokyo"), datetime(2027, 1, 4, tzinfo=UTC))


CRON_FIELD = st.just("*") | pieces("* / - , # 0 1 5 7 12 31 59 60 l mon jan ? ²").map(
    lambda text: text.replace(" ", "")
)
MOMENTS = pieces(
    "2027-01-05 9999-12-31 0001-01-01 T 09:00 24:00 Z +99 -06:00 .5 jan 5 2027 in ago 100w tomorrow mon pm"
)
FUZZED = {
    "duration": (parse_duration, format_duration, pieces("0 1 90 999999999999 . , ms s m h d w mo y and - ٣")),
    "interval": (Interval.parse, str, pieces("0 1 7 36 1200 . ms s m h d w mo year")),
    "window": (Window.parse, str, pieces("6 06 12 24 :00 :30 :60 am pm - to noon 6:30- 18:00")),
    "date": (parse_date, format_date, MOMENTS),
    "instant": (instant, datetime.isoformat, MOMENTS),
    "cron": (Cron.parse, str, st.lists(CRON_FIELD, min_size=5, max_size=5).map(" ".join)),
}


@pytest.mark.parametrize(("parse", "show", "texts"), FUZZED.values(), ids=FUZZED)
@settings(max_examples=250)
@given(data=st.data())
def test_any_text_is_read_or_refused_in_our_own_words(parse, show, texts, data):
    try:
        value = parse(data.draw(texts))
    except ValueError as error:
        assert type(error) is ValueError
        assert str(error)[0] in "'\"", "the message starts with the value"
    else:
        assert parse(show(value)) == value


JOBS = """\
x-base: &base {type: sync, config: sections, terms: "${live_terms}"}
jobs:
  seed:
    <<: *base
    schedules:
      a: {every: 5m, between: 06:30-18:00, days: mon-fri, from: 2027-01-04, timezone: UTC}
      b: {cron: "0 6 * * mon-fri"}
    except: [{days: sat, until: 2027-02-01 09:00}]
    notify: {to: [ops@example.edu], when: [failure]}
  b: {type: plain, after: {job: seed, delay: 10m}, steps: [select 1], retries: 2, parameters: {a: [b]}}
  c: {type: sync, config: other.xml}
"""
SETTINGS = """\
vars: {live_terms: [1]}
connections: {sis: "mysql://u:${P:-p}@h:1/d?a=b", scheduling: sqlite:///x}
email: {host: h, port: 25, from: a@b}
endpoints: {a: "https://u:p@example.edu/"}
dashboard: {listen: "h:80", public_url: "https://example.edu/a"}
"""
FILES = {
    "schedules/jobs.yaml": JOBS,
    "configs/differ.yaml": SETTINGS,
    "configs/sections.yaml": IMPORT,
    "configs/other.xml": XML,
}
EDITS = st.tuples(
    st.integers(0, 999), st.integers(0, 12), pieces("[ ] { } : - , ' \" * & ! ${ null <a> </a> <key/> ? |")
)


@settings(max_examples=400)
@given(st.sampled_from(list(FILES)), st.lists(EDITS, min_size=1, max_size=2))
def test_a_damaged_file_gives_only_problems_with_places(folder, name, edits):
    text = FILES[name]
    for start, length, insert in edits:
        start %= len(text)
        text = text[:start] + insert + text[start + length :]
    for other, content in (FILES | {name: text}).items():
        folder.write(other, content.encode())
    try:
        problems = folder.load().problems
    except ConfigError as error:
        problems = error.problems
    assert all(problem.position.file in FILES and problem.message for problem in problems)
