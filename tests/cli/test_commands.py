"""The command line, against the functions that it wraps."""

import inspect
import json
import pkgutil
import re
import subprocess
import sys
from html import unescape

import pandas as pd
import pytest

import tfs_core as tfs
from tfs_core.cli import main
from tfs_core.cli import tfs as commands
from tfs_core.cli.commands import COMMANDS
from tfs_core.cli.options import parameters


@pytest.fixture
def run(capsys):
    def call(*arguments):
        try:
            main([str(argument) for argument in arguments])
            code = 0
        except SystemExit as end:
            code = end.code
        return (code, *capsys.readouterr())

    return call


@pytest.fixture
def as_json(run):
    def call(*arguments):
        code, out, err = run(*arguments, "--json")
        assert code == 0, err
        return json.loads(out)

    return call


@pytest.fixture(scope="module")
def d():
    return tfs.make_planted(120, 40, n_features=5, flipped_labels=0.2, shifted_features=1).domains


@pytest.fixture
def files(d, tmp_path):
    d.source.to_csv(tmp_path / "old.csv", index=False)
    d.target.to_csv(tmp_path / "new.csv", index=False, sep=";", decimal=",")
    return "--source", tmp_path / "old.csv", "--target", tmp_path / "new.csv", "--label", "y"


def test_shift(as_json, files, d):
    table = pd.DataFrame(as_json("shift", *files, "--seed", 3)["table"])
    expected = tfs.feature_shift(d, seed=3).table
    assert table["feature"].tolist() == d.features
    assert table["p"].tolist() == pytest.approx(expected["p"].tolist())


def test_pass(as_json, files, d):
    found = as_json("pass", *files, "--classifier", "knn", "--features", "x2,x3", "--per-class")
    expected = tfs.select_source(d, "knn", ["x2", "x3"], per_class=True)
    assert found["kept"] == expected.kept.tolist()
    assert len(found["rows"]) == 120


def test_findings_are_printed_below_the_table(run, files, d):
    for command, result in (("shift", tfs.feature_shift(d)), ("pass", tfs.select_source(d))):
        out = run(command, *files)[1]
        assert len(result.findings) >= 2
        assert all(finding in out for finding in result.findings)


def test_keep(as_json, files):
    for command, *limit in (("wrapper", "--patience", 1), ("swarm", "--max-iterations", 3)):
        found = as_json(command, *files, *limit, "--keep", "x1,x5")
        assert {"x1", "x5"} <= set(found["features"])
    assert list(found["terms"]) == ["source", "target", "mmd", "prior"]


def test_wrapper(as_json, files, d):
    found = as_json("wrapper", *files, "--patience", 1)
    expected = tfs.run_wrapper(d, patience=1)
    assert (found["features"], found["kept"]) == (expected.features, expected.kept.tolist())
    assert len(found["history"]) == len(expected.history)


def test_swarm(as_json, files, d):
    options = "--fitness", "f2", "--weights", "0.2,0.7,0.1", "--max-iterations", 9, "--runs", 1
    found = as_json("swarm", *files, *options)
    expected = tfs.run_swarm(d, "f2", (0.2, 0.7, 0.1), max_iterations=9)
    assert found["features"] == expected.features
    assert found["fitness"] == pytest.approx(expected.fitness)
    assert found["held_out"]["table"]


def test_compare(as_json, files, d):
    found = as_json("compare", *files, "--methods", "pooled,pass", "--folds", 4, "--repeats", 1)
    expected = tfs.compare(d, ["pooled", "pass"], folds=4, repeats=1).table
    assert {row["method"]: row["auc"] for row in found["table"]} == pytest.approx(
        expected["auc"].to_dict()
    )


def test_rank_on_one_file_split_by_a_column(as_json, d, tmp_path):
    flipped = d.source.assign(y=1 - d.source["y"])
    sites = {"good": d.source, "bad": flipped, "ours": d.target}
    pd.concat(sites, names=["site"]).reset_index("site").to_csv(tmp_path / "all.csv", index=False)
    split = "--data", tmp_path / "all.csv", "--split-by", "site", "--target-value", "ours"
    table = as_json("rank", *split, "--label", "y")["table"]
    assert [row["source"] for row in table] == ["site good", "site bad"]


def test_predict_a_later_file_at_a_threshold(run, files, d, tmp_path):
    d.target.drop(columns="y").to_csv(tmp_path / "later.csv", index=False)
    options = "--rows", tmp_path / "later.csv", "--method", "pooled", "--threshold", 0.8
    assert run("predict", *files, *options, "--out", tmp_path / "out.csv")[0] == 0
    written = pd.read_csv(tmp_path / "out.csv")
    assert written["p(1)"].between(0.5, 0.8).any()
    assert written["predicted"].tolist() == (written["p(1)"] >= 0.8).astype(int).tolist()


