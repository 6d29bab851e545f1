import pytest
from streamlit import config
from streamlit.web import cli

from dlcore.cli.serve import serve


@pytest.fixture
def flags(monkeypatch):
    """What `serve` asks of Streamlit, with no server started."""
    given = {}
    monkeypatch.setattr(cli, "_main_run", lambda *a, flag_options: given.update(flag_options))

    def of(**options):
        with pytest.raises(SystemExit) as stop:
            serve(**options)
        assert stop.value.code == 0
        return given

    return of


def test_by_default_only_this_computer_is_served(flags):
    given = flags()
    assert given["server_address"] == "127.0.0.1"
    assert not given["server_allowedHosts"]
    assert "*" not in config.get_option("server.allowedHosts")


def test_a_host_widens_the_address_and_the_allowed_names_together(flags):
    given = flags(host="0.0.0.0", port=9000)
    assert (given["server_address"], given["server_port"]) == ("0.0.0.0", 9000)
    assert given["server_allowedHosts"] == ("*",)
