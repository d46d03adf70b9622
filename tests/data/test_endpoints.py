"""Survival outcomes as clinical files spell them."""

import numpy as np
import pandas as pd
import pytest

from palladio_ray.config.data import DataSettings
from palladio_ray.data import from_arrays, load_cohort, load_dataset, read_table
from palladio_ray.errors import InputError
from tests.support import shared

N = 30
TIMES, EVENTS = np.arange(N) * 7 % N * 1.5, np.arange(N) % 3 > 0
GENES = {f"G{j}": np.random.default_rng(j).normal(size=N) for j in range(4)}


@pytest.fixture
def load(tmp_path):
    def written(name, columns):
        pd.DataFrame({"sample": [f"S{i}" for i in range(N)], **columns}).to_csv(tmp_path / name, index=False)
        return str(tmp_path / name)

    def load(labels=None, data=None, **keys):
        path = written("data.csv", GENES | (data or {}))
        return load_dataset(DataSettings(path=path, labels=labels and written("labels.csv", labels), **keys))

    return load


def coded(event, censored):
    return np.where(EVENTS, event, censored)


@pytest.mark.parametrize("in_data", [False, True])
@pytest.mark.parametrize(
    ("time", "status", "event", "censored"),
    [
        ("time", "event", "1", "0"),
        ("time", "status", "2", "1"),
        ("Time", "Event", "TRUE", "FALSE"),
        ("OS.time", "OS", "1", "0"),
        ("OS_MONTHS", "OS_STATUS", "1:DECEASED", "0:LIVING"),
        ("DFS_MONTHS", "DFS_STATUS", "Recurred/Progressed", "DiseaseFree"),
        ("PFS", "PFS_event", "1", "0"),
        ("time", "outcome", "died", "survived"),
        ("Follow-up\n(days)", "Status", "1", "0"),
        ("futime", "fustat", "1", "0"),
        ("Overall Survival (Months)", "Vital status", "Dead", "Alive"),
        ("survivalTime", "death", "yes", "no"),
        ("time_to_relapse", "relapse", "1", "0"),
    ],
)
def test_a_plain_pair_is_found(load, in_data, time, status, event, censored):
    columns = {time: TIMES, status: coded(event, censored)}
    study = load(data=columns) if in_data else load(columns | {"age": TIMES[::-1] + 40})
    assert study.outcome.task == "survival"
    assert np.array_equal(study.y, np.column_stack([TIMES, EVENTS]))
    assert study.features.names == tuple(GENES)
    assert study.outcome.positive.lower() == event.lower()
    assert any(f"{study.outcome.positive!r} is the event (20 samples)" in note for note in study.notes)


TWO = {"OS.time": TIMES, "OS": coded(1, 0), "PFI.time": TIMES / 2, "PFI": coded(0, 1)}


def test_several_endpoints_are_asked_about_and_none_is_a_feature(load):
    with pytest.raises(InputError, match=r"several endpoints: 'OS.time' with 'OS'; 'PFI.time' with 'PFI'"):
        load(TWO)
    for keys in (
        {"time": "PFI.time"},
        {"event": "PFI"},
        {"time": "PFI.time", "event": "PFI"},
        {"target": "PFI.time"},
    ):
        study = load(data=TWO | {"days_to_death": TIMES * 3 % 7}, **keys)
        assert (study.outcome.n_events, study.features.names) == (10, tuple(GENES))


@pytest.mark.parametrize(
    "labels",
    [
        {"status": coded("case", "control")},
        {"died": coded(1, 0)},
        {"alive": coded(0, 1)},
        {"mortality": coded(1, 0)},
    ],
)
def test_follow_up_is_no_feature_of_the_status(load, labels):
    study = load(labels, {"time": TIMES, "EFS": TIMES % 4.1})
    assert (study.outcome.task, study.features.names) == ("binary", (*GENES, "EFS"))
    assert "time" in load(labels, {"time": TIMES}, keep=("*", "time")).features.names


def test_follow_up_without_its_partner_is_no_feature(load):
    flags, days = np.arange(N) % 2, TIMES * 3 % 7
    later = {"vital_status": flags, "DFS_STATUS": flags}
    later |= {"last_contact_days_to": days, "days_to_last_known_alive": days}
    known = {"metastasis_status": flags, "ER_status": flags}
    for columns in ({name: values} for name, values in later.items()):
        study = load({"PFI.time": TIMES, "PFI": coded(1, 0)}, columns | known)
        assert study.features.names == (*GENES, *known)


