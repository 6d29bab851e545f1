"""FCS files as instruments write them, built here byte by byte."""

import io

import flowio
import numpy as np
import pandas as pd
import pytest

import dlcore as dl
from dlcore.files import Choices, interpret, load_tables

EVENTS = np.random.default_rng(0).normal(500, 60, (40, 3)).round()
CHANNELS = ("FITC-A :: Raf", "PE/Cy7-A :: Mek", "APC-A :: Erk")
SPILL = np.array([[1, 0.3, 0], [0.1, 1, 0.2], [0, 0.05, 1]])
NUMBERS = ",".join(map(str, SPILL.flat))


def fcs(events=EVENTS, channels=CHANNELS, data=None, header=(0, 0), text=(0, 0), **keywords):
    """`header` and `text` move the offsets of the events, and None leaves them blank."""
    data = events.astype("<f4").tobytes() if data is None else data
    version = keywords.pop("version", "3.1")
    pairs = {"BYTEORD": "1,2,3,4", "DATATYPE": "F", "MODE": "L", "TOT": len(events)}
    pairs |= {"PAR": len(channels), "NEXTDATA": 0}
    for k, channel in enumerate(channels, 1):
        name, _, label = channel.partition(" :: ")
        pairs |= {f"P{k}N": name, f"P{k}S": label or None, f"P{k}B": 32, f"P{k}R": 1024}

    def segment(start):
        ends = (0, 0) if text is None else (start + text[0], start + len(data) - 1 + text[1])
        every = pairs | {"BEGINDATA": f"{ends[0]:8}", "ENDDATA": f"{ends[1]:8}"} | keywords
        fields = (f"${k}/{str(v).replace('/', '//')}/" for k, v in every.items() if v is not None)
        return ("/" + "".join(fields)).encode()

    start = 58 + len(segment(0))
    ends = ("", "") if header is None else (start + header[0], start + len(data) - 1 + header[1])
    offsets = "".join(f"{value:>8}" for value in (58, start - 1, *ends, 0, 0))
    return f"FCS{version}    {offsets}".encode() + segment(start) + data


def read(content, name="tube.fcs", **choices):
    return interpret(load_tables((name, content)), Choices(transform="none", **choices))


def integers(widths, order, flags=0):
    data = b"".join(
        (int(value) | flags).to_bytes(width, order)
        for row in EVENTS
        for value, width in zip(row, widths, strict=True)
    )
    bits = {f"P{k}B": 8 * width for k, width in enumerate(widths, 1)}
    return {
        "data": data,
        "DATATYPE": "I",
        "BYTEORD": "4,3,2,1" if order == "big" else "1,2",
        **bits,
    }


SOUND = {
    "plain": {},
    "end one too far": {"header": (0, 1), "text": (0, 1)},
    "end one short": {"header": (0, -1), "text": (0, -1)},
    "start one early": {"header": (-1, 0), "text": (-1, 0)},
    "stale keywords": {"text": (-40, -40)},
    "stale keywords past the end": {"text": (40, 40)},
    "stale header": {"header": (12, 400)},
    "stale ends": {"header": (0, -48), "text": (0, -48)},
    "blank header": {"header": None},
    "no offsets": {"header": None, "text": None},
    "no count of events": {"TOT": None, "text": None, "version": "2.0"},
    "an empty value": {"NEXTDATA": "", "COM": ""},
    "doubles": {"data": EVENTS.astype(">f8").tobytes(), "DATATYPE": "D", "BYTEORD": "4,3,2,1"}
    | {f"P{k}B": 64 for k in (1, 2, 3)},
    "24 bits": integers((3, 3, 3), "big"),
    "mixed widths": integers((2, 3, 4), "little"),
    "flags above the range": integers((2, 2, 2), "little", flags=1 << 15),
    "gain": {"events": EVENTS * [1, 4, 1], "P2G": 4},
    "spillover": {"events": EVENTS @ SPILL, "SPILLOVER": f"3,FITC-A,PE/Cy7-A,APC-A,{NUMBERS}"},
    "spelt otherwise": {"events": EVENTS @ SPILL, "SPILL": f"3,fitc.a,PE_Cy7-A,Erk,{NUMBERS}"},
    "by number": {"events": EVENTS @ SPILL, "SPILLOVER": f"3,1,2,3,{NUMBERS}"},
    "$COMP": {"events": EVENTS @ SPILL, "COMP": f"3,{NUMBERS}"},
    "$COMP of the instrument": {"COMP": "3,0,-1.2,0,-20.5,0,0,0,-3,0"},
    "a channel dropped": {
        "events": EVENTS @ [[1, 0, 0], [0.5, 1, 0], [0, 0, 1]],
        "SPILL": "3,PE/Cy7-A,V450-A,FITC-A,1,0.2,0.5,0,1,0,0,0,1",
    },
    "a matrix without numbers": {"SPILLOVER": "3,FITC-A,PE/Cy7-A,APC-A"},
    **{
        mark: {
            "channels": [mark.format(c.split(" ")[0]) + c[c.index(" ") :] for c in CHANNELS],
            "SPILL": f"3,FITC-A,PE/Cy7-A,APC-A,{NUMBERS}",
        }
        for mark in ("<{}>", "Comp-{}", "FJComp-{}")
    },
}


