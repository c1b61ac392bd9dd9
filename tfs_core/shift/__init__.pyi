from .answer import NO_SHIFT as NO_SHIFT
from .answer import Shift as Shift
from .features import feature_shift as feature_shift
from .features import measure_features as measure_features
from .features import with_overlap as with_overlap
from .projection import project as project
from .projection import source_places as source_places
