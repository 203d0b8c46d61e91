import pytest

from hookcheck.drivers.images.cache import Cache
from hookcheck.drivers.kind.tools import tools, tools_are_cached
from hookcheck.model.errors import RuntimeUnavailableError


def test_a_channel_without_the_programs_is_named_and_nothing_is_cached(tmp_path, monkeypatch):
    channel = tmp_path / "channel"
    (channel / "noarch").mkdir(parents=True)
    (channel / "noarch/repodata.json").write_text('{"packages": {}}')
    monkeypatch.setenv("HOOKCHECK_CONDA_CHANNEL", channel.as_uri())
    cache = Cache(tmp_path / "cache")

    with pytest.raises(RuntimeUnavailableError) as raised:
        tools(cache, lambda _: None)

    assert channel.as_uri() in raised.value.cause
    assert "No candidates were found for" in raised.value.cause
    assert "HOOKCHECK_CONDA_CHANNEL" in raised.value.remedy
    assert not tools_are_cached(cache)
    assert not list(cache.root.glob("images/*/"))
