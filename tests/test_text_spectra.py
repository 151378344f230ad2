"""Spectra in text, with labels or in one long column, against the same in a plain array."""

import csv
import gzip
from pathlib import Path

import numpy as np
import pytest
from instruments import mirror, record
from numpy.testing import assert_array_equal
from volumes import info

SAMPLES = 128
LINES = record(3, SAMPLES, "u2", 1, 40)[0]
NM = np.round(np.linspace(800, 900, SAMPLES), 3)


@pytest.fixture
def want(export):
    def image(lines, *flags):
        np.save("plain.npy", np.asarray(lines, float))
        np.save("nm.npy", NM)
        return export("plain.npy", *flags)

    return image


def write(rows, separator=",", decimal="."):
    text = "".join(separator.join(map(str, row)) + "\n" for row in rows)
    Path("a.csv").write_text(text.replace(".", decimal))


LABELS = {
    "index": lambda i: i,
    "seconds": lambda i: round(0.0123 * i, 3),
    "clock": lambda i: 1234.5 + 2 * i,
    "name": lambda i: f"line_{i}",
    "time of day": lambda i: f"2024-03-01T12:00:{i:02}.5",
}


@pytest.mark.parametrize("label", LABELS)
@pytest.mark.parametrize(("separator", "decimal"), [",.", ";,", "\t,", " ."])
def test_first_column_of_labels(export, want, label, separator, decimal):
    for lines in (LINES + 0.5, LINES[:10] + 0.25):
        rows = [[LABELS[label](i), *line] for i, line in enumerate(lines)]
        write([["time", *(f"p{i}" for i in range(SAMPLES))], *rows], separator, decimal)
        assert_array_equal(export("a.csv"), want(lines))


def save_as_a_spreadsheet(rows, separator):
    with open("a.csv", "w", newline="") as file:
        csv.writer(file, delimiter=separator).writerows(rows)


@pytest.mark.parametrize("separator", ",;\t")
@pytest.mark.parametrize("name", ["left\neye", "line\r\n0", "0\n\nleft", 'a, "b"\nc'])
def test_a_name_may_hold_line_breaks(export, want, name, separator):
    rows = [[name if i in (0, 5, 39) else f"line_{i}", *line] for i, line in enumerate(LINES)]
    save_as_a_spreadsheet(rows, separator)
    assert_array_equal(export("a.csv"), want(LINES))


def test_the_second_line_of_a_title_is_no_value(export, want):
    save_as_a_spreadsheet([["Camera\n2"], *zip(LINES[0])], ",")
    assert_array_equal(export("a.csv"), want(LINES[:1]))


@pytest.mark.parametrize("place", [0, 5])
def test_a_lone_quote_in_a_name_hides_no_line(export, want, place):
    write([['5" wafer' if i == place else f"line_{i}", *line] for i, line in enumerate(LINES)])
    assert_array_equal(export("a.csv"), want(LINES))


@pytest.mark.parametrize("start", ['"', '"title\n'])
def test_a_column_in_one_pair_of_quotes_is_read(export, want, start):
    Path("a.csv").write_text(start + "\n".join(map(str, LINES[0])) + '"\n')
    assert_array_equal(export("a.csv"), want(LINES[:1]))


def test_a_last_column_of_times_is_refused(fv):
    write([[*line, round(0.0123 * i, 3)] for i, line in enumerate(LINES)])
    assert "a.csv: its last column runs one way" in fv("info", "a.csv", status=1).stderr


@pytest.mark.parametrize("count", [3, 40])
def test_totals_are_not_read_as_samples(fv, count):
    lines = LINES[:count].astype(float)
    lines[1, 9] = np.nan
    below, beside = np.nansum(lines, 0), np.nansum(lines, 1)
    named = [[f"line_{i}", *line] for i, line in enumerate(lines)]
    tables = [
        ([*lines, below], "row"),
        ([*named, ["Total", *(f"{total:.4g}" for total in below)]], "row"),
        (np.c_[lines, beside], "column"),
        ([NM, *lines, below], "row"),
    ]
    if count >= 16:  # enough for a line in each column
        tables.append((np.c_[NM, lines.T, below], "column"))
    for rows, part in tables:
        write(rows)
        assert f"a.csv: its last {part} is the total" in fv("info", "a.csv", status=1).stderr


def test_lines_that_are_alike_or_dark_are_no_totals(export, want):
    dark = np.zeros(SAMPLES)
    for lines in ([LINES[0]] * 2, [LINES[0]] * 5, [*LINES[:4], dark], [dark] * 4):
        write(lines)
        assert_array_equal(export("a.csv"), want(lines))