def test_columns_and_classes_are_matched_by_hand(as_json, files, d, tmp_path):
    source = d.source.rename(columns={"x2": "old, name"}).assign(
        y=d.source["y"].map("ab".__getitem__)
    )
    source.loc[:9, "x3"] = -999
    source.to_csv(tmp_path / "old.csv", index=False)
    matches = "--match-column", "old, name=x2", "--match-class", "a=0", "--match-class", "b=1"
    found = as_json("pass", *files, *matches, "--missing", "x3=-999", "--drop", "x5")
    mended = d.source.assign(x3=d.source["x3"].mask(d.source.index < 10))
    expected = tfs.select_source(tfs.Domains(mended, d.target, drop=["x5"]))
    assert found["kept"] == expected.kept.tolist()


def test_one_table_is_mended_and_a_name_may_hold_an_equals_sign(as_json, files, d, tmp_path):
    source = d.source.assign(x3=d.source["x3"] * 8, y=d.source["y"].map({0: "k=0", 1: "bad"}))
    source.loc[:9, "x3"] = -999
    source.rename(columns={"x2": "old"}).to_csv(tmp_path / "old.csv", index=False)
    d.target.assign(y=d.target["y"].map({0: "<=5", 1: ">5"})).to_csv(files[3], index=False)
    mends = "--rename-in old.csv old x2 --missing-in old.csv x3 -999 --same-in old.csv y bad >5"
    mends += " --rescale-in old.csv x3 0.125 --match-class k=0=<=5 --positive >5"
    mended = d.source.assign(x3=d.source["x3"].mask(d.source.index < 10))
    expected = tfs.select_source(tfs.Domains(mended, d.target))
    assert as_json("pass", *files, *mends.split())["kept"] == expected.kept.tolist()


def test_the_table_goes_to_standard_output_and_notes_do_not(run, files, tmp_path):
    code, out, err = run("pass", *files, "--out", tmp_path / "tables")
    assert code == 0
    assert "of 120 source rows" in out
    assert "Note:" in err
    assert "Note:" not in out
    kept, dropped = (next((tmp_path / "tables").glob(f"{n}_rows.csv")) for n in ("kept", "dropped"))
    assert len(pd.read_csv(kept)) + len(pd.read_csv(dropped)) == 120


def test_a_report_with_its_project_and_script(as_json, files, tmp_path):
    paths = {name: tmp_path / f"my.{name}" for name in ("out", "project", "script")}
    options = [part for name, path in paths.items() for part in (f"--{name}", path)]
    found = as_json("report", *files, "--methods", "pooled", "--repeats", 1, *options)
    assert "of 120 source rows" in paths["out"].read_text(encoding="utf-8")
    assert tfs.open_project(paths["project"]).results["pass"].kept.tolist() == found["pass"]["kept"]
    again = subprocess.run([sys.executable, paths["script"]], capture_output=True, text=True)
    assert str(found["pass"]["kept"]) in again.stdout, again.stderr


def test_the_default_report_leads_with_the_answer_and_has_one_baseline(as_json, files, tmp_path):
    found = as_json("report", *files, "--out", tmp_path / "r.html")
    html = unescape((tmp_path / "r.html").read_text(encoding="utf-8"))
    questions = re.findall(r"<h2>(.*?)</h2>", html)[1:-2]
    assert questions == [COMMANDS[name].question for name in found if name != "report"]
    assert list(found)[1] == "relevance"
    assert list(found)[-3:] == ["shift", "pass", "compare"]

    answer = found["relevance"]["together"]
    rows = {row["method"]: row for row in found["compare"]["table"]}
    assert rows["target_only"]["auc"] == pytest.approx(answer["score"] - answer["gain"])
    assert rows["auto"]["auc"] == pytest.approx(answer["score"])


def test_without_labels_a_report_says_what_it_leaves_out(run, files, d, tmp_path):
    d.target.drop(columns="y").to_csv(files[3], index=False)
    code, out, err = run("report", *files, "--out", tmp_path / "r.html")
    assert code == 0, err
    assert "Predicted 40 rows" in out
    assert "The report leaves out compare." in err


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("shift", "--task NAME"),
        ("shift --task nowhere", "nowhere"),
        ("shift --task tour --data a.csv", "one way"),
        ("shift --source nothing.csv", "--target"),
        ("shift --source nothing.csv --target nothing.csv", "nothing.csv"),
        ("shift --task tour --label z", "'z'"),
        ("shift --task tour --seed -1", "seed"),
        ("shift --task tour --seed one", "--seed"),
        ("shift --task tour --rescale x1=much", "much"),
        ("shift --task tour --rescale x1=38,67", "38.67"),
        ("shift --task tour --time x1 --no-time", "contradict"),
        ("shift --task tour --match-class a", "SOURCE=TARGET"),
        ("pass --task tour --classifier jungle", "jungle"),
        ("pass --task tour --features x1,x99", "x99"),
        ("pass --task tour --threshold 2", "threshold"),
        ("wrapper --task tour --patience 0", "patience"),
        ("swarm --task tour --weights 1,2", "weights"),
        ("swarm --task tour --weights a,b,c", "weights"),
        ("compare --task tour --methods magic", "magic"),
        ("compare --task tour --folds 1", "folds"),
        ("predict --task tour", "--rows"),
        ("report --task tour --analyses magic", "magic"),
        ("report --task tour --drop x1 --script a.py", "--project"),
        ("shuffle", "shuffle"),
    ],
)
def test_bad_input_exits_2_with_one_line(run, arguments, cause):
    code, out, err = run(*arguments.split())
    assert (code, out) == (2, "")
    assert cause in err
    assert err.count("\n") == 1


