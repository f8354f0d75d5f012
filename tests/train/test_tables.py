import pytest

from streamsed.errors import UsageError
from train.papers.caption_sets import audiocaps_table, clotho_table
from train.papers.desed import Labels

HEADER = "filename\tonset\toffset\tevent_label\n"
CLEAN = HEADER + "a.wav\t0.5\t2\tRunning_water\na.wav\t3\t4\tRunning_water\nb.wav\t\t\t\n"


@pytest.fixture
def read(tmp_path):
    def read(content):
        (tmp_path / "t.tsv").write_bytes(content.encode() if isinstance(content, str) else content)
        return Labels().read("strong", tmp_path / "t.tsv")

    return read


@pytest.mark.parametrize(
    "content",
    [
        CLEAN,
        "\ufeff" + CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\t", ";") + ";;;\n\n",
        CLEAN.replace("\t", " , ").replace("event_label", "Event Label"),
        CLEAN.replace("4\tRunning_water", '4\t"running water"').replace("b.wav\t\t\t", "b.wav"),
    ],
)
def test_a_table_from_a_spreadsheet_reads_like_a_clean_one(content, read):
    water = [("Running_water", 0.5, 2), ("Running_water", 3, 4)]
    assert read(content) == {"a.wav": water, "b.wav": []}


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (HEADER + "\na.wav\t0,5\t2\tDog\n", r"t.tsv, line 3: `onset` must be seconds.*'0,5'"),
        (HEADER + "a.wav\tnan\t2\tDog\n", "line 2: `onset` must be seconds"),
        (HEADER + "a.wav\t3\t2\tDog\n", "line 2: the offset"),
        (HEADER + "a.wav\t1\t2\n", "line 2: `event_label` is empty"),
        (HEADER + "a.wav\t1\t2\tDog\tCat\n", "line 2: it has 5 cells"),
        (HEADER + 'a.wav\t1\t2\t"Dog\n', "a quote is broken"),
        (HEADER + "a.wav\t1\t2\tDog\0\n", "line 2: it holds a control character"),
        ("My labels\n" + CLEAN, "line 1: the first line must name these columns"),
        (CLEAN.encode("utf-16"), "not UTF-8"),
    ],
)
def test_a_bad_row_is_reported_with_its_file_and_line(content, message, read):
    with pytest.raises(UsageError, match=message):
        read(content)


def test_the_real_tables_read_whole(shared):
    text = shared / "text"
    assert len(Labels().read("weak", text / "desed_weak.tsv")) == 1578
    assert len(Labels().read("evaluation", text / "desed_public.tsv")) == 692
    assert len(clotho_table(text / "clotho_captions_development.csv")) == 2893
    assert sum(map(len, audiocaps_table(text / "audiocaps_train.csv").values())) == 49838
