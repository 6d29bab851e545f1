from types import SimpleNamespace

import pytest
import streamlit as st

from dlcore.ui import visitor

OWN = {
    "server.address": "127.0.0.1",
    "server.allowedHosts": ["localhost", "127.0.0.1", "::1"],
    "server.baseUrlPath": "",
}


@pytest.fixture
def folder(monkeypatch):
    def found(options=(), headers=()):
        headers = {"origin": "http://localhost:8501", **dict(headers)}
        monkeypatch.setattr(st, "get_option", (OWN | dict(options)).get)
        monkeypatch.setattr(st, "context", SimpleNamespace(headers=headers))
        return visitor.folder()

    monkeypatch.delenv("DLCORE_KEEP_IN", raising=False)
    return found


@pytest.mark.parametrize(
    ("options", "headers"),
    [
        ({"server.address": "0.0.0.0"}, {}),
        ({"server.address": None}, {}),
        ({"server.allowedHosts": ["course.example.org"]}, {}),
        ({"server.baseUrlPath": "causal"}, {}),
        ({}, {"x-forwarded-for": "192.0.2.1"}),
        ({}, {"origin": "https://course.example.org"}),
    ],
)
def test_others_data_reach_the_disk_only_if_the_operator_asks(
    folder, options, headers, monkeypatch, tmp_path
):
    assert folder(options, headers) is None
    monkeypatch.setenv("DLCORE_KEEP_IN", str(tmp_path))
    assert folder(options, headers) == tmp_path


def test_ones_own_go_to_the_data_folder_unless_one_declines(folder, monkeypatch):
    assert folder().parts[-2:] == ("dlcore", "analyses")
    monkeypatch.setenv("DLCORE_KEEP_IN", "memory")
    assert folder() is None