def test_names_cannot_steer_the_terminal(run, files, d, tmp_path):
    for frame, name in ((d.source, "old.csv"), (d.target, "new.csv")):
        frame.rename(columns={"x1": "a\x1b[2Jb"}).to_csv(tmp_path / name, index=False)
    code, out, err = run("shift", *files)
    assert code == 0, err
    assert "[2Jb" in out
    assert "\x1b" not in out + err


def test_help_loads_no_heavy_library():
    code = (
        "import sys; from tfs_core.cli import main, tfs\n"
        "for name in tfs.commands: main([name, '--help'])\n"
        "assert not {'numpy', 'pandas', 'streamlit'} & set(sys.modules)"
    )
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    assert done.stdout.count("Usage: tfs") == len(commands.commands)


@pytest.mark.parametrize("name", COMMANDS)
def test_a_commands_flags_are_its_functions_parameters(name):
    function = COMMANDS[name].function
    _, *expected = inspect.signature(pkgutil.resolve_name(function)).parameters.values()
    expected = [each.name for each in expected if each.kind is not each.VAR_KEYWORD]
    assert [parameter.name for parameter in parameters(function)] == expected
    flags = [option.name for option in commands.commands[name].params]
    assert len(flags) == len(set(flags))
    assert set(expected) - set(flags) <= {"progress"}


@pytest.mark.parametrize("name", ["relevance", "shift", "pass", "rank"])
def test_a_command_has_the_librarys_defaults(as_json, files, d, name):
    expected = pkgutil.resolve_name(COMMANDS[name].function)(d)
    found = as_json(name, *files)
    assert found["settings"] == expected.settings
    assert found["summary"].replace("old.csv", d.source_names[0]) == expected.summary


def test_a_default_cure_is_taken_back(as_json, files, d):
    d.source.assign(x3=d.source["x3"].mask(d.source.index < 12, -999)).to_csv(files[1], index=False)
    cured, declared, left = (
        as_json("shift", *files, *options)["table"][2]["missing_source"]
        for options in ((), ("--missing", "x3=-999"), ("--as-is", "x3"))
    )
    assert (cured, declared, left) == (0.1, 0.1, 0)


def test_a_time_is_no_feature(as_json, files):
    assert as_json("pass", *files, "--time", "x5")["features"] == ["x1", "x2", "x3", "x4"]


def test_tables_are_written_although_nobody_reads_the_output(tmp_path):
    command = [sys.executable, "-m", "tfs_core", "shift", "--task", "penguins"]
    out = tmp_path / "shift.csv"
    with subprocess.Popen([*command, "--out", out], stdout=subprocess.PIPE) as process:
        process.stdout.close()
    assert len(pd.read_csv(out)) == 4


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["predict", "--out", "new.csv"], "also an input"),
        (["predict", "--rows", "later.csv", "--out", "./later.csv"], "also an input"),
        (["pass", "--out", "link.csv"], "also an input"),
        (["report", "--project", "old.csv"], "also an input"),
        (["report", "--out", "same", "--project", "same"], "also named by --out"),
        (["report", "--out", "."], "is a folder"),
        (["report", "--out", "old.csv/report.html"], "no folder"),
        (["swarm", "--out", "old.csv/tables"], "no folder"),
        (["compare", "--out", "x.json"], "cannot be written as .json"),
    ],
)
def test_a_bad_output_is_refused_before_any_work(
    run, files, tmp_path, monkeypatch, arguments, message
):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("tfs_core.cli.inputs.Inputs.domains", lambda _: pytest.fail("it began"))
    (tmp_path / "link.csv").symlink_to("old.csv")
    code, _, err = run(*arguments, *files)
    assert code == 2
    assert message in err


def test_a_table_in_a_folder_does_not_replace_an_input(run, files, tmp_path, d):
    source = (tmp_path / "old.csv").rename(tmp_path / "features.csv")
    before = source.read_bytes()
    assert run("pass", "--source", source, *files[2:], "--out", tmp_path)[0] == 0
    assert source.read_bytes() == before
    assert pd.read_csv(tmp_path / "features_out.csv")["feature"].tolist() == d.features


def test_a_report_takes_the_swarms_fitness(as_json, files, tmp_path):
    found = as_json(
        "report", *files, "--analyses", "swarm", "--fitness", "f2", "--out", tmp_path / "r.html"
    )
    assert found["swarm"]["settings"]["fitness"] == "f2"
