from .column_types import is_number_type as is_number_type
from .column_types import is_readable as is_readable
from .column_types import read_numbers as read_numbers
from .reading import Table as Table
from .reading import list_sheets as list_sheets
from .reading import read_table as read_table
