"""What tripped a first run on model-written clinic notes."""

from importlib.metadata import version

from helpers import build, read_notes, run, write_csv

import kgbuild


def mentions(folder, text):
    (row,) = build(folder / "w", [{"text": text, "date": "2024-03-04"}]).values()
    return {mention["text"]: mention for mention in row["mentions"]}


def test_a_date_column_is_found_or_its_absence_is_told(tmp_path, caplog):
    for column, date in (("Visit Date", "2024-03-04"), ("Seen On", None)):
        rows = [["MRN", column, "Note Text"], ["7", "2024-03-04", "Cough."]]
        assert read_notes(write_csv(tmp_path / "n.csv", rows))[0].date == date
        assert ("--date-column" in caplog.text) == (date is None)
    assert "--patient-column" not in caplog.text


def test_an_export_named_like_a_file_names_the_option(built, tmp_path, caplog):
    kgbuild.export(built, tmp_path / "events.csv")
    assert "--format csv" in caplog.text


def test_a_symptom_with_its_own_duration_takes_no_stated_date_from_the_next(tmp_path):
    found = mentions(tmp_path, "Pt c/o cough x 5 days, fever since yesterday.")
    assert found["fever"]["earliest_basis"] == "stated" != found["cough"]["earliest_basis"]


def test_a_relatives_illness_takes_no_date_from_the_patients_story(tmp_path):
    found = mentions(tmp_path, "She had epistaxis on 2 March 2024. Father had colon cancer.")
    assert found["epistaxis"]["earliest"] and not found["colon cancer"]["earliest"]


def test_a_result_is_no_event(tmp_path):
    assert "2" not in mentions(tmp_path, "Follow-up. Epistaxis resolved. INR 2.4 today.")


def test_the_version_is_shown():
    assert run("--version").stdout == f"kgbuild {version('kgbuild')}\n"