def test_a_cohort_takes_the_event_of_training_only_under_the_same_name(load, tmp_path):
    def events(study, status, values):
        path = tmp_path / "new.csv"
        pd.DataFrame({"sample": [f"S{i}" for i in range(N)], "time": TIMES, status: values}).to_csv(
            path, index=False
        )
        settings = DataSettings(path=str(tmp_path / "data.csv"), labels=str(path))
        trained = {"classes": (), "spelling": study.outcome.spelling, "target": study.target}
        return load_cohort(settings, study.features, study.covariates, **trained).outcomes[:, 1]

    study = load({"time": TIMES, "censored": coded(0, 1)}, positive="0")
    assert np.array_equal(events(study, "censored", coded(0, 1)), EVENTS)
    assert np.array_equal(events(study, "event", coded(1, 0)), EVENTS)
    with pytest.raises(InputError, match="not plain which value"):
        events(load({"time": TIMES, "event": coded(1, 0)}), "censored", coded(0, 1))


def test_a_flag_named_censored_is_not_taken_for_the_event():
    y = np.rec.fromarrays([~EVENTS, TIMES], names=("censored", "time"))
    with pytest.raises(InputError, match="not plain which value"):
        from_arrays(pd.DataFrame(GENES), y, settings=DataSettings())


def test_another_outcome_stays_what_it_is(load):
    columns = {"time": TIMES, "event": coded(1, 0)}
    study = load(data=columns, target="event")
    assert (study.outcome.task, study.features.names) == ("binary", tuple(GENES))
    assert any('data.time = "time"' in note for note in study.notes)
    study = load(data=columns | {"class": np.arange(N) % 2})
    assert (study.target, study.features.names) == ("class", tuple(GENES))
    assert load(data={"time": TIMES, "status": coded("case", "control")}).outcome.task == "binary"
    with pytest.raises(InputError, match="could be 'response', or survival"):
        load(columns | {"response": np.arange(N) % 2})


def test_a_censored_time_is_a_regression_only_for_who_insists(load):
    columns = {"time": TIMES, "event": coded(1, 0)}
    assert load(columns, target="time").outcome.task == "survival"
    with pytest.raises(InputError, match="looks like a time to an event"):
        load({"OS_MONTHS": TIMES})
    study = load(data=columns, target="time", task="regression")
    assert (study.outcome.task, study.features.names) == ("regression", tuple(GENES))


@pytest.mark.parametrize(
    ("name", "values", "positive"),
    [
        ("censored", coded(0, 1), "0"),
        ("censored", coded("0:no", "1:yes"), "0"),
        ("survival", coded("no", "yes"), "no"),
        ("event_free", coded(0, 1), "0"),
        ("no_event", coded(0, 1), "0"),
        ("end", np.where(EVENTS, 2, np.arange(N) % 2), "2"),
        ("end", coded("A1", "B1"), "a1"),
    ],
)
def test_the_event_is_never_guessed(load, name, values, positive):
    labels, keys = {"time": TIMES, name: values}, {"time": "time", "event": name}
    with pytest.raises(InputError, match=r"not plain which value.*data\.positive"):
        load(labels, **keys)
    assert np.array_equal(load(labels, positive=positive, **keys).outcome.events, EVENTS)


@pytest.mark.parametrize(
    ("labels", "keys", "message"),
    [
        ({"time": TIMES - 1}, {}, r"negative for 'S0 \(-1\)'"),
        ({"event": coded(0, 0)}, {}, "No sample has both a time"),
        ({"time": np.where(EVENTS, TIMES, np.nan)}, {}, "empty for 10 of the 10 censored"),
        ({"time": [f"2020-01-{i + 1:02}" for i in range(N)]}, {}, "not a date"),
        ({"time": TIMES * 0}, {}, "is 0 for every sample"),
        ({}, {"covariates": ("event",), "time": "time"}, "two roles"),
        ({}, {"time": "time", "task": "binary"}, "no other data.task"),
        ({}, {"time": "tme"}, "no column 'tme'"),
    ],
)
def test_bad_input_is_named(load, labels, keys, message):
    with pytest.raises(InputError, match=message):
        load({"time": TIMES, "event": coded(1, 0)} | labels, **keys)


def test_samples_without_a_time_or_status_are_left_out_and_copies_are_no_features(load):
    time, status = TIMES.astype(object), coded("dead", "alive").astype(object)
    time[1], status[2], status[4] = "[Not Available]", "unknown", "Dead "
    study = load({"time": time, "status": status}, {"weeks": TIMES * 4.3, "flag": coded(5.5, 1.5)})
    assert (len(study.y), study.outcome.n_events, study.features.names) == (28, 18, tuple(GENES))