@pytest.mark.parametrize("gap", ["NaN", "inf"])
@pytest.mark.parametrize("place", [1, 17, -1])
def test_labels_with_a_gap_are_not_read_as_samples(fv, gap, place):
    def spoilt(labels):
        labels = list(labels)
        labels[place] = gap
        return labels

    times = spoilt(np.arange(len(LINES)) / 4)
    for rows, cause in [
        (zip(times, *LINES.T, strict=True), "first column runs one way"),
        (zip(*LINES.T, times, strict=True), "last column runs one way"),
        (zip(spoilt(NM), *LINES, strict=True), "first column runs one way"),
        ([spoilt(NM), *LINES], "first row runs one way"),
    ]:
        write(rows)
        assert f"a.csv: its {cause}" in fv("info", "a.csv", status=1).stderr


def test_a_lost_first_sample_is_no_label(export, want):
    lines = LINES.astype(float)
    lines[5, 0] = lines[0, 9] = lines[7] = np.nan
    write(lines)
    assert_array_equal(export("a.csv"), want(lines))


@pytest.mark.parametrize("corner", [None, "", "nm", 0])
@pytest.mark.parametrize("count", [1, 3, 40])
def test_first_row_of_wavelengths(export, want, fv, corner, count):
    rows = [NM, *LINES[:count]]
    if corner is not None:
        rows = [[corner, *NM], *([0.1 * i, *line] for i, line in enumerate(LINES[:count]))]
    write(rows)
    assert_array_equal(export("a.csv"), want(LINES[:count], "--wavelengths", "nm.npy"))
    assert "row, 800 to 900, is taken as the samples' wavelengths" in fv("info", "a.csv").stderr


@pytest.mark.parametrize("flags", [(), ("--transpose",), ("--crop-samples", "10:100")])
def test_first_column_of_wavelengths(export, want, fv, flags):
    write(np.c_[NM, LINES.T])
    image = want(LINES, "--wavelengths", "nm.npy", *(flags if len(flags) > 1 else ()))
    assert_array_equal(export("a.csv", *flags, "--save-settings", "s.ini"), image)
    assert_array_equal(export("a.csv", "--settings", "s.ini"), image)


@pytest.mark.parametrize("index", [False, True])
def test_spectrometer(export, want, index):
    rows = [[i, *row][1 - index :] for i, row in enumerate(zip(NM, LINES[0], strict=True))]
    write([["Date: 1.3.2024"], [">>>>>Begin Spectral Data<<<<<"], *rows, [">>End<<"]], "\t", ",")
    image = want(LINES[:1], "--wavelengths", "nm.npy")
    assert_array_equal(export("a.csv", "a.csv"), np.concatenate([image, image]))
    assert_array_equal(export("a.csv", "--resample", "none"), want(LINES[:1]))
    write(zip(LINES[0], NM, strict=True))
    assert_array_equal(export("a.csv"), image)
    Path("b.csv.gz").write_bytes(gzip.compress(Path("a.csv").read_bytes()))
    assert_array_equal(export("b.csv.gz"), image)


@pytest.mark.parametrize("labels", [1e7 / NM, 300 + np.arange(SAMPLES), NM * 1e-9])
def test_other_labels_are_left_out_with_a_notice(export, want, fv, labels):
    write(zip(labels, LINES[0], strict=True))
    assert_array_equal(export("a.csv"), want(LINES[:1]))
    assert "labels, and left out; if they are wavelengths" in fv("info", "a.csv").stderr


def test_spectra_alone_lose_no_row_or_column(fv):
    t = np.linspace(0, 1, 129)
    drifting = [1000 + 99 * np.cos(200 * t + 0.02 * np.c_[:rows] + rows) for rows in (2, 9, 30)]
    for lines in (*drifting, *(record(n, 129, "u2", 1, n)[0] for n in (1, 2, 3, 8, 20))):
        write(lines)
        found = info(fv, "a.csv")
        assert (found["lines"], found["samples"]) == lines.shape


def test_a_mistyped_first_value_is_no_label(fv):
    for rows in (LINES[:1].tolist(), LINES.tolist()):
        rows[0][0] = "1O5"
        write(rows)
        assert "line 1 has '1O5'" in fv("info", "a.csv", status=1).stderr


@pytest.mark.parametrize("spoilt", ["", "n/a", "about 800"])
def test_a_spoilt_first_wavelength_is_no_title(fv, spoilt):
    write([["nm", "counts"], *zip([spoilt, *NM[1:]], LINES[0], strict=True)])
    assert "line 2 may be a title or a first row" in fv("info", "a.csv", status=1).stderr
    write([[spoilt, *NM[1:]], *LINES])
    assert "first value in its row of labels" in fv("info", "a.csv", status=1).stderr


