import pytest

from support.command import patchcsk

RUN = """frame,stamp_ns,id,state,x,y,width,height,score,scale_x,scale_y
0,0,1,tracking,10.000,20.000,30.000,40.000,1.000,1.0000,1.0000
1,33,1,tracking,12.500,20.000,30.000,40.000,0.900,1.0000,1.0000
2,66,1,lost,,,,,0.100,,
"""
TRUTH = "11,21,30,40\n13.5,21,30,40\n200,200,30,40\n"


@pytest.fixture
def compare(capfd, tmp_path):
    def compare(run, reference, *options):
        (tmp_path / "run.csv").write_bytes(run.encode())
        (tmp_path / "reference").write_bytes(reference.encode())
        return patchcsk(capfd, "compare", tmp_path / "run.csv", tmp_path / "reference", *options)

    return compare


def test_the_figures_against_ground_truth(compare):
    assert compare(RUN, TRUTH).out.splitlines() == [
        "frames: 3",
        "AUC: 0.635",
        "precision: 0.667",
        "frames without a detection: 1",
        "missed: 0.333",
        "wrong: 0.000",
        "first frame that differs: 2, no box against (199, 199, 30, 40)",
        "PASS",
    ]


@pytest.mark.parametrize(
    ("run", "reference", "options", "code"),
    [
        (RUN, TRUTH, ["--min-auc", 0.63], 0),
        (RUN, TRUTH, ["--min-auc", 0.64], 1),
        (RUN.replace(",20.000", ",50.000"), TRUTH, [], 1),
        (RUN.replace("tracking", "lost"), TRUTH, ["--min-auc", 0], 1),
        (RUN, RUN, [], 0),
        (RUN.replace("12.500", "12.800"), RUN, [], 1),
        (RUN.replace("12.500", "12.800"), RUN, ["--tolerance", 0.3], 0),
        (RUN.replace("12.500", "12.800"), RUN, ["--min-auc", 0.9], 0),
        (RUN.replace("lost,,,,", "tracking,1,1,9,9"), RUN, ["--tolerance", 99], 1),
    ],
)
def test_the_exit_code(compare, run, reference, options, code):
    assert compare(run, reference, *options).code == code


@pytest.mark.parametrize(
    "saved",
    [
        "\ufeff" + RUN.replace("\n", "\r\n"),
        RUN.replace(",", ";").replace(".", ","),
        RUN.replace(",", "\t"),
        "My run\n\n" + RUN.upper().replace(",", ", ") + ",,,,\n\n",
        "".join('"' + line.replace(",", '","') + '"\n' for line in RUN.splitlines()),
    ],
)
def test_a_csv_as_people_save_it_reads_alike(compare, saved):
    assert compare(saved, RUN).code == compare(RUN, saved).code == 0


@pytest.mark.parametrize(
    ("run", "reference", "options", "cause"),
    [
        (RUN[: RUN.index("2,66")], TRUTH, [], "3 rows, but there are 2 frames"),
        (RUN[: RUN.index("0,0,1")], TRUTH, [], "no frames"),
        (RUN.replace("12.500", "nan"), TRUTH, [], "line 3: x is 'nan'"),
        (RUN.replace("1,33", "7,33"), TRUTH, [], "lacks frame 1"),
        (RUN.replace("lost", "gone"), TRUTH, [], "the state 'gone'"),
        (RUN.replace("1,33", '"1,33'), TRUTH, [], "line 3"),
        (RUN.replace("12.500", "12,500"), RUN, [], "line 3: it has 12 cells, and the header 11"),
        (RUN.replace("score", "x"), RUN, [], "has the column x twice"),
        (RUN.replace("score", "selected"), RUN, [], "line 3: selected is '0.900', not 0 or 1"),
        (TRUTH, RUN, [], "is not a run"),
        (RUN, RUN.replace("tracking", "lost"), [], "no boxes"),
        (RUN, TRUTH, ["--min-auc", "nan"], "from 0 to 1"),
    ],
)
def test_bad_input_never_passes(compare, run, reference, options, cause):
    assert compare(run, reference, *options).is_refusal(cause)