@pytest.mark.parametrize("kind", SOUND)
def test_gives_the_true_events(kind):
    study = read(fcs(**SOUND[kind])).require_study()
    assert study.variables == ("Raf", "Mek", "Erk")
    np.testing.assert_allclose(study.samples[0], EVENTS, rtol=1e-6)


def test_we_and_flowio_agree():
    logged = fcs(**integers((2, 2, 2), "big"), P1E="4,0", P2E="3.5,0.1", P3G=2)
    flowio.create_fcs(written := io.BytesIO(), EVENTS.ravel().tolist(), ["FL1", "FL2", "FL3"])
    for content in (logged, written.getvalue()):
        theirs = flowio.FlowData(io.BytesIO(content)).as_array()
        np.testing.assert_allclose(read(content).study.samples[0], theirs)


def test_compensation_is_reported_and_can_be_declined():
    content = fcs(**SOUND["spillover"])
    assert read(content).options.layer == ("compensated", "stored")
    assert "was applied" in read(content).notes[0]
    np.testing.assert_allclose(read(content, layer="stored").study.samples[0], EVENTS @ SPILL, 1e-6)
    assert "lacks 'V450-A'" in read(fcs(SPILL="2,FITC-A,V450-A,1,0,0.3,1")).notes[0]
    assert "cannot be inverted" in read(fcs(SPILL="2,FITC-A,APC-A,1,1,1,1")).notes[0]


def test_a_channel_has_the_role_of_its_detector():
    others = [
        *("FITC-H :: Raf", "FITC-W :: Raf", "APC-H", "FSC-H :: size", "SS INT LIN", "VSSC-A"),
        *("FSC 488/10-A", "Time :: Time (10.24 sec.)", "HDR-CE", "Event_length"),
    ]
    channels = [*others, *CHANNELS, "BV421-A :: Time marker", "Bcl-w", "Cyclin A", "Cyclin H"]
    events = np.random.default_rng(1).normal(500, 60, (40, len(channels)))
    events[:, 7] = np.repeat([0, 1], 20)
    export = pd.DataFrame(events, columns=channels).to_csv(index=False).encode()
    for reading in (read(fcs(events, channels)), read(export, "tube.csv")):
        assert reading.study.conditions == ("tube",)
        assert reading.study.variables == ("Raf", "Mek", "Erk", "Time marker", *channels[-3:])
        np.testing.assert_allclose(reading.study.rows("tube").Raf, events[:, 10], rtol=1e-6)
    assert "size" in read(fcs(events, channels), variables=["Raf", "size"]).study.variables


def test_each_data_set_is_a_condition():
    def chained(**keywords):
        return fcs(NEXTDATA=f"{len(fcs(NEXTDATA=f'{0:8}', **keywords)):8}", **keywords)

    plate = chained(WELLID="A1") + fcs(EVENTS + 9, WELLID="B1")
    assert read(plate).sizes == {"A1": 40, "B1": 40}
    np.testing.assert_allclose(read(plate, tables=["B1"]).study.samples[0], EVENTS + 9)
    assert list(read(fcs() + b"00000000" + fcs(EVENTS + 9)).sizes) == ["data set 1", "data set 2"]
    with pytest.raises(dl.InputError, match="before its next data set"):
        read(fcs(NEXTDATA=9000))
    # Beckman Coulter stores the same events twice.
    twice = read(chained(version="2.0") + fcs(EVENTS @ SPILL, version="3.0"), "tube.LMD")
    np.testing.assert_allclose(twice.study.samples, [EVENTS])
    assert "same events again" in " ".join(twice.summary())


def test_tubes_without_an_ending_are_known_by_their_content():
    study = dl.read_study([("Data.001", fcs()), ("Data.002", fcs(EVENTS + 9))], control="Data.001")
    assert study.conditions == ("Data.001", "Data.002")


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (fcs()[:100], "cut short"),
        (fcs()[:-1], "before the last of its 40 events"),
        (fcs(header=None, text=None) + bytes(100), "does not say where"),
        (fcs(EVENTS[:0]), "no events"),
        (fcs(MODE="U"), "histograms"),
        (fcs(DATATYPE="I", P1B=10), "whole bytes"),
        (b"a,b\n1,2\n", "does not begin as an FCS file"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_names_the_cause(content, cause):
    with pytest.raises(dl.InputError, match=cause):
        read(content)
