"""What users take away: tables, a report, a script, a project file."""

from typing import TYPE_CHECKING

from tfs_core.faces import lazy_face

if TYPE_CHECKING:
    from tfs_core.export.kinds import distinct_results, kind_of
    from tfs_core.export.project import Project, open_project, project_bytes
    from tfs_core.export.report import make_report
    from tfs_core.export.script import PROJECT_FILE, make_script
    from tfs_core.export.spreadsheets import csv_bytes, fits_a_sheet, xlsx_bytes
    from tfs_core.export.tables import all_tables, result_tables
else:
    __getattr__ = lazy_face(__name__)
