"""Checked downloads, from a server on loopback that stands in for publisher and mirror."""

import hashlib
import io
import threading
import zipfile
from http.server import BaseHTTPRequestHandler, HTTPServer
from types import SimpleNamespace

import pytest

from tfs_core import InputError, load_task
from tfs_core.catalogue import datasets, downloads

RED, WHITE = map(datasets.WINE_FILE.format, datasets.WINE_COLOURS)
FIRST, SEVENTH = map(datasets.GAS_FILE.format, (1, 7))


def wine_file(shift):
    rows = (f"{n % 7 + shift};{n % 11};{n % 13};{n % 5 + 4}\n" for n in range(1500))
    return ("a;b;c;quality\n" + "".join(rows)).encode()


def gas_file(n_rows, label="{}"):
    features = " ".join(f"{number}:0.5" for number in range(1, 129))
    return "".join(f"{label.format(n % 2 + 1)} {features}\n" for n in range(n_rows)).encode()


def zipped(files):
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w") as archive:
        for name, part in files.items():
            archive.writestr(name, part)
    return content.getvalue()


@pytest.fixture
def site(tmp_path, monkeypatch):
    """`files` is what the server has, by path. No address of the product's own is left to try."""
    files, asked, origins = {}, [], {}

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            asked.append(self.path)
            content = files.get(self.path, b"")
            self.send_response(200 if self.path in files else 404)
            self.send_header("Content-Length", str(len(content) + 100 * ("cut" in self.path)))
            self.end_headers()
            self.wfile.write(content)

        def log_message(self, *_):
            pass

    def publish(name, content, *paths):
        digest = hashlib.sha256(content).hexdigest() if content else ""
        url = f"http://127.0.0.1:{server.server_port}"
        origins[name] = downloads.Origin(digest, tuple(url + path for path in paths))

    monkeypatch.delenv("TFS_DATA_DIR", raising=False)
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    monkeypatch.setattr(downloads, "origins", lambda: origins)
    monkeypatch.setattr(downloads, "cache_folder", lambda: tmp_path / "cache")
    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        publish(RED, wine_file(0), "/red", "/mirror/red")
        publish(WHITE, wine_file(1), "/white", "/mirror/white")
        files.update({"/red": wine_file(0), "/white": wine_file(1)})
        yield SimpleNamespace(files=files, asked=asked, publish=publish, cache=tmp_path / "cache")
        server.shutdown()


def cached_files(site):
    return sorted(path.name for path in site.cache.rglob("*") if path.is_file())


def test_nothing_is_fetched_unasked_and_nothing_twice(site):
    with pytest.raises(InputError, match="set TFS_DATA_DIR"):
        load_task("wine")
    assert site.asked == []
    d = load_task("wine", download=True)
    assert load_task("wine", download=True).digest == load_task("wine").digest == d.digest
    assert site.asked == ["/red", "/white"]
    assert cached_files(site) == ["winequality-red.csv", "winequality-white.csv"]


@pytest.mark.parametrize("path", ["/gone", "/altered", "/cut", "/damaged.zip", "/other.zip"])
def test_the_mirror_stands_in_for_a_failing_publisher(site, path):
    site.files.update({"/altered": wine_file(2), "/cut": wine_file(0)[:99], "/damaged.zip": b"PK"})
    site.files["/other.zip"] = zipped({"other.csv": b"1"})
    site.publish(RED, wine_file(0), path, "/red")
    load_task("wine", download=True)
    assert site.asked[:2] == [path, "/red"]
    assert (site.cache / RED).read_bytes() == wine_file(0)


def test_a_file_with_another_hash_is_refused_and_not_kept(site):
    site.files["/red"] = wine_file(2)
    with pytest.raises(InputError, match=r"sent another file; 127.0.0.1 did not deliver it"):
        load_task("wine", download=True)
    assert cached_files(site) == []


def test_one_zip_serves_several_files(site):
    site.files["/all.zip"] = zipped(
        {"x/winequality-red.csv": wine_file(0), "x/winequality-white.csv": wine_file(1)}
    )
    site.publish(RED, wine_file(0), "/all.zip")
    site.publish(WHITE, wine_file(1), "/all.zip")
    assert len(load_task("wine", download=True).target) == 159
    assert site.asked == ["/all.zip"]


def test_the_data_folder_comes_first_and_its_files_are_checked(site, tmp_path, monkeypatch):
    load_task("wine", download=True)
    (tmp_path / RED).parent.mkdir()
    (tmp_path / RED).write_bytes(wine_file(2))
    monkeypatch.setenv("TFS_DATA_DIR", str(tmp_path))
    with pytest.raises(InputError, match="differs from the published file"):
        load_task("wine")


def test_a_gas_batch_without_a_known_hash_is_checked_by_shape(site):
    site.files.update({"/1": gas_file(445), "/short": gas_file(10)})
    site.files["/7"] = gas_file(3613, "{};10.000000")
    site.publish(FIRST, gas_file(445), "/1")
    site.publish(SEVENTH, b"", "/short", "/7")
    d = load_task("gas", 7, download=True)
    assert (len(d.target), len(d.features), d.classes) == (3613, 128, [1, 2])
    assert [note for note in d.notes if "shape only" in note] == [
        f"{SEVENTH} was checked by its shape only, not against a known hash."
    ]


def test_a_cache_that_cannot_be_written_is_named(site):
    site.cache.write_text("a file stands in the way")
    with pytest.raises(InputError, match="cannot be saved in the cache folder"):
        load_task("wine", download=True)


def test_the_hashes_are_those_of_the_published_files(data_dir):
    present = [name for name, origin in downloads.origins().items() if origin.sha256]
    assert len(present) == 18
    assert all(downloads.is_original(name, (data_dir / name).read_bytes()) for name in present)