@pytest.mark.parametrize(
    "y",
    [
        pd.DataFrame({"time": TIMES, "event": EVENTS}),
        pd.DataFrame({"OS.time": TIMES, "OS": EVENTS * 1}),
        np.rec.fromarrays([TIMES, EVENTS * 1], names=("time", "event")),
        np.rec.fromarrays([EVENTS, TIMES], names=("cens", "t.tdm")),
        {"time": TIMES, "event": EVENTS},
    ],
)
@pytest.mark.parametrize("X", [pd.DataFrame(GENES), pd.DataFrame(GENES).to_numpy()])
def test_y_in_python(X, y):
    assert np.array_equal(from_arrays(X, y, settings=DataSettings()).y, np.column_stack([TIMES, EVENTS]))


@pytest.mark.parametrize(
    ("name", "keys", "expected"),
    [
        ("xena/TCGA-COAD.survival.tsv", {"samples": ("*",)}, (530, 113)),
        ("cbioportal/data_clinical_patient.txt", {"time": "OS_MONTHS"}, (571, 341)),
        ("cbioportal/data_clinical_patients.txt", {"time": "OS_MONTHS"}, (808, 87)),
    ],
)
def test_real_clinical_files(tmp_path, name, keys, expected):
    path = shared(f"data/formats/{name}")
    ids = read_table(str(path)).strings(0)
    pd.DataFrame(np.random.default_rng(0).normal(size=(len(ids), 3)), ids, [*"ABC"]).to_csv(
        tmp_path / "x.csv"
    )
    study = load_dataset(DataSettings(path=str(tmp_path / "x.csv"), labels=str(path), **keys))
    assert (len(study.y), study.outcome.n_events) == expected
    # One of the 342 deaths has no time.
    assert any("1 of them with the event" in note for note in study.notes) == (expected[1] == 341)


@pytest.mark.parametrize("time", ["duration", "Months", "days", "stime", "OStime", "tte"])
def test_a_bare_span_is_follow_up_beside_an_event(load, time):
    columns = {time: TIMES, "event": EVENTS * 1, "cause_of_death": coded("cancer", "none")}
    assert load(data=columns, target="event").features.names == tuple(GENES)
    for target in (time, None):
        study = load(data=columns, target=target)
        assert (study.outcome.task, study.features.names) == ("survival", tuple(GENES))


def test_how_long_a_case_has_been_ill_is_no_follow_up(load):
    study = load(data={"duration": TIMES, "status": EVENTS * 1})
    assert (study.outcome.task, study.features.names) == ("binary", (*GENES, "duration"))


def test_tumour_and_normal_are_no_events(load):
    assert load(data={"time": TIMES, "status": coded("T", "N")}).outcome.task == "binary"


@pytest.mark.parametrize("word", ["not censored", "Uncensored"])
def test_what_is_not_censored_happened(load, word):
    study = load({"time": TIMES, "status": coded(word, "censored")})
    assert np.array_equal(study.y[:, 1], EVENTS)


@pytest.mark.parametrize("name", ["OS", "pfs", "Survival", "overall_survival"])
def test_a_lone_endpoint_is_no_regression(load, name):
    with pytest.raises(InputError, match=r"time to an event.*data\.task"):
        load({name: TIMES})
    assert load({name: TIMES}, task="regression").outcome.task == "regression"
    assert load({name: coded(1, 0)}).outcome.task == "binary"


@pytest.mark.parametrize(
    ("time", "values", "event"),
    [
        ("RFS_months", ["alive with relapse", "alive without relapse", "alive, disease-free"], 0),
        ("time_to_progression", ["Alive, progressed", "Alive", "lost"], 0),
        ("OS_months", ["alive with relapse", "alive", "dead"], 2),
        ("RFS_months", ["alive with relapse", "alive", "dead"], None),
        ("time", ["alive with relapse", "alive", "dead"], None),
        ("time", ["alive with disease", "alive", "alive"], None),
    ],
)
def test_a_relapse_is_an_event_as_the_endpoint_says(load, time, values, event):
    codes = np.arange(N) % 3
    labels = {
        time: TIMES,
        time.replace("months", "status") if "months" in time else "status": np.take(values, codes),
    }
    keys = dict(zip(("time", "event"), labels, strict=True))
    if event is None:
        with pytest.raises(InputError, match=r"which value.*data\.positive"):
            load(labels, **keys)
    else:
        assert np.array_equal(load(labels, **keys).y[:, 1], codes == event)