@pytest.mark.parametrize("spoilt", ["", "n/a", "#DIV/0!", "about 0", "\uff10"])
def test_a_spoilt_first_index_is_no_title(fv, spoilt):
    write([["pixel", "counts"], *zip([spoilt, *range(1, SAMPLES)], LINES[0], strict=True)])
    assert "line 2 may be a title or a first row" in fv("info", "a.csv", status=1).stderr
    write([["counts", "pixel"], *zip([spoilt, *LINES[0, 1:]], range(SAMPLES), strict=True)])
    assert "line 2 may be a title or a first row" in fv("info", "a.csv", status=1).stderr


@pytest.mark.parametrize(
    ("place", "spoilt", "words"),
    [
        *((0, typo, "may be a title") for typo in ["about 401", "4O1", "\u22124", "\uff14"]),
        (0, '""', "is empty"),
        (9, "", "is empty"),
    ],
)
def test_a_column_loses_no_value_in_silence(fv, place, spoilt, words):
    write(zip(["counts", *LINES[0, :place], spoilt, *LINES[0, place + 1 :]]))
    assert f"line {place + 2} {words}" in fv("info", "a.csv", status=1).stderr


@pytest.mark.parametrize(
    ("title", "first", "samples"),
    [(["exposure", 5], 1, 128), (["exposure", 5], 0, 127), (["pixel", "ch1"], 1, 127)],
)
def test_a_title_may_stand_above_an_index(export, want, title, first, samples):
    write([title, *enumerate(LINES[0, :samples], first)])
    assert_array_equal(export("a.csv"), want(LINES[:1, :samples]))


def test_pandas_title_of_one_column_is_no_value(export, want, fv):
    values = [0, *LINES[0]]
    write(zip(values))
    assert "may be a value or the title that pandas writes" in fv("info", "a.csv", status=1).stderr
    write(zip(["counts", *values]))
    assert_array_equal(export("a.csv"), want([values]))
    write(zip(values[:-1]))
    assert_array_equal(export("a.csv"), want([values[:-1]]))


def test_empty_rows_that_hide_no_value_are_skipped(export, want):
    write(zip(["counts", "", *LINES[0, :9], "", *LINES[0, 9:]]))
    assert_array_equal(export("a.csv"), want(LINES[:1]))
    write(zip(["counts", "", *LINES[0, :127], ""]))
    assert_array_equal(export("a.csv"), want(LINES[:1, :127]))


def test_an_index_before_a_last_comma_is_no_decimal(export, want):
    write([["counts", "pixel", ""], *([value, i, ""] for i, value in enumerate(LINES[0]))])
    assert_array_equal(export("a.csv"), want(LINES[:1]))


@pytest.mark.parametrize(("lines", "timed"), [(12, False), (50, False), (50, True)])
def test_long_column_is_guessed(export, want, fv, lines, timed):
    volume = record(1, 512, "i2", 4 if lines > 12 else 1, lines)
    values = volume.ravel()
    write(zip(np.arange(values.size) * 2e-9, values, strict=True) if timed else zip(values))
    assert f"guessed --samples 512 --type f64 --lines {lines}" in fv("info", "a.csv").stderr
    image = want(volume)
    assert_array_equal(export("a.csv"), image)
    assert_array_equal(export("a.csv", "--samples", 512), image)
    assert_array_equal(export("a.csv", "a.csv", "--lines", lines), np.concatenate([image, image]))


def test_column_of_over_a_million_values(fv):
    Path("a.csv").write_text("".join(f"{v}\n" for v in record(1, 512, "u1", 2, 50).ravel()) * 21)
    found = info(fv, "a.csv")
    assert [found[key] for key in ("frames", "lines", "samples")] == [42, 50, 512]


def test_long_column_that_shows_no_lines(fv):
    rng = np.random.default_rng(0)
    for samples in (8192, 16384):
        write(zip(record(samples, samples, "u2", 1, 1, mirror).ravel()))
        assert (info(fv, "a.csv")["samples"], fv("info", "a.csv").stderr) == (samples, "")
    write(zip(rng.integers(0, 99, 20000)))
    assert "read as one line of 20000 samples" in fv("info", "a.csv").stderr
    assert "32 values are left over" in fv("info", "a.csv", "--samples", 512).stderr
    write(zip(rng.integers(0, 99, 70000)))
    assert "too weak to guess the length of its lines" in fv("info", "a.csv", status=1).stderr
