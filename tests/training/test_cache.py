import os

import pytest
from hypothesis import given
from hypothesis import strategies as st

from pairlab.training.cache import Cache


def store(cache, sizes):
    with cache.room_for(sizes) as missing:
        for key in missing:
            cache.write(key, [memoryview(bytes(sizes[key]))])
    return missing


@given(st.lists(st.tuples(st.integers(0, 12), st.sets(st.integers(1, 6))), max_size=4))
def test_the_limit_holds_and_what_fits_is_kept(tmp_path_factory, requests):
    folder = tmp_path_factory.mktemp("cache")
    for limit, wanted in requests:
        store(cache := Cache(folder, limit), {str(size): size for size in wanted})
        assert sum(path.stat().st_size for path in folder.glob("*.rows")) <= limit
        assert sum(wanted) > limit or all(cache.holds(str(size), size) for size in wanted)


def test_the_longest_unused_file_goes_first(tmp_path):
    cache = Cache(tmp_path, 2)
    store(cache, {"old": 1, "used": 1})
    for key in ("old", "used"):
        os.utime(cache.path(key), (0, 0))
    assert store(cache, {"used": 1}) == []
    store(cache, {"new": 1})
    assert {path.stem for path in tmp_path.glob("*.rows")} == {"used", "new"}


def test_a_write_cut_short_or_a_truncated_file_is_done_again(tmp_path):
    def cut_short():
        yield memoryview(b"ab")
        raise KeyboardInterrupt

    cache = Cache(tmp_path, 100)
    with pytest.raises(KeyboardInterrupt):
        cache.write("cut", cut_short())
    cache.path("truncated").write_bytes(b"a")
    assert store(cache, {"cut": 2, "truncated": 2}) == ["cut", "truncated"]
    assert not list(tmp_path.glob("*.partial"))


def test_the_disk_keeps_room_for_checkpoints(tmp_path):
    assert store(Cache(tmp_path, 100, reserve=2**60), {"a": 1}) == []
