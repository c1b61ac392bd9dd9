"""Pages know the core by its folders' faces, and Streamlit by its public names."""

import ast
import subprocess
import sys
from importlib import import_module
from types import ModuleType

import pytest

from tfs_core.locations import APP_ROOT

FACES = sorted(path.parent.name for path in (APP_ROOT / "tfs_core").glob("*/__init__.pyi"))


def imports(package):
    """The file, the module and the name of each import from this package."""
    for path in [APP_ROOT / "app.py", *(APP_ROOT / "pages").rglob("*.py")]:
        for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
            for alias in node.names if isinstance(node, ast.Import | ast.ImportFrom) else ():
                module = getattr(node, "module", alias.name)
                if module.split(".")[0] == package:
                    yield path.relative_to(APP_ROOT).as_posix(), module, alias.name


def test_pages_take_from_the_core_only_what_a_face_offers():
    found = list(imports("tfs_core"))
    inner = [
        f"{file}: {module}.{name}"
        for file, module, name in found
        if module.count(".") > 1
        or (
            (APP_ROOT / module.replace(".", "/")).is_dir()
            and module != "tfs_core.plots"
            and name not in import_module(module).__all__
        )
    ]
    assert found
    assert not inner, "Add the name to its folder's __init__.pyi, and import it from there."


@pytest.mark.parametrize("folder", FACES)
def test_every_name_on_a_face_is_there_and_no_module_hides_it(folder):
    face = import_module(f"tfs_core.{folder}")
    assert face.__all__
    for name in face.__all__:
        assert not isinstance(getattr(face, name), ModuleType)


def test_a_face_loads_nothing_until_it_is_asked():
    code = "".join(f"import tfs_core.{folder}\n" for folder in FACES)
    code += "import sys\nprint([m for m in sys.modules if m == 'numpy' or m.count('.') > 1 and "
    code += "m.startswith('tfs_core')])"
    said = subprocess.run([sys.executable, "-c", code], capture_output=True, cwd=APP_ROOT)
    assert said.stdout.strip() == b"[]"


def test_the_servers_machinery_knows_no_widget():
    assert not [
        (file, module)
        for file, module, _ in imports("pages")
        if file.startswith("pages/server/") and not module.startswith("pages.server")
    ]


def test_only_one_module_reaches_into_streamlit():
    public = {"streamlit", "streamlit.typing", "streamlit.column_config"}
    inside = {
        file
        for file, module, name in imports("streamlit")
        if module not in public and name != "DeltaGenerator"
    }
    assert inside == {"pages/server/visitor.py"}
