"""`tfs app`, with every download's address on SITE and its cache in FOLDER.

python redirected.py SITE FOLDER [Streamlit's options]
"""

import sys
from pathlib import Path

from tfs_core.catalogue import downloads
from tfs_core.cli import main

site, folder, *options = sys.argv[1:]
origins = {
    name: downloads.Origin(origin.sha256, (f"{site}/{name}",))
    for name, origin in downloads.origins().items()
}
downloads.origins = lambda: origins
downloads.cache_folder = lambda: Path(folder)
main(["app", *options])
