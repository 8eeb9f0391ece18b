"""The searches and sums over hashes give what plain Python gives, at each of the sizes where their method changes."""

from collections import Counter

import numpy as np
import pytest

from importer.databases.integers import among, positions, sort_order, sums_by

SIZES = [(0, 5), (5, 0), (40, 40), (3, 2_500), (2_500, 3), (5_000, 5_000), (900, 30_000), (900, 30_001), (61_000, 900)]
SPREADS = {
    "hashes": lambda random, count: random.integers(-(2**63), 2**63 - 1, count, endpoint=True),
    "neighbours": lambda random, count: np.arange(count) - count // 2,
    "alike in the low bits": lambda random, count: (np.arange(count) - count // 2) << 40,
}


@pytest.mark.parametrize("spread", SPREADS)
def test_numbers_are_found_and_summed_although_some_repeat_and_some_are_absent(spread):
    random = np.random.default_rng(1)
    for sizes in SIZES:
        pool = SPREADS[spread](random, max(sizes))
        numbers, others = (random.choice(pool, size) for size in sizes)
        values, sums = random.integers(-(2**63), 2**63 - 1, len(numbers)), Counter()
        for number, value in zip(numbers.tolist(), values.tolist()):
            sums[number] += value
        held, found = set(others.tolist()), positions(numbers, others)

        assert among(numbers, others).tolist() == (found >= 0).tolist() == [n in held for n in numbers.tolist()]
        assert (others[found[found >= 0]] == numbers[found >= 0]).all()
        assert [n % 2**64 for n in sums_by(numbers, values, others).tolist()] == [
            sums[n] % 2**64 for n in others.tolist()
        ]
        for some in (numbers, np.sort(numbers)):
            assert some[sort_order(some)].tolist() == sorted(numbers.tolist())
